import { setTimeout as sleep } from "node:timers/promises";
import { counted } from "../../source/english";
import { Failure } from "../../source/failure";
import type { Aws } from "../aws";
import { KubeError } from "../errors";
import type { Kubernetes } from "../kubernetes";
import {
  isReady,
  nameOf,
  type Node,
  NODE_POOLS,
  type NodePool,
  NODES,
  pathOf,
  type Pod,
  PODS,
  podsOn,
} from "../objects";
import type { Patience } from "../wait";
import { cordon, type Cordoner } from "./cordon";
import { Evictions, type Hold, isBare, isPinnedTo, mustMove, pinnedHold } from "./evictions";
import { liveGroups, nodesOf } from "./groups";

/** Its timeout counts from the last time that anything moved. */
export interface Drain extends Patience {
  aws: Aws;
  kube: Kubernetes;
  by: Cordoner;
}

/** Thrown when pods cannot be moved. The nodes are still there, and cordoned if the drain had begun. */
export class DrainStopped extends Failure {
  constructor(
    headline: string,
    readonly holds: readonly Hold[],
  ) {
    const reasons = [...new Set(holds.map(({ reason }) => `  ${reason}`))];
    const more = reasons.length > 10 ? [`  … and ${reasons.length - 10} more.`] : [];
    const fixes = [...new Set(holds.map(({ fix }) => fix))].join("\nFix: ");
    super(
      [headline, ...reasons.slice(0, 10), ...more].join("\n"),
      `${fixes}\nThen run the same command: it resumes.`,
      1,
    );
  }
}

/** Cordons the nodes of these groups, by their names in AWS, and evicts their pods. Resolves once the pods run elsewhere. */
export function drainGroups(drain: Drain, names: readonly string[]): Promise<void> {
  const pick = async (nodes: Node[]): Promise<Node[]> => {
    const groups = (await liveGroups(drain.aws)).filter(({ name }) => names.includes(name));
    return nodesOf(groups, nodes);
  };
  return drainNodes(drain, { title: names.join(", "), pick, groupNames: names });
}

/** What a drain empties. */
interface Selection {
  title: string;
  pick(nodes: Node[]): Promise<Node[]>;
  /** Defaults to every pod. */
  moves?(pod: Pod): boolean;
  /** The names in AWS of the groups that the nodes belong to. */
  groupNames?: readonly string[];
}

export async function drainNodes(drain: Drain, selection: Selection): Promise<void> {
  const { kube, log, timeoutSeconds } = drain;
  const { title, groupNames: names = [] } = selection;
  // Read anew each round: an autoscaler may add nodes to an old group.
  const look = async (): Promise<{ old: Node[]; others: Node[]; pods: Pod[] }> => {
    const [nodes, all] = await Promise.all([kube.list<Node>(NODES), kube.list<Pod>(PODS)]);
    const old = await selection.pick(nodes);
    const pods = all.filter((pod) => selection.moves?.(pod) ?? true);
    return { old, others: nodes.filter((node) => !old.includes(node)), pods };
  };

  const start = await look();
  const moving = podsOn(start.pods, start.old).filter(mustMove);
  if (moving.length && !(await hasRoom(kube, start.others))) return withNowhereToGo(moving, log);
  for (const pod of moving) {
    if (isPinnedTo(pod, names)) log(`Warning: ${pinnedHold(pod).reason} It is not evicted: ${pinnedHold(pod).fix}`);
    else if (isBare(pod)) log(`Warning: pod ${nameOf(pod)} has no controller, so nothing will start it again.`);
  }
  log(`Draining ${title}: ${counted(start.old.length, "node")}, ${counted(moving.length, "pod")} to move.`);

  const evictions = new Evictions(start.pods);
  const said = new Set<string>();
  let [lowest, deadline] = [Infinity, 0];
  for (;;) {
    const began = Date.now();
    const { old, pods } = await look();
    await cordon(kube, old, drain.by);
    const { evict, holds, remaining } = evictions.next(pods, new Set(old.map(nameOf)), names);
    // A pod may have been bound between the list and the cordon.
    if (remaining === 0 && old.every(({ spec }) => spec?.unschedulable)) return log("Drained.");
    if (remaining < lowest) [lowest, deadline] = [remaining, Date.now() + timeoutSeconds * 1000];

    for (const pod of evict) {
      const refusal = await evictPod(kube, pod);
      if (refusal) holds.push(refusal);
      else evictions.evicted(pod);
      const line = refusal ? `Waiting: ${refusal.reason}` : `Evicted ${nameOf(pod)} from ${pod.spec.nodeName}`;
      if (!said.has(line)) log(line);
      said.add(line);
    }
    if (holds.length && Date.now() > deadline) {
      const headline = `The drain of ${title} has stood still for ${timeoutSeconds} seconds. The old nodes are kept, cordoned.`;
      throw new DrainStopped(headline, holds);
    }
    // A large cluster takes long to list, and is asked less often.
    await sleep(Math.min(15_000, Math.max(1000, 2 * (Date.now() - began))));
  }
}

async function hasRoom(kube: Kubernetes, others: Node[]): Promise<boolean> {
  if (others.some((node) => isReady(node) && !node.spec?.unschedulable)) return true;
  return (await kube.list<NodePool>(NODE_POOLS)).length > 0;
}

/** The last nodes of a cluster may go with the cluster's own pods on them, but with no one else's. */
function withNowhereToGo(pods: Pod[], log: Drain["log"]): void {
  const workloads = pods.filter(({ metadata }) => metadata.namespace !== "kube-system");
  if (workloads.length === 0) return log("These are the cluster's last nodes, and run only pods of kube-system.");
  const fix = "deploy another node group or a NodePool first, or delete these workloads.";
  throw new DrainStopped(
    "The cluster has no other node, and no pool to launch one. Nothing was evicted.",
    workloads.map((pod) => ({ reason: `Pod ${nameOf(pod)} would have nowhere to run.`, fix })),
  );
}

/** Resolves to what stands in the way, if the pod is not evicted. */
async function evictPod(kube: Kubernetes, pod: Pod): Promise<Hold | undefined> {
  const { name, namespace, uid } = pod.metadata;
  // The uid spares a StatefulSet's next pod, which has the same name.
  const eviction = { metadata: { name, namespace }, deleteOptions: { preconditions: { uid } } };
  try {
    await kube.create(`${pathOf(PODS, pod)}/eviction`, { apiVersion: "policy/v1", kind: "Eviction", ...eviction });
    return undefined;
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    const { status, answer, message, fix } = error;
    if (status === 404 || status === 409) return undefined;
    if (fix && status !== 0) throw error;
    return {
      reason: `Pod ${nameOf(pod)} cannot be evicted. ${answer?.details?.causes?.[0]?.message ?? answer?.message ?? message}`,
      fix: fix ?? "give the workload more replicas, or loosen its PodDisruptionBudget.",
    };
  }
}
