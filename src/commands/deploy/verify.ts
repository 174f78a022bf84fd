// The last step of a deploy. It does not trust the providers' report of success: it compares the cluster with what was
// deployed, and repairs any difference.
import type { ClusterTarget } from "../../clients/aws/aws";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { SynthesizedStack } from "../../clients/terraform/app";
import { applyOrDestroy } from "../../clients/terraform/apply";
import { objectTitle } from "../../clients/terraform/objects";
import { Terraform } from "../../clients/terraform/terraform";
import { formatKeyPath } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import type { UserInteraction } from "../../diagnostics/progress";
import { describeChange } from "../plan/changes";
import type { ClusterComparison, ClusterDifference } from "../plan/compare/difference";
import { compareStack } from "../plan/compare/merge-into-plan";
import { listVolumeClaims } from "../plan/live/claims";
import { lossesOf, mayLoseClaims, refusedLosses } from "../plan/losses";
import { planStack } from "../plan/stack-plan";
import { restoreRevision } from "./release-rollback";

/** Repairs take several rounds, because an object may need another to exist first, such as its namespace or its CRD. */
const MAX_REPAIR_ROUNDS = 3;

export interface VerifyOptions {
  stack: SynthesizedStack;
  target: ClusterTarget;
  connect(): Promise<Kubernetes>;
  interaction: UserInteraction;
}

/** Compares and repairs until no difference is left, and resolves to the last comparison. Throws if one remains. */
export async function verifyDeployed(verifyOptions: VerifyOptions): Promise<ClusterComparison> {
  const { stack, target, interaction } = verifyOptions;
  const terraform = new Terraform(stack);
  let errors: string[] = [];
  for (let round = 0; ; round++) {
    const comparison = await interaction.step("Comparing the cluster with the config and manifests", () =>
      compareStack(terraform, stack, target),
    );
    const { differences } = comparison;
    if (differences.length === 0) return comparison;
    if (round === MAX_REPAIR_ROUNDS) {
      throw new Failure(
        [
          "The cluster does not match the config and manifests:",
          ...differences.map(describeDifference),
          ...errors,
        ].join("\n  "),
        "stop whatever edits these, or change the config or manifests to match. Then deploy again.",
      );
    }
    await refuseLossyRepairs(differences, verifyOptions);
    errors = await repairDifferences(differences, verifyOptions);
  }
}

function describeDifference({ change }: ClusterDifference): string {
  const { name = change.address, fields = [] } = describeChange(change, { changes: [change] }) ?? {};
  const paths = fields.slice(0, 5).map(({ path }) => formatKeyPath(path));
  if (!change.change.after) return `${name} has not been deleted.`;
  return change.change.before ? `${name} differs in ${paths.join(", ")}.` : `${name} is missing.`;
}

/**
 * Refuses repairs that would lose data. The cluster may have been edited since the plan, and reverting an edit can
 * scale a StatefulSet down.
 */
async function refuseLossyRepairs(
  differences: readonly ClusterDifference[],
  { stack, target }: VerifyOptions,
): Promise<void> {
  const changes = differences.map(({ change }) => change);
  const { config } = stack.sources;
  const { claims = [] } = changes.some(mayLoseClaims) ? await listVolumeClaims(target, false) : {};
  const lossNames = refusedLosses(lossesOf(changes, { config, claims }), config).map(({ name }) => name);
  if (lossNames.length === 0) return;
  throw new Failure(
    `The cluster does not match the config and manifests, and repairing it would lose ${lossNames.join(", ")}.`,
    "run `npx ekstack plan`.",
    1,
  );
}

/**
 * Repairs the differences and resolves to the error messages. A Helm rollback changes objects, so if there is one, the
 * repairs of objects wait for the next round.
 */
async function repairDifferences(
  differences: readonly ClusterDifference[],
  verifyOptions: VerifyOptions,
): Promise<string[]> {
  const kube = await verifyOptions.connect();
  const hasRollback = differences.some(({ repair }) => repair.type === "release" && repair.to);
  const repairs = differences.map(({ repair }) => repair).filter(({ type }) => type !== "object" || !hasRollback);
  const errors = new Set<string>();
  await verifyOptions.interaction.step("Repairing the differences", async () => {
    for (const each of repairs) {
      const error = await repairInCluster(kube, each);
      if (error) errors.add(error);
    }
  });
  const secretAddresses = differences
    .filter(({ repair }) => repair.type === "secret")
    .map(({ change }) => change.address);
  if (secretAddresses.length) await replaceSecrets(secretAddresses, verifyOptions);
  return [...errors];
}

/** Resolves to an error message if the repair did not work. */
async function repairInCluster(kube: Kubernetes, repair: ClusterDifference["repair"]): Promise<string | undefined> {
  if (repair.type === "deletion") await kube.delete(repair.path);
  if (repair.type === "release") {
    if (!repair.to)
      return `Helm has no revision of ${repair.name} with the values in the config. Edit any of its settings.`;
    await restoreRevision(kube, repair, repair.to);
  }
  if (repair.type !== "object") return undefined;

  const { object, options } = repair;
  const path = await kube.pathOf(object);
  if (!path) return `${objectTitle(object)}: The cluster does not serve its kind.`;
  try {
    await kube.apply(path, object, options);
    return undefined;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    // The API server's message could quote a Secret's data.
    return `${objectTitle(object)}: ${object.kind === "Secret" ? "it was refused." : error.message}`;
  }
}

/**
 * Only Terraform reads the values of a Secret, and it writes them only when the Secret is new or has a new version. A
 * Secret that was edited therefore has to be replaced.
 */
async function replaceSecrets(addresses: readonly string[], { stack, interaction }: VerifyOptions): Promise<void> {
  const flags = addresses.flatMap((address) => [`-replace=${address}`, `-target=${address}`]);
  const { terraform, file } = await interaction.step("Planning the Secrets", () => planStack(stack, { flags }));
  if (file) await applyOrDestroy(terraform, interaction.step, ["apply", file]);
}
