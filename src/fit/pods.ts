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
  const byNodeSource: SchedulingAttempt[][] = [];
  for (const nodeSource of inSchedulingOrder(needs, nodeSources)) {
    const attempts = schedulingAttemptsOn(nodeSource, needs, false);
    byNodeSource.push(attempts);
    const best = bestAttempt(attempts);
    if (!mayStopEarly || !certainlyFits(best)) continue;
    if (countPodsThatFit(best, needs).least >= replicas) return fitsVerdict([best]);
    mayStopEarly = false;
  }
  const best = byNodeSource.map(bestAttempt);
  if (!best.some(mayFit)) return pendingVerdict(unschedulableReasonsOf(best));

  const { unschedulableReasons, unknowns } = hasDomainRules
    ? checkTopologyConstraints(needs, byNodeSource.flat())
    : { unschedulableReasons: [], unknowns: [] };
  return unschedulableReasons.length
    ? pendingVerdict(unschedulableReasons)
    : distributeReplicas(needs, byNodeSource, unknowns);
}

/** A PreferNoSchedule taint does not block a pod, but makes its node source the last resort. */
function inSchedulingOrder(
  { tolerations }: PodNeeds,
  nodeSources: readonly NodeSourceWithDaemonSets[],
): NodeSourceWithDaemonSets[] {
  const isShunned = ({ taints }: NodeSource): number =>
    Number(
      taints.some(
        (taint) => taint.effect === "PreferNoSchedule" && !tolerations.some((each) => tolerates(each, taint)),
      ),
    );
  return nodeSources.toSorted((a, b) => Number(!a.size) - Number(!b.size) || isShunned(a) - isShunned(b));
}

/**
 * Checks whether the node sources that accept one pod have room for all replicas together. `unknowns` apply to every
 * node source.
 */
function distributeReplicas(
  needs: PodNeeds,
  byNodeSource: readonly SchedulingAttempt[][],
  unknowns: readonly string[],
): Verdict {
  const { replicas } = needs;
  const best = byNodeSource.map(bestAttempt);
  const countsOtherNodes = best.some((each) => each.isSelected && !(mayFit(each) && each.nodeSource.size));
  const shares = byNodeSource.flatMap((attempts): (PodCount & { attempt: SchedulingAttempt })[] => {
    const attempt = bestAttempt(attempts);
    if (!mayFit(attempt)) return [];
    const count = countPodsThatFit(attempt, needs, countsOtherNodes);
    const others = attempts.filter((other) => other !== attempt && mayFit(other));
    return [
      { attempt, ...count, most: Math.max(count.most, ...others.map((other) => countPodsThatFit(other, needs).most)) },
    ];
  });

  const most = shares.reduce((sum, share) => sum + share.most, 0);
  if (most < replicas) {
    return pendingVerdict([
      { why: `there is room for ${most ? `only ${most}` : "none"} of its ${replicas} pods` },
      ...shares.map(({ attempt, bound }) => ({ nodeSource: nodeSourceNameOf(attempt), ...bound() })),
      ...unschedulableReasonsOf(best.filter((each) => !mayFit(each))),
    ]);
  }

  const certain = shares.filter(({ attempt }) => certainlyFits(attempt));
  const used: SchedulingAttempt[] = [];
  let least = 0;
  for (const share of certain) {
    if (share.least && least < replicas) used.push(share.attempt);
    least += share.least;
  }
  const reasons: VerdictReason[] = unknowns.map((why) => ({ why }));
  if (least >= replicas) return reasons.length ? unknownVerdict(reasons) : fitsVerdict(used);
  if (certain.length) reasons.push({ why: `room is certain for only ${least} of its ${replicas} pods` });
  return unknownVerdict([
    ...reasons,
    ...certain.map(({ attempt, bound }) => ({ nodeSource: nodeSourceNameOf(attempt), why: bound().why })),
    ...unknownsOf(best.filter(mayFit)),
  ]);
}
