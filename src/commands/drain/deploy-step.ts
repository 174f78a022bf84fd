import { Aws } from "../../clients/aws/aws";
import { type LiveNodeGroup, listLiveNodeGroups, nodesInGroups } from "../../clients/aws/live-node-groups";
import { KubeError } from "../../clients/errors";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { isReady, type Node, NODES } from "../../clients/kubernetes/objects";
import { pollConditions } from "../../clients/wait";
import { Failure } from "../../diagnostics/failure";
import type { DrainStepInput } from "../../eks/drain-step";
import { uncordon } from "./cordon";
import { type DrainContext, DrainStopped } from "./drain";
import { rollVersionPinnedGroup } from "./managed-updates";
import { shrinkGroups } from "./shrink";

/** Runs in a deploy, between creating and deleting node groups. It waits for the new nodes, and then drains the old. */
export async function drainForDeploy(input: DrainStepInput, log: DrainContext["log"]): Promise<void> {
  const aws = await Aws.connect(input.target);
  const liveGroups = await listLiveNodeGroups(aws);
  const missingGroups = input.groups.filter(({ name }) => !liveGroups.some((group) => group.name === name));
  if (missingGroups.length) {
    throw new Failure(
      `${aws.caller.arn} does not see what Terraform has just deployed: ${missingGroups.map(({ name }) => name).join(", ")}. No node was drained or deleted.`,
      "check that ekstack and Terraform's AWS provider use the same account, and deploy again.",
    );
  }
  const ownedGroups = liveGroups.filter(({ owner }) => owner === input.owner);
  if (ownedGroups.length === 0) return;
  const keptGroups = ownedGroups.filter(({ name }) => input.groups.some((group) => group.name === name));
  const scaleDowns = new Map(input.groups.flatMap(({ name, shrink }) => (shrink ? [[name, shrink] as const] : [])));
  for (const { name, roll } of input.groups) if (roll) await rollVersionPinnedGroup(aws, name, roll, log);
  const oldGroupNames = ownedGroups.filter((group) => !keptGroups.includes(group)).map(({ name }) => name);
  // Terraform has waited for a new managed group's nodes, but not for a self-managed group's.
  const groupNamesToAwait = keptGroups
    .filter(({ name, isManaged }) => !scaleDowns.has(name) && (oldGroupNames.length > 0 || !isManaged))
    .map(({ name }) => name);

  const kube = await Kubernetes.connect(aws);
  const { timeoutSeconds, skipReachabilityCheck } = input;
  const drain: DrainContext = { aws, kube, log, cordonOwner: "deploy", timeoutSeconds, skipReachabilityCheck };
  try {
    // An earlier drain that was killed may have left nodes cordoned.
    await uncordon(kube, nodesInGroups(keptGroups, await kube.list<Node>(NODES)), "deploy");
  } catch (error) {
    // If there is nothing to drain, an unreachable Kubernetes API must not fail the deploy.
    if (oldGroupNames.length > 0 || scaleDowns.size > 0 || !(error instanceof KubeError)) throw error;
    return log(`Warning: the nodes could not be checked. ${error.message}`);
  }
  await waitForNodes(drain, groupNamesToAwait);
  if (oldGroupNames.length || scaleDowns.size) await shrinkGroups(drain, scaleDowns, oldGroupNames);
}

export async function waitForNodes(drain: DrainContext, names: string[]): Promise<void> {
  const pendingConditions = await pollConditions(drain, async () => {
    const [groups, nodes] = await Promise.all([listLiveNodeGroups(drain.aws), drain.kube.list<Node>(NODES)]);
    const countReadyNodes = (group: LiveNodeGroup): number => nodesInGroups([group], nodes).filter(isReady).length;
    return groups
      .filter((group) => names.includes(group.name) && countReadyNodes(group) < group.desired)
      .map((group) => `Group ${group.key} has ${countReadyNodes(group)} of ${group.desired} nodes Ready.`);
  });
  if (pendingConditions.length === 0) return;
  throw new DrainStopped(
    `Nodes are missing after ${drain.timeoutSeconds} seconds. No node was drained or deleted.`,
    pendingConditions.map((reason) => ({ reason, fix: "`ekstack doctor` says why an instance has not joined." })),
  );
}
