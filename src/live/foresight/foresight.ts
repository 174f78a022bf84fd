import type { StackName } from "../../config/names";
import { valueAt } from "../../source/data";
import { Failure } from "../../source/failure";
import type { SynthesizedStack } from "../../terraform/app";
import { isGroup } from "../../terraform/group-effects";
import type { Foresight } from "../../terraform/plan";
import type { ResourceChange } from "../../terraform/terraform";
import type { Aws, Target } from "../aws";

/** What only the live cluster can say of an upgrade, or of a managed group that goes. */
export async function foresee(
  stacks: Record<StackName, SynthesizedStack>,
  changes: readonly ResourceChange[],
): Promise<Foresight> {
  const field = (side: unknown, name: string): string => String(valueAt(side, [name]));
  const upgrade = changes.find(
    ({ address, change: { before, after } }) =>
      address === "aws_eks_cluster.this" && before && after && field(before, "version") !== field(after, "version"),
  )?.change.after;
  const leaving = changes
    .filter((group) => isGroup(group) && group.type === "aws_eks_node_group" && group.change.actions.includes("delete"))
    .map(({ change }) => change.before);
  const foresight: Foresight = { warnings: [] };
  if (!upgrade && leaving.length === 0) return foresight;

  // Most plans never get here, and so do not wait for the AWS SDK to load.
  const { Aws } = await import("../aws");
  const { insights, pinnedPods, unsupportedAddons } = await import("./questions");
  const name = upgrade ? field(upgrade, "name") : field(leaving[0], "cluster_name");
  const connected = Aws.connect(targetOf(stacks.cluster, name));
  // The plan holds without these answers.
  const ask = (what: string, question: (aws: Aws) => Promise<string[]>): Promise<string[]> =>
    connected.then(question).catch((error: unknown) => {
      if (error instanceof Failure) return [`${what} could not be checked. ${error.message}`];
      throw error;
    });

  if (upgrade) {
    const version = field(upgrade, "version");
    const obstacles = [
      ...(await ask("EKS's upgrade insights", (aws) => insights(aws, version))),
      ...(await ask("The pinned add-ons", (aws) => unsupportedAddons(aws, Object.values(stacks), version))),
    ];
    foresight.upgrade = { version, obstacles };
  }
  const names = leaving.map((group) => field(group, "node_group_name"));
  if (names.length) foresight.warnings = await ask("The pods of the groups that go", (aws) => pinnedPods(aws, names));
  return foresight;
}

/** From the synthesized provider, since main.ts may hold the config itself. */
function targetOf({ json }: SynthesizedStack, name: string): Target {
  const provider = valueAt(json, ["provider", "aws", 0]) as { region: string; assume_role?: Record<string, string>[] };
  const [{ role_arn: arn = "", session_name: sessionName, external_id: externalId } = {}] = provider.assume_role ?? [];
  return { name, region: provider.region, assumeRole: arn ? { arn, sessionName, externalId } : undefined };
}
