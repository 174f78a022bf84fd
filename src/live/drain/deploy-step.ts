import type { DrainStepInput } from "../../project/drain-step";
import { Aws } from "../aws";
import { KubeError } from "../errors";
import { Kubernetes } from "../kubernetes";
import { isReady, type Node, NODES } from "../objects";
import { stillLacking } from "../wait";
import { uncordon } from "./cordon";
import { type Drain, drainGroups, DrainStopped } from "./drain";
import { type LiveGroup, liveGroups, nodesOf } from "./groups";

/** What a deploy does between making groups and deleting groups: waits for the new nodes, then drains the old. */
export async function drainForDeploy(input: DrainStepInput, log: Drain["log"]): Promise<void> {
  const aws = await Aws.connect(input.target);
  const ours = (await liveGroups(aws)).filter(({ owner }) => owner === input.owner);
  if (ours.length === 0) return;
  const kept = ours.filter(({ name }) => input.keep.includes(name));
  const old = ours.filter((group) => !kept.includes(group)).map(({ name }) => name);
  // Terraform has waited for a new managed group's nodes, but not for a self-managed group's.
  const awaited = kept.filter(({ isManaged }) => old.length > 0 || !isManaged).map(({ name }) => name);

  const kube = await Kubernetes.connect(aws);
  const drain: Drain = { aws, kube, log, by: "deploy", timeoutSeconds: input.timeoutSeconds };
  try {
    // A group whose removal was blocked, and then taken back, is still cordoned.
    await uncordon(kube, nodesOf(kept, await kube.list<Node>(NODES)), "deploy");
  } catch (error) {
    // With nothing to drain, a cluster that is out of reach from here is no reason to fail its deploy.
    if (old.length > 0 || !(error instanceof KubeError)) throw error;
    return log(`Warning: the nodes could not be checked. ${error.message}`);
  }
  await waitForNodes(drain, awaited);
  if (old.length) await drainGroups(drain, old);
}

async function waitForNodes(drain: Drain, names: string[]): Promise<void> {
  const lacking = await stillLacking(drain, async () => {
    const [groups, nodes] = await Promise.all([liveGroups(drain.aws), drain.kube.list<Node>(NODES)]);
    const ready = (group: LiveGroup): number => nodesOf([group], nodes).filter(isReady).length;
    return groups
      .filter((group) => names.includes(group.name) && ready(group) < group.desired)
      .map((group) => `Group ${group.key} has ${ready(group)} of ${group.desired} nodes Ready.`);
  });
  if (lacking.length === 0) return;
  throw new DrainStopped(
    `Nodes are missing after ${drain.timeoutSeconds} seconds. No node was drained or deleted.`,
    lacking.map((reason) => ({ reason, fix: "`ekstack doctor` says why an instance has not joined." })),
  );
}
