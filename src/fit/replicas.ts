import { sum } from "es-toolkit/math/sum";
import { counted, listText } from "../diagnostics/english";
import type { InstanceType } from "../eks/instance-types";
import { LABEL } from "../eks/kubernetes/labels";
import type { Resources } from "../eks/node-resources";
import type { Attempt } from "./attempt";
import type { AddonPod } from "./capacity";
import type { Needs } from "./needs";
import { isMeasured, type Place, type Stop } from "./place";
import { combineResources } from "./requests";
import { ROUNDING } from "./room";
import { hasType, smallestIn, typesIn } from "./type-set";

/** How many of a workload's pods a node source is certain to hold (`least`), and how many it may hold (`most`). */
export interface PodCount {
  least: number;
  most: number;
  /** Explains what limits the count. */
  bound(): Stop;
}

/** How many of a workload's pods one node is certain to hold, and how many it may hold. */
interface PerNode {
  least(type: InstanceType, beside?: Resources): number;
  /** The total for `nodes` nodes that also hold the requests in `beside`. */
  most(type: InstanceType, beside?: Resources, nodes?: number): number;
  /** What limits the count, if it is not the node's size. It is worded as the end of a clause. */
  why: string;
}

/** No AWS region has more zones than this. */
const MOST_DOMAINS = 6;

/**
 * Counts the pods that fit on the attempt's node source. `countsOtherNodes` means that the pod's topology spread also
 * counts nodes that it cannot run on, so the lowest count per node stays zero.
 */
export function podCountAt(attempt: Attempt, needs: Needs, countsOtherNodes = false): PodCount {
  const { size } = attempt.place;
  const perNode = perNodeAt(attempt, needs, countsOtherNodes);
  return size ? onFixedNodes(attempt, size, needs, perNode) : withinLimits(attempt, needs, perNode);
}

function perNodeAt({ place }: Attempt, { requests, apart }: Needs, countsOtherNodes: boolean): PerNode {
  const { size, room, loads, labels, typeKeys } = place;
  const isAlone = apart.alone.some((key) => labels.has(key) || typeKeys.has(key));
  const skews = apart.spreads
    .filter(({ key, countsItself }) => key === LABEL.hostname && countsItself)
    .filter(({ minDomains }) => !size || countsOtherNodes || minDomains > size.now)
    .map(({ maxSkew }) => maxSkew);
  const judged = Object.entries(requests).filter(([resource]) => isMeasured(resource, place));
  const most: PerNode["most"] = (type, beside = {}, nodes = 1) => {
    const taken = loads.find((load) => hasType(load.types, type))?.taken ?? {};
    const counts = judged.map(
      ([name, amount]) =>
        (nodes * (room.allocatable(type, name) - (taken[name] ?? 0)) - (beside[name] ?? 0) + ROUNDING) / amount,
    );
    return Math.max(0, Math.floor(Math.min(isAlone ? nodes : Infinity, ...counts)));
  };
  return {
    most,
    least: (type, beside) => Math.min(most(type, beside), ...skews),
    why: isAlone ? ", by the pod's anti-affinity" : "",
  };
}

const requestsOf = (pods: readonly AddonPod[]): Resources => combineResources(pods.map(({ requests }) => requests));

/** Counts the pods that fit on a node group or a static NodePool, whose nodes do not depend on what the pod needs. */
function onFixedNodes(
  attempt: Attempt,
  { now, max }: NonNullable<Place["size"]>,
  needs: Needs,
  perNode: PerNode,
): PodCount {
  const { name, kind, beyondCatalog, addonPods = [] } = attempt.place;
  const types = typesIn(attempt.types);
  const most =
    types.length && (!beyondCatalog || perNode.why) ? Math.max(...types.map((type) => perNode.most(type))) : Infinity;
  const usable = nodesInReach(attempt, now);
  const nodes = now === max ? counted(now, "node") : `${now} to ${max} nodes`;
  const where = usable < now ? `, of which ${usable} surely in the pod's zones` : "";
  const setting = kind === "NodePool" ? "replicas" : "size";
  const leastBeside = (pods: readonly AddonPod[]): number =>
    Math.min(...types.map((type) => perNode.least(type, requestsOf(pods))));
  // The scheduler spreads the add-ons' pods over the nodes.
  const shared = Array.from({ length: Math.min(usable, addonPods.length) }, (_, node) =>
    leastBeside(addonPods.filter((_, index) => index % now === node)),
  );
  const certain = addonPods.filter(({ isCertain }) => isCertain);
  const together =
    most < Infinity ? Math.max(...types.map((type) => perNode.most(type, requestsOf(certain), max))) : most;
  const addons = [...new Set(addonPods.map(({ addon }) => addon))];
  const less =
    addons.length && !perNode.why
      ? `, less what ${listText(addons, "and")} ${addons.length > 1 ? "take" : "takes"}`
      : "";
  return {
    least: types.length ? sum(shared) + (usable - shared.length) * leastBeside([]) : 0,
    most: max && Math.min(max * most, together),
    bound: () => ({
      why: `it has ${nodes}${where}${most < Infinity ? `, with room for ${most} on each${perNode.why}${less}` : ""}`,
      fix: `raise the ${setting} of ${kind} "${name}" to ${Math.max(1, Math.ceil((needs.replicas + Math.max(0, max * most - together || 0)) / most))}.`,
    }),
  };
}

/**
 * Returns how many of the nodes are certain to be in a zone that the pod accepts, given that they are spread evenly
 * over the node source's zones.
 */
function nodesInReach({ place, term }: Attempt, nodes: number): number {
  const [zones, asked] = [place.labels.get(LABEL.zone), term.get(LABEL.zone)];
  if (!zones || !asked) return nodes;
  const [all, met] = [zones([]), zones(asked)];
  if (met.values.length === all.values.length) return nodes;
  const share = Math.floor(nodes / Math.min(all.most ?? Infinity, MOST_DOMAINS));
  return Math.min(nodes, Math.max(1, share * (met.least ?? 0)));
}

/** Counts the pods that fit on a NodePool that launches nodes on demand, up to its limits. */
function withinLimits({ place, types: set }: Attempt, { replicas, apart }: Needs, perNode: PerNode): PodCount {
  const { limits, room, name, labels, beyondCatalog } = place;
  const resources = Object.keys(limits);
  const nodesOf = (type: InstanceType, resource: string, limit = limits[resource] ?? 0): number =>
    room.capacity(type, resource) ? (limit + ROUNDING) / room.capacity(type, resource) : Infinity;
  // A topology spread can leave one partly empty node in every domain but one.
  const partEmpty = apart.spreads
    .filter(({ key, countsItself }) => key !== LABEL.hostname && countsItself)
    .map(({ key }) => labels.get(key)?.([]))
    .reduce((sum, choice) => sum + Math.min(choice?.most ?? choice?.values.length ?? Infinity, MOST_DOMAINS) - 1, 0);
  const filled = (type: InstanceType): number => {
    const nodes = Math.floor(Math.min(...resources.map((resource) => nodesOf(type, resource))));
    return Math.max(nodes, (nodes - partEmpty) * perNode.least(type));
  };

  const smallest = smallestIn(set);
  if (!smallest || !resources.length || filled(smallest) >= replicas) {
    return { least: smallest ? replicas : 0, most: Infinity, bound: () => ({ why: "it has room", fix: "none." }) };
  }

  // Upper bound: no mix of instance types holds more pods than the densest type would with fractional nodes.
  const types = typesIn(set);
  const counts = types.map((type) => [type, perNode.most(type)] as const);
  const { resource, most } = resources
    .map((resource) => {
      const step = types.reduce((common, type) => greatestDivisor(common, room.capacity(type, resource)), 0) || 1;
      const usable = Math.floor((limits[resource] ?? 0) / step) * step;
      const most = Math.floor(Math.max(...counts.map(([type, pods]) => nodesOf(type, resource, usable) * pods)));
      return { resource, most };
    })
    .reduce((tightest, bound) => (bound.most < tightest.most ? bound : tightest));
  return {
    least: Math.max(...types.map(filled)),
    most: beyondCatalog ? Infinity : most,
    bound: () => ({
      why: `its limits.${resource} leaves room for at most ${most}${perNode.why}`,
      fix: `raise limits.${resource} of NodePool "${name}".`,
    }),
  };
}

function greatestDivisor(a: number, b: number): number {
  return b ? greatestDivisor(b, a % b) : a;
}
