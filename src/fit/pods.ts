import { NODE_LABEL } from "../eks/kubernetes/labels";
import { tolerates } from "../eks/kubernetes/requirements";
import { type SchedulingAttempt, schedulingAttemptsOn, bestAttempt, certainlyFits, mayFit } from "./scheduling-attempt";
import type { NodeSourceWithDaemonSets } from "./daemon-sets";
import { checkTopologyConstraints } from "./topology-domains";
import type { PodNeeds } from "./pod-needs";
import type { NodeSource } from "./node-source";
import { type PodCount, countPodsThatFit } from "./replicas";
import {
  unknownsOf,
  fitsVerdict,
  pendingVerdict,
  nodeSourceNameOf,
  type VerdictReason,
  unschedulableReasonsOf,
  unknownVerdict,
  type Verdict,
} from "./verdict";

/** Reports where the pods of a workload other than a DaemonSet would run. */
export function fitPods(needs: PodNeeds, nodeSources: readonly NodeSourceWithDaemonSets[]): Verdict {
  const { replicas, spreadConstraints, volumes } = needs;
  // Constraints over zones and other topology domains cannot be checked on one node source alone.
  const hasDomainRules =
    spreadConstraints.spreads.length > 0 ||
    spreadConstraints.selfAntiAffinityKeys.some((key) => key !== NODE_LABEL.hostname) ||
    volumes.some(({ bindsBeforeScheduling }) => bindsBeforeScheduling);

  // Most workloads fit entirely on the first node source that accepts one pod, so the later ones need not be tried.
  let mayStopEarly = !hasDomainRules;
  const attemptsByNodeSource: SchedulingAttempt[][] = [];
  for (const nodeSource of inSchedulingOrder(needs, nodeSources)) {
    const attempts = schedulingAttemptsOn(nodeSource, needs, false);
    attemptsByNodeSource.push(attempts);
    const best = bestAttempt(attempts);
    if (!mayStopEarly || !certainlyFits(best)) continue;
    if (countPodsThatFit(best, needs).least >= replicas) return fitsVerdict([best]);
    mayStopEarly = false;
  }
  const best = attemptsByNodeSource.map(bestAttempt);
  if (!best.some(mayFit)) return pendingVerdict(unschedulableReasonsOf(best));

  const { unschedulableReasons, unknowns } = hasDomainRules
    ? checkTopologyConstraints(needs, attemptsByNodeSource.flat())
    : { unschedulableReasons: [], unknowns: [] };
  return unschedulableReasons.length
    ? pendingVerdict(unschedulableReasons)
    : distributeReplicas(needs, attemptsByNodeSource, unknowns);
}

/** A PreferNoSchedule taint does not block a pod, but makes its node source the last resort. */
function inSchedulingOrder(
  { tolerations }: PodNeeds,
  nodeSources: readonly NodeSourceWithDaemonSets[],
): NodeSourceWithDaemonSets[] {
  const lastResortRank = ({ taints }: NodeSource): number =>
    Number(
      taints.some(
        (taint) => taint.effect === "PreferNoSchedule" && !tolerations.some((each) => tolerates(each, taint)),
      ),
    );
  return nodeSources.toSorted((a, b) => Number(!a.size) - Number(!b.size) || lastResortRank(a) - lastResortRank(b));
}

/**
 * Checks whether the node sources that accept one pod have room for all replicas together. `unknowns` apply to every
 * node source.
 */
function distributeReplicas(
  needs: PodNeeds,
  attemptsByNodeSource: readonly SchedulingAttempt[][],
  unknowns: readonly string[],
): Verdict {
  const { replicas } = needs;
  const bestAttempts = attemptsByNodeSource.map(bestAttempt);
  const countsOtherNodes = bestAttempts.some((each) => each.isSelected && !(mayFit(each) && each.nodeSource.size));
  const podCounts = attemptsByNodeSource.flatMap((attempts): (PodCount & { attempt: SchedulingAttempt })[] => {
    const attempt = bestAttempt(attempts);
    if (!mayFit(attempt)) return [];
    const count = countPodsThatFit(attempt, needs, countsOtherNodes);
    const otherAttempts = attempts.filter((other) => other !== attempt && mayFit(other));
    return [
      {
        attempt,
        ...count,
        most: Math.max(count.most, ...otherAttempts.map((other) => countPodsThatFit(other, needs).most)),
      },
    ];
  });

  const most = podCounts.reduce((sum, podCount) => sum + podCount.most, 0);
  if (most < replicas) {
    return pendingVerdict([
      { why: `there is room for ${most ? `only ${most}` : "none"} of its ${replicas} pods` },
      ...podCounts.map(({ attempt, explainLimit }) => ({ nodeSource: nodeSourceNameOf(attempt), ...explainLimit() })),
      ...unschedulableReasonsOf(bestAttempts.filter((each) => !mayFit(each))),
    ]);
  }

  const certainCounts = podCounts.filter(({ attempt }) => certainlyFits(attempt));
  const usedAttempts: SchedulingAttempt[] = [];
  let least = 0;
  for (const podCount of certainCounts) {
    if (podCount.least && least < replicas) usedAttempts.push(podCount.attempt);
    least += podCount.least;
  }
  const reasons: VerdictReason[] = unknowns.map((why) => ({ why }));
  if (least >= replicas) return reasons.length ? unknownVerdict(reasons) : fitsVerdict(usedAttempts);
  if (certainCounts.length) reasons.push({ why: `room is certain for only ${least} of its ${replicas} pods` });
  return unknownVerdict([
    ...reasons,
    ...certainCounts.map(({ attempt, explainLimit }) => ({
      nodeSource: nodeSourceNameOf(attempt),
      why: explainLimit().why,
    })),
    ...unknownsOf(bestAttempts.filter(mayFit)),
  ]);
}
