// The end of a deploy. The providers' word is not taken for it: the cluster is compared, and put right where it differs.
import type { Target } from "../../clients/aws/aws";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { SynthesizedStack } from "../../clients/terraform/app";
import { change } from "../../clients/terraform/apply";
import { objectTitle } from "../../clients/terraform/objects";
import { Terraform } from "../../clients/terraform/terraform";
import { pathText } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import type { Dialogue } from "../../diagnostics/step";
import { describe } from "../plan/changes";
import type { Comparison, Difference } from "../plan/compare/difference";
import { compareStack } from "../plan/compare/planned";
import { claimsOf } from "../plan/live/claims";
import { lossesOf, mayLoseClaims, refusedLosses } from "../plan/losses";
import { planStack } from "../plan/stack-plan";
import { restoreRevision } from "./releases";

/** An object may need another to be there first, such as its namespace or its CRD. */
const MOST_ROUNDS = 3;

export interface Verification {
  stack: SynthesizedStack;
  target: Target;
  connect(): Promise<Kubernetes>;
  dialogue: Dialogue;
}

/** Resolves to the last comparison once that finds no difference, and throws if one remains. */
export async function verifyDeployed(verification: Verification): Promise<Comparison> {
  const { stack, target, dialogue } = verification;
  const terraform = new Terraform(stack);
  let errors: string[] = [];
  for (let round = 0; ; round++) {
    const comparison = await dialogue.step("Comparing the cluster with the files", () =>
      compareStack(terraform, stack, target),
    );
    const { differences } = comparison;
    if (differences.length === 0) return comparison;
    if (round === MOST_ROUNDS) {
      throw new Failure(
        ["The cluster is not as the files say:", ...differences.map(lineOf), ...errors].join("\n  "),
        "stop whatever edits these, or change the files to match. Then deploy again.",
      );
    }
    await refuseLosses(differences, verification);
    errors = await repair(differences, verification);
  }
}

function lineOf({ change }: Difference): string {
  const { name = change.address, fields = [] } = describe(change, { changes: [change] }) ?? {};
  const paths = fields.slice(0, 5).map(({ path }) => pathText(path));
  if (!change.change.after) return `${name} has not been deleted.`;
  return change.change.before ? `${name} differs in ${paths.join(", ")}.` : `${name} is missing.`;
}

/** The cluster may have been edited since the plan, and putting an edit back can scale a StatefulSet down. */
async function refuseLosses(differences: readonly Difference[], { stack, target }: Verification): Promise<void> {
  const changes = differences.map(({ change }) => change);
  const { config } = stack.sources;
  const { claims = [] } = changes.some(mayLoseClaims) ? await claimsOf(target, false) : {};
  const names = refusedLosses(lossesOf(changes, { config, claims }), config).map(({ name }) => name);
  if (names.length === 0) return;
  throw new Failure(
    `The cluster is not as the files say, and putting it back would lose ${names.join(", ")}.`,
    "run `npx ekstack plan`.",
    1,
  );
}

/** Resolves to what went wrong. A rollback changes objects, so those wait for the next round. */
async function repair(differences: readonly Difference[], verification: Verification): Promise<string[]> {
  const { stack, dialogue } = verification;
  const kube = await verification.connect();
  const errors: string[] = [];
  const hasRelease = differences.some(({ repair }) => repair.type === "release" && repair.to);
  await dialogue.step("Putting back what differs", async () => {
    for (const { repair } of differences) {
      if (repair.type === "release" && repair.to) await restoreRevision(kube, repair, repair.to);
      else if (repair.type === "release")
        errors.push(
          `Helm has no revision of ${repair.name} with the values of the files. If the next deploy does not upgrade it, edit any of its settings.`,
        );
      if (repair.type === "deletion") await kube.delete(repair.path);
      if (repair.type !== "object" || hasRelease) continue;
      const path = await kube.pathOf(repair.object);
      const apply = path
        ? kube.apply(path, repair.object, repair.options)
        : Promise.reject(new Failure("The cluster does not serve its kind."));
      await apply.catch((error: unknown) => {
        if (!(error instanceof Failure)) throw error;
        // The server's own words could quote a Secret's data.
        errors.push(
          `${objectTitle(repair.object)}: ${repair.object.kind === "Secret" ? "it was refused." : error.message}`,
        );
      });
    }
  });

  // Only Terraform reads the values of a Secret, and it writes them only into one that is new or has a new version.
  const secrets = differences.filter(({ repair }) => repair.type === "secret").map(({ change }) => change.address);
  if (secrets.length) {
    const flags = secrets.flatMap((address) => [`-replace=${address}`, `-target=${address}`]);
    const { terraform, file } = await dialogue.step("Planning the Secrets", () => planStack(stack, { flags }));
    if (file) await change(terraform, dialogue.step, ["apply", file]);
  }
  return [...new Set(errors)];
}
