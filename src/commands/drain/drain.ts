import { setTimeout as sleep } from "node:timers/promises";
import type { Aws } from "../../clients/aws/aws";
import { listLiveNodeGroups, nodesInGroups } from "../../clients/aws/live-node-groups";
import { readNodeNetwork } from "../../clients/aws/network";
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
import { reachabilityFix } from "../../eks/reachability";
import { cordon, type CordonOwner, uncordon } from "./cordon";
import {
  EvictionPacer,
  type EvictionBlocker,
  isBarePod,
  isPinnedToGroups,
  needsEviction,
  pinnedPodBlocker,
} from "./evictions";
import { destinationsIn, findConnectionsBlockedByDrain } from "./reachability";
import { readRemainingCapacity, findStrandedPods, type RemainingCapacity } from "./stranded-pods";
import { LoadBalancerDeregistration } from "./load-balancer-deregistration";

/** The clients and settings of a drain. The timeout counts from the last time that the drain made progress. */
export interface DrainContext extends WaitOptions {
  aws: Aws;
  kube: Kubernetes;
  cordonOwner: CordonOwner;
  /** Set if the config waives the check that moved pods keep their connections. */
  skipReachabilityCheck?: boolean;
}

/** Thrown when pods cannot be moved. The nodes are kept, and are uncordoned. */
export class DrainStopped extends Failure {
  constructor(
    headline: string,
    readonly blockers: readonly EvictionBlocker[],
  ) {
    const reasons = [...new Set(blockers.map(({ reason }) => `  ${reason}`))];
    const overflowLines = reasons.length > 10 ? [`  … and ${reasons.length - 10} more.`] : [];
    const fixes = [...new Set(blockers.map(({ fix }) => fix))].join("\nFix: ");
    super(
      [headline, ...reasons.slice(0, 10), ...overflowLines].join("\n"),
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
  groupNames: readonly string[],
  surplusInstanceIds: readonly string[] = [],
): Promise<void> {
  const selectNodes = async (nodes: Node[]): Promise<Node[]> => {
    const groups = (await listLiveNodeGroups(drain.aws)).filter(({ name }) => groupNames.includes(name));
    return nodes.filter(
      (node) => nodesInGroups(groups, [node]).length || surplusInstanceIds.includes(instanceIdOf(node) ?? ""),
    );
  };
  const title = [
    ...groupNames,
    ...(surplusInstanceIds.length ? [formatCount(surplusInstanceIds.length, "surplus instance")] : []),
  ].join(", ");
  return drainNodes(drain, { title, selectNodes, groupNames });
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
  oldNodes: Node[];
  otherNodes: Node[];
  /** The pods that the drain may move, on any node. */
  pods: Pod[];
  allPods: Pod[];
}

export async function drainNodes(drain: DrainContext, selection: DrainSelection): Promise<void> {
  const { kube, log } = drain;
  const { title, groupNames = [] } = selection;
  // The cluster is read again in each round, because an autoscaler may add nodes to an old group.
  const takeSnapshot = async (): Promise<DrainSnapshot> => {
    const [nodes, allPods] = await Promise.all([kube.list<Node>(NODES), kube.list<Pod>(PODS)]);
    const oldNodes = await selection.selectNodes(nodes);
    const pods = allPods.filter((pod) => (selection.shouldMove?.(pod) ?? true) && !isStuckTerminating(pod, oldNodes));
    return { oldNodes, otherNodes: nodes.filter((node) => !oldNodes.includes(node)), pods, allPods };
  };

  const initialSnapshot = await takeSnapshot();
  const podsToMove = podsOnNodes(initialSnapshot.pods, initialSnapshot.oldNodes).filter(needsEviction);
  try {
    if (podsToMove.length && !(await checkDrainIsNeeded(drain, podsToMove, initialSnapshot, groupNames))) return;
    for (const pod of podsToMove.filter(isBarePod)) {
      log(`Warning: pod ${namespacedName(pod)} has no controller, so nothing will start it again.`);
    }
    log(
      `Draining ${title}: ${formatCount(initialSnapshot.oldNodes.length, "node")}, ${formatCount(podsToMove.length, "pod")} to move.`,
    );
    await evictAll(drain, selection, takeSnapshot, new EvictionPacer(initialSnapshot.pods));
  } catch (error) {
    // If the nodes stayed cordoned, evicted pods that fit nowhere else could not return to them.
    await kube
      .list<Node>(NODES)
      .then(async (nodes) => uncordon(kube, await selection.selectNodes(nodes), drain.cordonOwner))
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
  podsToMove: Pod[],
  initialSnapshot: DrainSnapshot,
  groupNames: readonly string[],
): Promise<boolean> {
  const remainingCapacity = await readRemainingCapacity(drain, initialSnapshot.otherNodes, initialSnapshot.allPods);
  const areLastNodes =
    !remainingCapacity.nodes.length &&
    !remainingCapacity.mayGrow &&
    !remainingCapacity.objects.some(({ kind }) => kind === "NodePool");
  const podsToCheck = podsToMove.filter(({ metadata }) => !areLastNodes || metadata.namespace !== "kube-system");
  const pinnedPods = podsToCheck.filter((pod) => isPinnedToGroups(pod, groupNames));
  const blockers = [
    ...pinnedPods.map(pinnedPodBlocker),
    ...findStrandedPods(
      podsToCheck.filter((pod) => !pinnedPods.includes(pod)),
      remainingCapacity,
    ),
  ];
  if (blockers.length) throw new DrainStopped("The drain has not begun: some pods could run nowhere else.", blockers);
  if (podsToCheck.length && !drain.skipReachabilityCheck)
    await refuseBlockedConnections(drain, { oldNodes: initialSnapshot.oldNodes, podsToMove }, remainingCapacity);
  if (areLastNodes && podsToCheck.length === 0)
    drain.log("These are the cluster's last nodes, and run only pods of kube-system.");
  return !areLastNodes || podsToCheck.length > 0;
}

async function refuseBlockedConnections(
  { aws, kube }: DrainContext,
  move: { oldNodes: Node[]; podsToMove: Pod[] },
  remainingCapacity: RemainingCapacity,
): Promise<void> {
  const network = await readNodeNetwork(aws, kube.cluster);
  const destinations = destinationsIn(network, remainingCapacity);
  const connections = findConnectionsBlockedByDrain(network, move, destinations, remainingCapacity);
  if (connections.length === 0) return;
  const fix = reachabilityFix(connections);
  throw new DrainStopped(
    "The drain has not begun: the moved pods would lose connections.",
    connections.map(({ message }) => ({ reason: message, fix })),
  );
}

async function evictAll(
  drain: DrainContext,
  selection: DrainSelection,
  takeSnapshot: () => Promise<DrainSnapshot>,
  pacer: EvictionPacer,
): Promise<void> {
  const { kube, log, timeoutSeconds } = drain;
  const { title, groupNames = [] } = selection;
  const deregistration = selection.shouldMove ? undefined : await LoadBalancerDeregistration.read(kube);
  const loggedLines = new Set<string>();
  let lowestRemaining = Infinity;
  let deadline = 0;
  for (;;) {
    const roundStartedAt = Date.now();
    const { oldNodes, otherNodes, pods } = await takeSnapshot();
    await cordon(kube, oldNodes, drain.cordonOwner);
    await deregistration?.deregisterNodes(oldNodes, otherNodes, pods);
    const {
      evict: podsToEvict,
      blockers,
      remaining,
    } = pacer.next(pods, new Set(oldNodes.map(namespacedName)), groupNames);
    // A pod may have been bound between the list and the cordon.
    if (remaining === 0 && oldNodes.every(({ spec }) => spec?.unschedulable)) break;
    if (remaining < lowestRemaining) {
      lowestRemaining = remaining;
      deadline = Date.now() + timeoutSeconds * 1000;
    }

    for (const pod of podsToEvict) {
      const refusal = await evictPod(kube, pod);
      if (refusal) blockers.push(refusal);
      else pacer.evicted(pod);
      const line = refusal ? `Waiting: ${refusal.reason}` : `Evicted ${namespacedName(pod)} from ${pod.spec.nodeName}`;
      if (!loggedLines.has(line)) log(line);
      loggedLines.add(line);
    }
    if (blockers.length && Date.now() > deadline) {
      const headline = `The drain of ${title} has made no progress for ${timeoutSeconds} seconds. The old nodes are kept, and uncordoned.`;
      throw new DrainStopped(headline, blockers);
    }
    // A large cluster takes longer to list, so it is polled less often.
    await sleep(Math.min(15_000, Math.max(1000, 2 * (Date.now() - roundStartedAt))));
  }
  if (drain.cordonOwner !== "migrate") await deregistration?.waitUntilDeregistered(log);
  log("Drained.");
}

/**
 * Whether the pod is stuck terminating on an unready node. Only the kubelet can confirm that a pod has stopped, so the
 * pod would stay for ever. It is not force-deleted, because it may still be writing to its volume. Terminating the
 * instance stops it safely.
 */
function isStuckTerminating(pod: Pod, oldNodes: readonly Node[]): boolean {
  const isOverdue = Date.parse(pod.metadata.deletionTimestamp ?? "") < Date.now();
  return isOverdue && oldNodes.some((node) => namespacedName(node) === pod.spec.nodeName && !isReady(node));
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
