import { setTimeout as sleep } from "node:timers/promises";
import type { Aws } from "../../clients/aws/aws";
import { listLiveNodeGroups, nodesInGroups } from "../../clients/aws/live-node-groups";
import { KubeError } from "../../clients/errors";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import {
  instanceIdOf,
  isReady,
  namespacedName,
  type Node,
  NODES,
  objectPathIn,
  type Pod,
  PODS,
  podsOnNodes,
} from "../../clients/kubernetes/objects";
import type { WaitOptions } from "../../clients/wait";
import { formatCount } from "../../diagnostics/wording";
import { Failure } from "../../diagnostics/failure";
import { cordon, type CordonOwner, uncordon } from "./cordon";
import {
  EvictionPacer,
  type EvictionBlocker,
  isBarePod,
  isPinnedToGroups,
  needsEviction,
  pinnedPodBlocker,
} from "./evictions";
import { readRemainingCapacity, findStrandedPods } from "./stranded-pods";
import { LoadBalancerDeregistration } from "./load-balancer-deregistration";

/** The clients and settings of a drain. The timeout counts from the last time that the drain made progress. */
export interface DrainContext extends WaitOptions {
  aws: Aws;
  kube: Kubernetes;
  by: CordonOwner;
}

/** Thrown when pods cannot be moved. The nodes are kept, and are uncordoned. */
export class DrainStopped extends Failure {
  constructor(
    headline: string,
    readonly blockers: readonly EvictionBlocker[],
  ) {
    const reasons = [...new Set(blockers.map(({ reason }) => `  ${reason}`))];
    const more = reasons.length > 10 ? [`  … and ${reasons.length - 10} more.`] : [];
    const fixes = [...new Set(blockers.map(({ fix }) => fix))].join("\nFix: ");
    super(
      [headline, ...reasons.slice(0, 10), ...more].join("\n"),
      `${fixes}\nThen run the same command: it resumes.`,
      1,
    );
  }
}

/**
 * Cordons the nodes of these groups, by their names in AWS, and evicts their pods. Resolves once the pods run
 * elsewhere.
 */
export function drainGroups(
  drain: DrainContext,
  names: readonly string[],
  surplus: readonly string[] = [],
): Promise<void> {
  const pick = async (nodes: Node[]): Promise<Node[]> => {
    const groups = (await listLiveNodeGroups(drain.aws)).filter(({ name }) => names.includes(name));
    return nodes.filter((node) => nodesInGroups(groups, [node]).length || surplus.includes(instanceIdOf(node) ?? ""));
  };
  const title = [...names, ...(surplus.length ? [formatCount(surplus.length, "surplus instance")] : [])].join(", ");
  return drainNodes(drain, { title, selectNodes: pick, groupNames: names });
}

/** The nodes to drain, and the pods to move off them. */
interface DrainSelection {
  title: string;
  selectNodes(nodes: Node[]): Promise<Node[]>;
  /** Selects the pods to move, by default all. If it is set, the nodes stay registered with load balancers. */
  shouldMove?(pod: Pod): boolean;
  /** The names in AWS of the groups that the nodes belong to. */
  groupNames?: readonly string[];
}

/** The cluster at one moment of a drain. */
interface DrainSnapshot {
  old: Node[];
  others: Node[];
  /** The pods that the drain may move, on any node. */
  pods: Pod[];
  allPods: Pod[];
}

export async function drainNodes(drain: DrainContext, selection: DrainSelection): Promise<void> {
  const { kube, log } = drain;
  const { title, groupNames: names = [] } = selection;
  // The cluster is read again in each round, because an autoscaler may add nodes to an old group.
  const look = async (): Promise<DrainSnapshot> => {
    const [nodes, allPods] = await Promise.all([kube.list<Node>(NODES), kube.list<Pod>(PODS)]);
    const old = await selection.selectNodes(nodes);
    const pods = allPods.filter((pod) => (selection.shouldMove?.(pod) ?? true) && !isStuckTerminating(pod, old));
    return { old, others: nodes.filter((node) => !old.includes(node)), pods, allPods };
  };

  const start = await look();
  const moving = podsOnNodes(start.pods, start.old).filter(needsEviction);
  try {
    if (moving.length && !(await checkDrainIsNeeded(drain, moving, start, names))) return;
    for (const pod of moving.filter(isBarePod)) {
      log(`Warning: pod ${namespacedName(pod)} has no controller, so nothing will start it again.`);
    }
    log(`Draining ${title}: ${formatCount(start.old.length, "node")}, ${formatCount(moving.length, "pod")} to move.`);
    await evictAll(drain, selection, look, new EvictionPacer(start.pods));
  } catch (error) {
    // If the nodes stayed cordoned, evicted pods that fit nowhere else could not return to them.
    await kube
      .list<Node>(NODES)
      .then(async (nodes) => uncordon(kube, await selection.selectNodes(nodes), drain.by))
      .catch(() => log("Warning: the cordons could not be lifted. `ekstack drain --undo` lifts them."));
    throw error;
  }
}

/**
 * Throws if a pod could run nowhere else. Returns false if these are the cluster's last nodes and run only pods of
 * kube-system, in which case they may be deleted without a drain.
 */
async function checkDrainIsNeeded(
  drain: DrainContext,
  moving: Pod[],
  start: DrainSnapshot,
  names: readonly string[],
): Promise<boolean> {
  const remaining = await readRemainingCapacity(drain, start.others, start.allPods);
  const isLast =
    !remaining.nodes.length && !remaining.mayGrow && !remaining.objects.some(({ kind }) => kind === "NodePool");
  const judged = moving.filter(({ metadata }) => !isLast || metadata.namespace !== "kube-system");
  const pinned = judged.filter((pod) => isPinnedToGroups(pod, names));
  const holds = [
    ...pinned.map(pinnedPodBlocker),
    ...findStrandedPods(
      judged.filter((pod) => !pinned.includes(pod)),
      remaining,
    ),
  ];
  if (holds.length) throw new DrainStopped("The drain has not begun: some pods could run nowhere else.", holds);
  if (isLast && judged.length === 0) drain.log("These are the cluster's last nodes, and run only pods of kube-system.");
  return !isLast || judged.length > 0;
}

async function evictAll(
  drain: DrainContext,
  selection: DrainSelection,
  look: () => Promise<DrainSnapshot>,
  evictions: EvictionPacer,
): Promise<void> {
  const { kube, log, timeoutSeconds } = drain;
  const { title, groupNames: names = [] } = selection;
  const traffic = selection.shouldMove ? undefined : await LoadBalancerDeregistration.read(kube);
  const said = new Set<string>();
  let lowest = Infinity;
  let deadline = 0;
  for (;;) {
    const began = Date.now();
    const { old, others, pods } = await look();
    await cordon(kube, old, drain.by);
    await traffic?.deregisterNodes(old, others, pods);
    const { evict, blockers, remaining } = evictions.next(pods, new Set(old.map(namespacedName)), names);
    // A pod may have been bound between the list and the cordon.
    if (remaining === 0 && old.every(({ spec }) => spec?.unschedulable)) break;
    if (remaining < lowest) {
      lowest = remaining;
      deadline = Date.now() + timeoutSeconds * 1000;
    }

    for (const pod of evict) {
      const refusal = await evictPod(kube, pod);
      if (refusal) blockers.push(refusal);
      else evictions.evicted(pod);
      const line = refusal ? `Waiting: ${refusal.reason}` : `Evicted ${namespacedName(pod)} from ${pod.spec.nodeName}`;
      if (!said.has(line)) log(line);
      said.add(line);
    }
    if (blockers.length && Date.now() > deadline) {
      const headline = `The drain of ${title} has made no progress for ${timeoutSeconds} seconds. The old nodes are kept, and uncordoned.`;
      throw new DrainStopped(headline, blockers);
    }
    // A large cluster takes longer to list, so it is polled less often.
    await sleep(Math.min(15_000, Math.max(1000, 2 * (Date.now() - began))));
  }
  if (drain.by !== "migrate") await traffic?.waitUntilDeregistered(log);
  log("Drained.");
}

/**
 * Whether the pod is stuck terminating on an unready node. Only the kubelet can confirm that a pod has stopped, so the
 * pod would stay for ever. It is not force-deleted, because it may still be writing to its volume. Terminating the
 * instance stops it safely.
 */
function isStuckTerminating(pod: Pod, old: readonly Node[]): boolean {
  const isOverdue = Date.parse(pod.metadata.deletionTimestamp ?? "") < Date.now();
  return isOverdue && old.some((node) => namespacedName(node) === pod.spec.nodeName && !isReady(node));
}

/** Evicts the pod. If the eviction is refused, resolves to the reason. */
async function evictPod(kube: Kubernetes, pod: Pod): Promise<EvictionBlocker | undefined> {
  const { name, namespace, uid } = pod.metadata;
  // The uid precondition protects a StatefulSet's replacement pod, which has the same name.
  const eviction = { metadata: { name, namespace }, deleteOptions: { preconditions: { uid } } };
  try {
    await kube.create(`${objectPathIn(PODS, pod)}/eviction`, {
      apiVersion: "policy/v1",
      kind: "Eviction",
      ...eviction,
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    const { status, answer, message, fix } = error;
    if (status === 404 || status === 409) return undefined;
    if (fix && status !== 0) throw error;
    return {
      reason: `Pod ${namespacedName(pod)} cannot be evicted. ${answer?.details?.causes?.[0]?.message ?? answer?.message ?? message}`,
      fix: fix ?? "give the workload more replicas, or loosen its PodDisruptionBudget.",
    };
  }
}
