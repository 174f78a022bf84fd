import { LABEL } from "../eks/kubernetes/labels";
import { tolerates } from "../eks/kubernetes/requirements";
import { type Attempt, attemptsAt, bestOf, isCertain, isOpen } from "./attempt";
import type { LoadedPlace } from "./daemons";
import { domainProblems } from "./domains";
import type { Needs } from "./needs";
import type { Place } from "./place";
import { type PodCount, podCountAt } from "./replicas";
import { doubtsOf, fits, pending, placeNameOf, type Reason, stopsOf, unknown, type Verdict } from "./verdict";

/** Reports where the pods of a workload other than a DaemonSet would run. */
export function fitPods(needs: Needs, places: readonly LoadedPlace[]): Verdict {
  const { replicas, apart, volumes } = needs;
  // Constraints over zones and other topology domains cannot be checked on one node source alone.
  const hasDomainRules =
    apart.spreads.length > 0 ||
    apart.alone.some((key) => key !== LABEL.hostname) ||
    volumes.some(({ bindsEarly }) => bindsEarly);

  // Most workloads fit entirely on the first node source that accepts one pod, so the later ones need not be tried.
  let mayStopEarly = !hasDomainRules;
  const byPlace: Attempt[][] = [];
  for (const place of inOrderFor(needs, places)) {
    const attempts = attemptsAt(place, needs, false);
    byPlace.push(attempts);
    const best = bestOf(attempts);
    if (!mayStopEarly || !isCertain(best)) continue;
    if (podCountAt(best, needs).least >= replicas) return fits([best]);
    mayStopEarly = false;
  }
  const best = byPlace.map(bestOf);
  if (!best.some(isOpen)) return pending(stopsOf(best));

  const { stops, doubts } = hasDomainRules ? domainProblems(needs, byPlace.flat()) : { stops: [], doubts: [] };
  return stops.length ? pending(stops) : shareOut(needs, byPlace, doubts);
}

/** A PreferNoSchedule taint does not block a pod, but makes its node source the last resort. */
function inOrderFor({ tolerations }: Needs, places: readonly LoadedPlace[]): LoadedPlace[] {
  const isShunned = ({ taints }: Place): number =>
    Number(
      taints.some(
        (taint) => taint.effect === "PreferNoSchedule" && !tolerations.some((each) => tolerates(each, taint)),
      ),
    );
  return places.toSorted((a, b) => Number(!a.size) - Number(!b.size) || isShunned(a) - isShunned(b));
}

/**
 * Checks whether the node sources that accept one pod have room for all replicas together. `unknowns` apply to every
 * node source.
 */
function shareOut(needs: Needs, byPlace: readonly Attempt[][], doubts: readonly string[]): Verdict {
  const { replicas } = needs;
  const best = byPlace.map(bestOf);
  const countsOtherNodes = best.some((each) => each.isSelected && !(isOpen(each) && each.place.size));
  const shares = byPlace.flatMap((attempts): (PodCount & { attempt: Attempt })[] => {
    const attempt = bestOf(attempts);
    if (!isOpen(attempt)) return [];
    const count = podCountAt(attempt, needs, countsOtherNodes);
    const others = attempts.filter((other) => other !== attempt && isOpen(other));
    return [{ attempt, ...count, most: Math.max(count.most, ...others.map((other) => podCountAt(other, needs).most)) }];
  });

  const most = shares.reduce((sum, share) => sum + share.most, 0);
  if (most < replicas) {
    return pending([
      { why: `there is room for ${most ? `only ${most}` : "none"} of its ${replicas} pods` },
      ...shares.map(({ attempt, bound }) => ({ place: placeNameOf(attempt), ...bound() })),
      ...stopsOf(best.filter((each) => !isOpen(each))),
    ]);
  }

  const certain = shares.filter(({ attempt }) => isCertain(attempt));
  const used: Attempt[] = [];
  let least = 0;
  for (const share of certain) {
    if (share.least && least < replicas) used.push(share.attempt);
    least += share.least;
  }
  const reasons: Reason[] = doubts.map((why) => ({ why }));
  if (least >= replicas) return reasons.length ? unknown(reasons) : fits(used);
  if (certain.length) reasons.push({ why: `room is certain for only ${least} of its ${replicas} pods` });
  return unknown([
    ...reasons,
    ...certain.map(({ attempt, bound }) => ({ place: placeNameOf(attempt), why: bound().why })),
    ...doubtsOf(best.filter(isOpen)),
  ]);
}
