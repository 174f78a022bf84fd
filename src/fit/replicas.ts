import { sum } from "es-toolkit/math/sum";
import { formatCount, formatList } from "../diagnostics/wording";
import type { InstanceType } from "../eks/instance-types";
import { NODE_LABEL } from "../eks/kubernetes/labels";
import type { ResourceAmounts } from "../eks/node-resources";
import type { SchedulingAttempt } from "./scheduling-attempt";
import type { AddonPod } from "./capacity";
import type { PodNeeds } from "./pod-needs";
import { isResourceAmountKnown, type NodeSource, type UnschedulableReason } from "./node-source";
import { combineResources } from "./requests";
import { ROUNDING_TOLERANCE } from "./allocatable";
import { hasType, smallestTypeIn, typesIn } from "./instance-type-set";

/** How many of a workload's pods a node source is certain to hold (`least`), and how many it may hold (`most`). */
export interface PodCount {
  least: number;
  most: number;
  /** Explains what limits the count. */
  bound(): UnschedulableReason;
}

/** How many of a workload's pods one node is certain to hold, and how many it may hold. */
interface PodsPerNode {
  least(type: InstanceType, beside?: ResourceAmounts): number;
  /** The total for `nodes` nodes that also hold the requests in `beside`. */
  most(type: InstanceType, beside?: ResourceAmounts, nodes?: number): number;
  /** What limits the count, if it is not the node's size. It is worded as the end of a clause. */
  why: string;
}

/** No AWS region has more zones than this. */
const MAX_ZONES = 6;

/**
 * Counts the pods that fit on the attempt's node source. `countsOtherNodes` means that the pod's topology spread also
 * counts nodes that it cannot run on, so the lowest count per node stays zero.
 */
export function countPodsThatFit(attempt: SchedulingAttempt, needs: PodNeeds, countsOtherNodes = false): PodCount {
  const { size } = attempt.nodeSource;
  const perNode = podsPerNodeOf(attempt, needs, countsOtherNodes);
  return size ? countPodsOnFixedNodes(attempt, size, needs, perNode) : countPodsWithinLimits(attempt, needs, perNode);
}

function podsPerNodeOf(
  { nodeSource }: SchedulingAttempt,
  { requests, spreadConstraints }: PodNeeds,
  countsOtherNodes: boolean,
): PodsPerNode {
  const { size, room, loads, labels, typeKeys } = nodeSource;
  const isAlone = spreadConstraints.selfAntiAffinityKeys.some((key) => labels.has(key) || typeKeys.has(key));
  const skews = spreadConstraints.spreads
    .filter(({ key, countsItself }) => key === NODE_LABEL.hostname && countsItself)
    .filter(({ minDomains }) => !size || countsOtherNodes || minDomains > size.now)
    .map(({ maxSkew }) => maxSkew);
  const judged = Object.entries(requests).filter(([resource]) => isResourceAmountKnown(resource, nodeSource));
  const most: PodsPerNode["most"] = (type, beside = {}, nodes = 1) => {
    const taken = loads.find((load) => hasType(load.types, type))?.taken ?? {};
    const counts = judged.map(
      ([name, amount]) =>
        (nodes * (room.allocatable(type, name) - (taken[name] ?? 0)) - (beside[name] ?? 0) + ROUNDING_TOLERANCE) /
        amount,
    );
    return Math.max(0, Math.floor(Math.min(isAlone ? nodes : Infinity, ...counts)));
  };
  return {
    most,
    least: (type, beside) => Math.min(most(type, beside), ...skews),
    why: isAlone ? ", by the pod's anti-affinity" : "",
  };
}

const requestsOf = (pods: readonly AddonPod[]): ResourceAmounts =>
  combineResources(pods.map(({ requests }) => requests));

/** Counts the pods that fit on a node group or a static NodePool, whose nodes do not depend on what the pod needs. */
function countPodsOnFixedNodes(
  attempt: SchedulingAttempt,
  { now, max }: NonNullable<NodeSource["size"]>,
  needs: PodNeeds,
  perNode: PodsPerNode,
): PodCount {
  const { name, kind, beyondCatalog, addonPods = [] } = attempt.nodeSource;
  const types = typesIn(attempt.types);
  const most =
    types.length && (!beyondCatalog || perNode.why) ? Math.max(...types.map((type) => perNode.most(type))) : Infinity;
  const usable = nodesInAcceptedZones(attempt, now);
  const nodes = now === max ? formatCount(now, "node") : `${now} to ${max} nodes`;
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
      ? `, less what ${formatList(addons, "and")} ${addons.length > 1 ? "take" : "takes"}`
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
function nodesInAcceptedZones({ nodeSource, term }: SchedulingAttempt, nodes: number): number {
  const zones = nodeSource.labels.get(NODE_LABEL.zone);
  const asked = term.get(NODE_LABEL.zone);
  if (!zones || !asked) return nodes;
  const all = zones([]);
  const met = zones(asked);
  if (met.values.length === all.values.length) return nodes;
  const share = Math.floor(nodes / Math.min(all.most ?? Infinity, MAX_ZONES));
  return Math.min(nodes, Math.max(1, share * (met.least ?? 0)));
}

/** Counts the pods that fit on a NodePool that launches nodes on demand, up to its limits. */
function countPodsWithinLimits(
  { nodeSource, types: set }: SchedulingAttempt,
  { replicas, spreadConstraints }: PodNeeds,
  perNode: PodsPerNode,
): PodCount {
  const { limits, room, name, labels, beyondCatalog } = nodeSource;
  const resources = Object.keys(limits);
  const nodesOf = (type: InstanceType, resource: string, limit = limits[resource] ?? 0): number =>
    room.capacity(type, resource) ? (limit + ROUNDING_TOLERANCE) / room.capacity(type, resource) : Infinity;
  // A topology spread can leave one partly empty node in every domain but one.
  const partEmpty = spreadConstraints.spreads
    .filter(({ key, countsItself }) => key !== NODE_LABEL.hostname && countsItself)
    .map(({ key }) => labels.get(key)?.([]))
    .reduce((sum, choice) => sum + Math.min(choice?.most ?? choice?.values.length ?? Infinity, MAX_ZONES) - 1, 0);
  const filled = (type: InstanceType): number => {
    const nodes = Math.floor(Math.min(...resources.map((resource) => nodesOf(type, resource))));
    return Math.max(nodes, (nodes - partEmpty) * perNode.least(type));
  };

  const smallest = smallestTypeIn(set);
  if (!smallest || !resources.length || filled(smallest) >= replicas) {
    return { least: smallest ? replicas : 0, most: Infinity, bound: () => ({ why: "it has room", fix: "none." }) };
  }

  // Upper bound: no mix of instance types holds more pods than the densest type would with fractional nodes.
  const types = typesIn(set);
  const counts = types.map((type) => [type, perNode.most(type)] as const);
  const { resource, most } = resources
    .map((resource) => {
      const step = types.reduce((common, type) => greatestCommonDivisor(common, room.capacity(type, resource)), 0) || 1;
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

function greatestCommonDivisor(a: number, b: number): number {
  return b ? greatestCommonDivisor(b, a % b) : a;
}
