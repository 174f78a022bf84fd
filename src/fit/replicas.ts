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
  explainLimit(): UnschedulableReason;
}

/** How many of a workload's pods one node is certain to hold, and how many it may hold. */
interface PodsPerNode {
  least(type: InstanceType, otherRequests?: ResourceAmounts): number;
  /** The total for `nodes` nodes that also hold the given requests of other pods. */
  most(type: InstanceType, otherRequests?: ResourceAmounts, nodes?: number): number;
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
  const { size, resourceTable, loads, labels, typeKeys } = nodeSource;
  const isOnePerNode = spreadConstraints.selfAntiAffinityKeys.some((key) => labels.has(key) || typeKeys.has(key));
  const skews = spreadConstraints.spreads
    .filter(({ key, countsItself }) => key === NODE_LABEL.hostname && countsItself)
    .filter(({ minDomains }) => !size || countsOtherNodes || minDomains > size.now)
    .map(({ maxSkew }) => maxSkew);
  const knownRequests = Object.entries(requests).filter(([resource]) => isResourceAmountKnown(resource, nodeSource));
  const most: PodsPerNode["most"] = (type, otherRequests = {}, nodeCount = 1) => {
    const overhead = loads.find((load) => hasType(load.types, type))?.overhead ?? {};
    const counts = knownRequests.map(
      ([name, amount]) =>
        (nodeCount * (resourceTable.allocatable(type, name) - (overhead[name] ?? 0)) -
          (otherRequests[name] ?? 0) +
          ROUNDING_TOLERANCE) /
        amount,
    );
    return Math.max(0, Math.floor(Math.min(isOnePerNode ? nodeCount : Infinity, ...counts)));
  };
  return {
    most,
    least: (type, otherRequests) => Math.min(most(type, otherRequests), ...skews),
    why: isOnePerNode ? ", by the pod's anti-affinity" : "",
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
  const usableNodes = nodesInAcceptedZones(attempt, now);
  const nodesText = now === max ? formatCount(now, "node") : `${now} to ${max} nodes`;
  const zonesText = usableNodes < now ? `, of which ${usableNodes} surely in the pod's zones` : "";
  const setting = kind === "NodePool" ? "replicas" : "size";
  const minPodsBeside = (pods: readonly AddonPod[]): number =>
    Math.min(...types.map((type) => perNode.least(type, requestsOf(pods))));
  // The scheduler spreads the add-ons' pods over the nodes.
  const podsOnAddonNodes = Array.from({ length: Math.min(usableNodes, addonPods.length) }, (_, node) =>
    minPodsBeside(addonPods.filter((_, index) => index % now === node)),
  );
  const certainAddonPods = addonPods.filter(({ isCertain }) => isCertain);
  const maxPodsInTotal =
    most < Infinity ? Math.max(...types.map((type) => perNode.most(type, requestsOf(certainAddonPods), max))) : most;
  const addons = [...new Set(addonPods.map(({ addon }) => addon))];
  const addonsText =
    addons.length && !perNode.why
      ? `, less what ${formatList(addons, "and")} ${addons.length > 1 ? "take" : "takes"}`
      : "";
  return {
    least: types.length ? sum(podsOnAddonNodes) + (usableNodes - podsOnAddonNodes.length) * minPodsBeside([]) : 0,
    most: max && Math.min(max * most, maxPodsInTotal),
    explainLimit: () => ({
      why: `it has ${nodesText}${zonesText}${most < Infinity ? `, with room for ${most} on each${perNode.why}${addonsText}` : ""}`,
      fix: `raise the ${setting} of ${kind} "${name}" to ${Math.max(1, Math.ceil((needs.replicas + Math.max(0, max * most - maxPodsInTotal || 0)) / most))}.`,
    }),
  };
}

/**
 * Returns how many of the nodes are certain to be in a zone that the pod accepts, given that they are spread evenly
 * over the node source's zones.
 */
function nodesInAcceptedZones({ nodeSource, term }: SchedulingAttempt, nodes: number): number {
  const zoneLabel = nodeSource.labels.get(NODE_LABEL.zone);
  const zoneRequirements = term.get(NODE_LABEL.zone);
  if (!zoneLabel || !zoneRequirements) return nodes;
  const allZones = zoneLabel([]);
  const acceptedZones = zoneLabel(zoneRequirements);
  if (acceptedZones.values.length === allZones.values.length) return nodes;
  const nodesPerZone = Math.floor(nodes / Math.min(allZones.most ?? Infinity, MAX_ZONES));
  return Math.min(nodes, Math.max(1, nodesPerZone * (acceptedZones.least ?? 0)));
}

/** Counts the pods that fit on a NodePool that launches nodes on demand, up to its limits. */
function countPodsWithinLimits(
  { nodeSource, types: typeSet }: SchedulingAttempt,
  { replicas, spreadConstraints }: PodNeeds,
  perNode: PodsPerNode,
): PodCount {
  const { limits, resourceTable, name, labels, beyondCatalog } = nodeSource;
  const resources = Object.keys(limits);
  const nodesWithinLimit = (type: InstanceType, resource: string, limit = limits[resource] ?? 0): number =>
    resourceTable.capacity(type, resource)
      ? (limit + ROUNDING_TOLERANCE) / resourceTable.capacity(type, resource)
      : Infinity;
  // A topology spread can leave one partly empty node in every domain but one.
  const partlyEmptyNodes = spreadConstraints.spreads
    .filter(({ key, countsItself }) => key !== NODE_LABEL.hostname && countsItself)
    .map(({ key }) => labels.get(key)?.([]))
    .reduce((sum, domains) => sum + Math.min(domains?.most ?? domains?.values.length ?? Infinity, MAX_ZONES) - 1, 0);
  const minPodsOn = (type: InstanceType): number => {
    const nodes = Math.floor(Math.min(...resources.map((resource) => nodesWithinLimit(type, resource))));
    return Math.max(nodes, (nodes - partlyEmptyNodes) * perNode.least(type));
  };

  const smallestType = smallestTypeIn(typeSet);
  if (!smallestType || !resources.length || minPodsOn(smallestType) >= replicas) {
    return {
      least: smallestType ? replicas : 0,
      most: Infinity,
      explainLimit: () => ({ why: "it has room", fix: "none." }),
    };
  }

  // Upper bound: no mix of instance types holds more pods than the densest type would with fractional nodes.
  const types = typesIn(typeSet);
  const counts = types.map((type) => [type, perNode.most(type)] as const);
  const { resource, most } = resources
    .map((resource) => {
      const step =
        types.reduce((common, type) => greatestCommonDivisor(common, resourceTable.capacity(type, resource)), 0) || 1;
      const usableLimit = Math.floor((limits[resource] ?? 0) / step) * step;
      const most = Math.floor(
        Math.max(...counts.map(([type, pods]) => nodesWithinLimit(type, resource, usableLimit) * pods)),
      );
      return { resource, most };
    })
    .reduce((tightest, bound) => (bound.most < tightest.most ? bound : tightest));
  return {
    least: Math.max(...types.map(minPodsOn)),
    most: beyondCatalog ? Infinity : most,
    explainLimit: () => ({
      why: `its limits.${resource} leaves room for at most ${most}${perNode.why}`,
      fix: `raise limits.${resource} of NodePool "${name}".`,
    }),
  };
}

function greatestCommonDivisor(a: number, b: number): number {
  return b ? greatestCommonDivisor(b, a % b) : a;
}
