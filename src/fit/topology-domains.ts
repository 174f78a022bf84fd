import { formatCount } from "../diagnostics/wording";
import { NODE_LABEL } from "../eks/kubernetes/labels";
import { type SchedulingAttempt, mayFit } from "./scheduling-attempt";
import type { PodNeeds } from "./pod-needs";
import type { UnschedulableReason } from "./node-source";
import { countPodsThatFit } from "./replicas";
import { labelValues } from "./instance-type-set";

/** The values of one topology label on some nodes. `least` different values are certain, and `most` are possible. */
interface TopologyDomains {
  values: Set<string | undefined>;
  least: number;
  most: number;
}

/** Returns the domains of `key` in these attempts. With `isNarrowed`, only values that the pod accepts count. */
function topologyDomainsOf(key: string, attempts: readonly SchedulingAttempt[], isNarrowed = true): TopologyDomains {
  const domains: TopologyDomains = { values: new Set(), least: 0, most: 0 };
  const certainValues = new Set<string | undefined>();
  let mostAtOneSource = 0;
  let valuesAddUp = false;
  for (const { nodeSource, term, types, unknowns } of attempts) {
    const label = nodeSource.labels.get(key);
    const typeLabelValues = nodeSource.typeKeys.has(key) ? labelValues(key, types || nodeSource.types) : [undefined];
    const matchingValues = label?.((isNarrowed && term.get(key)) || []) ?? { values: typeLabelValues };
    const { values, least = values.length, most = values.length } = matchingValues;
    for (const value of values) domains.values.add(value);
    mostAtOneSource = Math.max(mostAtOneSource, most);
    // If only the number of zones is known, all node sources share the same zones. Otherwise their values add up.
    if (most >= values.length) valuesAddUp = true;
    if (unknowns.length) continue;
    // A node group spreads its nodes over its zones, but not over the values of any other label.
    const reachedDomainCount = nodeSource.size
      ? Math.min(least, key === NODE_LABEL.zone ? nodeSource.size.now : 1)
      : least;
    domains.least = Math.max(domains.least, reachedDomainCount);
    if (reachedDomainCount === values.length) for (const value of values) certainValues.add(value);
  }
  domains.least = Math.max(domains.least, certainValues.size);
  const isUnbounded = mostAtOneSource === Infinity || domains.values.has(undefined);
  const mayUseSomeZones = attempts.some(
    ({ nodeSource, term }) => key === NODE_LABEL.zone && (term.has(key) || nodeSource.size),
  );
  domains.most = isUnbounded ? Infinity : valuesAddUp || mayUseSomeZones ? domains.values.size : mostAtOneSource;
  return domains;
}

/**
 * Checks the constraints that concern all replicas together: anti-affinity and topology spread over zones and other
 * labels, and volumes that are bound before the pod is scheduled.
 */
export function checkTopologyConstraints(
  needs: PodNeeds,
  allAttempts: readonly SchedulingAttempt[],
): { unschedulableReasons: UnschedulableReason[]; unknowns: string[] } {
  const { spreadConstraints, replicas, volumes } = needs;
  const viableAttempts = allAttempts.filter(mayFit);
  const unschedulableReasons = [] as UnschedulableReason[];
  const unknowns = [] as string[];
  const reachText = (key: string, { least, most }: TopologyDomains): string =>
    `it can reach ${least < most ? "for certain " : ""}only ${formatCount(Math.min(least, most), "value")} of ${key}`;

  for (const key of spreadConstraints.selfAntiAffinityKeys.filter((each) => each !== NODE_LABEL.hostname)) {
    const domains = topologyDomainsOf(key, viableAttempts);
    const why = `its anti-affinity allows one pod for each ${key}, it has ${replicas}, and`;
    if (domains.values.has(undefined)) unknowns.push(`its anti-affinity is over ${key}, which some nodes do not have`);
    else if (replicas > domains.most) {
      const fix = `run at most ${domains.most}, or make the anti-affinity preferred.`;
      unschedulableReasons.push({ why: `${why} ${reachText(key, { ...domains, least: domains.most })}`, fix });
    } else if (replicas > domains.least) unknowns.push(`${why} ${reachText(key, domains)}`);
  }

  for (const spread of spreadConstraints.spreads.filter(
    ({ key, countsItself }) => key !== NODE_LABEL.hostname && countsItself,
  )) {
    const { key, maxSkew, minDomains, countsTainted, countsUnselected } = spread;
    const domains = topologyDomainsOf(key, viableAttempts);
    if (replicas <= maxSkew * domains.least) continue;
    const countedAttempts = allAttempts.filter(
      (each) => (each.isSelected || countsUnselected) && (each.isTolerated || countsTainted),
    );
    const countedDomains = topologyDomainsOf(key, countedAttempts, !countsUnselected);
    const unreachableDomain = [...countedDomains.values].find(
      (value) => value !== undefined && !domains.values.has(value),
    );
    if (minDomains > Math.max(countedDomains.most, domains.most) && replicas > maxSkew * domains.most) {
      const why = `its topology spread has minDomains ${minDomains}, and ${reachText(key, { ...domains, least: domains.most })}`;
      unschedulableReasons.push({ why, fix: `lower minDomains to ${domains.most}.` });
    } else if (minDomains > domains.least) {
      unknowns.push(`its topology spread has minDomains ${minDomains}, and ${reachText(key, domains)}`);
    } else if (unreachableDomain) {
      unknowns.push(`its topology spread also counts nodes with ${key}=${unreachableDomain}, on which it cannot run`);
    } else if (mayLackRoomInSomeDomain(key, viableAttempts, needs, domains)) {
      unknowns.push(`its topology spread needs room in each ${key}, and nodes are not added to suit it`);
    }
  }

  const preboundVolume = volumes.find(({ bindsBeforeScheduling }) => bindsBeforeScheduling);
  if (
    preboundVolume &&
    topologyDomainsOf(NODE_LABEL.zone, viableAttempts).values.size <
      topologyDomainsOf(NODE_LABEL.zone, allAttempts, false).values.size
  ) {
    unknowns.push(
      `${preboundVolume.title} has its zone before the pod has a node, and the pod cannot run in every zone`,
    );
  }
  return { unschedulableReasons, unknowns };
}

/**
 * Whether some topology domain may not have room for its share of the pods. That cannot happen if the NodePools can
 * launch nodes in every domain.
 */
function mayLackRoomInSomeDomain(
  key: string,
  viableAttempts: readonly SchedulingAttempt[],
  needs: PodNeeds,
  { values, least }: TopologyDomains,
): boolean {
  const poolAttempts = viableAttempts.filter(({ nodeSource }) => !nodeSource.size);
  if (topologyDomainsOf(key, poolAttempts).values.size === values.size) return false;
  return viableAttempts.some((attempt) => {
    const nodeCount = attempt.nodeSource.size?.now;
    if (!nodeCount) return false;
    const minNodesPerDomain = Math.max(1, Math.floor(nodeCount / topologyDomainsOf(key, [attempt]).most));
    return (countPodsThatFit(attempt, needs).least / nodeCount) * minNodesPerDomain < Math.ceil(needs.replicas / least);
  });
}
