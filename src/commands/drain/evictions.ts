import { groupBy } from "es-toolkit/array/groupBy";
import {
  conditionOf,
  isPodFinished,
  isTerminating,
  isReady,
  namespacedName,
  type Pod,
} from "../../clients/kubernetes/objects";
import { requirementAllows, type Requirement, selectorRequirements } from "../../eks/kubernetes/requirements";
import { NODE_GROUP_LABELS } from "../../eks/node-groups";

/** Why a pod is still on an old node, or why its replacement pod is not Ready yet. */
export interface EvictionBlocker {
  reason: string;
  fix: string;
}

interface EvictionRound {
  /** The pods to evict in this round. Their PodDisruptionBudgets may still refuse. */
  evict: Pod[];
  blockers: EvictionBlocker[];
  /** A measure of the work left. It falls as pods leave and replacements become Ready, and is zero at the end. */
  remaining: number;
}

/**
 * A pod that tolerates the cordon may land on an old node again. It is evicted this many more times, and is then left
 * running.
 */
const MAX_REPEAT_EVICTIONS = 3;

const controllerOf = (pod: Pod): { kind: string; uid: string } | undefined =>
  pod.metadata.ownerReferences?.find(({ controller }) => controller);

/** Whether a drain has to move the pod. DaemonSet pods and static pods are deleted with their node. */
export function needsEviction(pod: Pod): boolean {
  return !isPodFinished(pod) && !["DaemonSet", "Node"].includes(controllerOf(pod)?.kind ?? "");
}

export function isBarePod(pod: Pod): boolean {
  return !controllerOf(pod);
}

/** Whether the pod can run only in these managed node groups, because it selects them by their names in EKS. */
export function isPinnedToGroups({ spec }: Pod, groupNames: readonly string[]): boolean {
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const pinsToGroups = (requirements: Requirement[]): boolean =>
    requirements.some(
      (each) =>
        each.key === NODE_GROUP_LABELS.name &&
        each.operator === "In" &&
        groupNames.some((name) => requirementAllows(each, name)) &&
        (each.values ?? []).every((value) => groupNames.includes(value)),
    );
  return (
    pinsToGroups(selectorRequirements(spec.nodeSelector)) ||
    Boolean(terms?.length && terms.every(({ matchExpressions = [] }) => pinsToGroups(matchExpressions)))
  );
}

export function pinnedPodBlocker(pod: Pod): EvictionBlocker {
  return {
    reason: `Pod ${namespacedName(pod)} selects its group by ${NODE_GROUP_LABELS.name}. That name changes, so it could run nowhere else.`,
    fix: `select ${NODE_GROUP_LABELS.key}, or a label of your own, which stays the same.`,
  };
}

/**
 * Paces a drain. A workload without a PodDisruptionBudget could lose all its pods at once, so a quarter of each
 * workload's pods are evicted at a time, and more only when their replacements are Ready.
 */
export class EvictionPacer {
  /** The uids of the pods that existed before the drain. If one of them is not Ready, the drain is not the cause. */
  private readonly initialPodUids: Set<string | undefined>;
  private readonly movedControllers = new Set<string>();
  /** By controller: how many of its pods were evicted after they had started on an old node during the drain. */
  private readonly repeatEvictions = new Map<string, number>();
  /** The last round's evictions by controller. Briefly, neither an evicted pod nor its replacement may be listed. */
  private justEvicted = new Map<string, number>();

  constructor(pods: readonly Pod[]) {
    this.initialPodUids = new Set(pods.map(({ metadata }) => metadata.uid));
  }

  next(pods: readonly Pod[], oldNodes: ReadonlySet<string>, oldGroups: readonly string[]): EvictionRound {
    const isOnOldNode = (pod: Pod): boolean => oldNodes.has(pod.spec.nodeName ?? "");
    const round: EvictionRound = { evict: [], blockers: [], remaining: 0 };
    for (const [controllerUid, siblingPods] of Object.entries(
      groupBy(pods.filter(needsEviction), (pod) => replicaControllerUid(pod) ?? ""),
    )) {
      const podsOnOldNodes = siblingPods.filter(isOnOldNode);
      if (podsOnOldNodes.length === 0 && !this.movedControllers.has(controllerUid)) continue;
      // A pod without a node may be the replacement for one that an earlier run evicted.
      const isReplacement = (pod: Pod): boolean =>
        !this.initialPodUids.has(pod.metadata.uid) || (podsOnOldNodes.length > 0 && !pod.spec.nodeName);
      const unreadyReplacements = controllerUid
        ? siblingPods.filter((pod) => !isOnOldNode(pod) && !isTerminating(pod) && !isReady(pod) && isReplacement(pod))
        : [];
      const justEvictedCount = this.justEvicted.get(controllerUid) ?? 0;
      const terminatingPods = podsOnOldNodes.filter(isTerminating);
      round.remaining += 2 * podsOnOldNodes.length + Math.max(unreadyReplacements.length, justEvictedCount);
      round.blockers.push(
        ...unreadyReplacements.map(unreadyReplacementBlocker),
        ...terminatingPods.map(terminatingPodBlocker),
      );

      const batchSize = Math.max(1, Math.floor(siblingPods.length / 4));
      let evictionsAllowed = controllerUid
        ? batchSize - Math.max(terminatingPods.length, unreadyReplacements.length, justEvictedCount)
        : Infinity;
      for (const pod of podsOnOldNodes.filter((each) => !isTerminating(each))) {
        const hasReturned = !this.initialPodUids.has(pod.metadata.uid);
        if (hasReturned) round.blockers.push(returnedPodBlocker(pod));
        if (hasReturned && (this.repeatEvictions.get(controllerUid) ?? 0) >= MAX_REPEAT_EVICTIONS * siblingPods.length)
          continue;
        if (isPinnedToGroups(pod, oldGroups)) round.blockers.push(pinnedPodBlocker(pod));
        else if (!isReady(pod) || evictionsAllowed-- > 0) round.evict.push(pod);
      }
    }
    this.justEvicted = new Map();
    return round;
  }

  evicted(pod: Pod): void {
    const controllerUid = replicaControllerUid(pod);
    if (!controllerUid) return;
    this.movedControllers.add(controllerUid);
    if (!this.initialPodUids.has(pod.metadata.uid))
      this.repeatEvictions.set(controllerUid, (this.repeatEvictions.get(controllerUid) ?? 0) + 1);
    this.justEvicted.set(controllerUid, (this.justEvicted.get(controllerUid) ?? 0) + 1);
  }
}

/**
 * Returns the uid of the controller that keeps the pod's replicas available. A Job does not count: it serves no
 * traffic.
 */
function replicaControllerUid(pod: Pod): string | undefined {
  const controller = controllerOf(pod);
  return controller?.kind === "Job" ? undefined : controller?.uid;
}

export function unreadyReplacementBlocker(pod: Pod): EvictionBlocker {
  const why = pod.spec.nodeName
    ? `is not Ready on ${pod.spec.nodeName}`
    : `has no node: ${conditionOf(pod, "PodScheduled")?.message ?? "it is not scheduled yet"}`;
  return {
    reason: `Pod ${namespacedName(pod)}, of a workload that is being moved, ${why}`,
    fix: "make the pod run; `ekstack doctor` says what keeps it Pending.",
  };
}

function returnedPodBlocker(pod: Pod): EvictionBlocker {
  return {
    reason: `Pod ${namespacedName(pod)} was started on ${pod.spec.nodeName} while that was being drained.`,
    fix: "take out its nodeName, or the toleration that lets it onto a cordoned node (node.kubernetes.io/unschedulable).",
  };
}

function terminatingPodBlocker(pod: Pod): EvictionBlocker {
  return {
    reason: `Pod ${namespacedName(pod)} has been evicted, and has not ended.`,
    fix: "look at its finalizers and its grace period, or raise drain.timeoutSeconds.",
  };
}
