import { counted } from "../diagnostics/english";
import { LABEL } from "../eks/kubernetes/labels";
import { type Attempt, isOpen } from "./attempt";
import type { Needs } from "./needs";
import type { Stop } from "./place";
import { podCountAt } from "./replicas";
import { labelValues } from "./type-set";

/** The values of one topology label on some nodes. `least` different values are certain, and `most` are possible. */
interface Domains {
  values: Set<string | undefined>;
  least: number;
  most: number;
}

/** Returns the domains of `key` in these attempts. With `isNarrowed`, only values that the pod accepts count. */
function domainsOf(key: string, attempts: readonly Attempt[], isNarrowed = true): Domains {
  const domains: Domains = { values: new Set(), least: 0, most: 0 };
  const certain = new Set<string | undefined>();
  let mostAtOnePlace = 0;
  let valuesAddUp = false;
  for (const { place, term, types, doubts } of attempts) {
    const label = place.labels.get(key);
    const ofType = place.typeKeys.has(key) ? labelValues(key, types || place.types) : [undefined];
    const choice = label?.((isNarrowed && term.get(key)) || []) ?? { values: ofType };
    const { values, least = values.length, most = values.length } = choice;
    for (const value of values) domains.values.add(value);
    mostAtOnePlace = Math.max(mostAtOnePlace, most);
    // If only the number of zones is known, all node sources share the same zones. Otherwise their values add up.
    if (most >= values.length) valuesAddUp = true;
    if (doubts.length) continue;
    // A node group spreads its nodes over its zones, but not over the values of any other label.
    const reached = place.size ? Math.min(least, key === LABEL.zone ? place.size.now : 1) : least;
    domains.least = Math.max(domains.least, reached);
    if (reached === values.length) for (const value of values) certain.add(value);
  }
  domains.least = Math.max(domains.least, certain.size);
  const isUnbounded = mostAtOnePlace === Infinity || domains.values.has(undefined);
  const mayUseSomeZones = attempts.some(({ place, term }) => key === LABEL.zone && (term.has(key) || place.size));
  domains.most = isUnbounded ? Infinity : valuesAddUp || mayUseSomeZones ? domains.values.size : mostAtOnePlace;
  return domains;
}

/**
 * Checks the constraints that concern all replicas together: anti-affinity and topology spread over zones and other
 * labels, and volumes that are bound before the pod is scheduled.
 */
export function domainProblems(needs: Needs, all: readonly Attempt[]): { stops: Stop[]; doubts: string[] } {
  const { apart, replicas, volumes } = needs;
  const open = all.filter(isOpen);
  const [stops, doubts] = [[] as Stop[], [] as string[]];
  const reach = (key: string, { least, most }: Domains): string =>
    `it can reach ${least < most ? "for certain " : ""}only ${counted(Math.min(least, most), "value")} of ${key}`;

  for (const key of apart.alone.filter((each) => each !== LABEL.hostname)) {
    const domains = domainsOf(key, open);
    const why = `its anti-affinity allows one pod for each ${key}, it has ${replicas}, and`;
    if (domains.values.has(undefined)) doubts.push(`its anti-affinity is over ${key}, which some nodes do not have`);
    else if (replicas > domains.most) {
      const fix = `run at most ${domains.most}, or make the anti-affinity preferred.`;
      stops.push({ why: `${why} ${reach(key, { ...domains, least: domains.most })}`, fix });
    } else if (replicas > domains.least) doubts.push(`${why} ${reach(key, domains)}`);
  }

  for (const spread of apart.spreads.filter(({ key, countsItself }) => key !== LABEL.hostname && countsItself)) {
    const { key, maxSkew, minDomains, countsTainted, countsUnselected } = spread;
    const domains = domainsOf(key, open);
    if (replicas <= maxSkew * domains.least) continue;
    const counts = all.filter((each) => (each.isSelected || countsUnselected) && (each.isTolerated || countsTainted));
    const seen = domainsOf(key, counts, !countsUnselected);
    const stranded = [...seen.values].find((value) => value !== undefined && !domains.values.has(value));
    if (minDomains > Math.max(seen.most, domains.most) && replicas > maxSkew * domains.most) {
      const why = `its topology spread has minDomains ${minDomains}, and ${reach(key, { ...domains, least: domains.most })}`;
      stops.push({ why, fix: `lower minDomains to ${domains.most}.` });
    } else if (minDomains > domains.least) {
      doubts.push(`its topology spread has minDomains ${minDomains}, and ${reach(key, domains)}`);
    } else if (stranded) {
      doubts.push(`its topology spread also counts nodes with ${key}=${stranded}, on which it cannot run`);
    } else if (isUneven(key, open, needs, domains)) {
      doubts.push(`its topology spread needs room in each ${key}, and nodes are not added to suit it`);
    }
  }

  const early = volumes.find(({ bindsEarly }) => bindsEarly);
  if (early && domainsOf(LABEL.zone, open).values.size < domainsOf(LABEL.zone, all, false).values.size) {
    doubts.push(`${early.title} has its zone before the pod has a node, and the pod cannot run in every zone`);
  }
  return { stops, doubts };
}

/**
 * Whether some topology domain may not have room for its share of the pods. That cannot happen if the NodePools can
 * launch nodes in every domain.
 */
function isUneven(key: string, open: readonly Attempt[], needs: Needs, { values, least }: Domains): boolean {
  const pools = open.filter(({ place }) => !place.size);
  if (domainsOf(key, pools).values.size === values.size) return false;
  return open.some((attempt) => {
    const nodes = attempt.place.size?.now;
    if (!nodes) return false;
    const fewest = Math.max(1, Math.floor(nodes / domainsOf(key, [attempt]).most));
    return (podCountAt(attempt, needs).least / nodes) * fewest < Math.ceil(needs.replicas / least);
  });
}
