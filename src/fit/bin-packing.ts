// Estimates the nodes that Auto Mode would launch for a set of workloads. It packs the largest pod first, onto the
// first node that has room.
import type { InstanceType } from "../eks/instance-types";
import { NODE_LABEL } from "../eks/kubernetes/labels";
import type { Requirement } from "../eks/kubernetes/requirements";
import type { ResourceAmounts } from "../eks/node-resources";
import { type SchedulingAttempt, schedulingAttemptsOn, mayFit } from "./scheduling-attempt";
import type { Capacity } from "./capacity";
import type { NodeSourceWithDaemonSets } from "./daemon-sets";
import { nodeSourcesOf } from "./fit";
import { type PodNeeds, podNeedsOf, type NodeSelectorTerm } from "./pod-needs";
import { isResourceAmountKnown } from "./node-source";
import { SUPPORTED_TYPES, SPOT_TYPES } from "./pool-types";
import { combineResources } from "./requests";
import { ROUNDING_TOLERANCE, typesWithRoom } from "./allocatable";
import { ALL_TYPES, type InstanceTypeSet, typesMeeting } from "./instance-type-set";
import type { Workload } from "./workloads";

export interface LaunchedNode {
  pool: string;
  type: InstanceType;
  isSpot: boolean;
  /** The label keys that the node's pods select on. */
  selected: ReadonlySet<string>;
}

export interface PackingResult {
  launches: LaunchedNode[];
  /** The workloads that have a pod for which no node was found. */
  unplaced: Workload[];
}

type CheapestTypePicker = (types: InstanceTypeSet) => InstanceType | undefined;

/** A node that is being filled. Each pod narrows its instance types, and the cheapest remaining one is launched. */
interface SimulatedNode {
  nodeSource: NodeSourceWithDaemonSets;
  types: InstanceTypeSet;
  requests: ResourceAmounts;
  /** An upper bound on the free resources of any of its instance types. It rejects most pods cheaply. */
  freeResources: ResourceAmounts;
  /** Its pods' requirements on the labels that do not follow from the instance type. */
  labelRequirements: Map<string, Requirement[]>;
  selected: Set<string>;
  isSpot: boolean;
}

/** More pods than any cluster holds. */
const MAX_PODS = 200_000;

export function packWorkloads(
  workloads: readonly Workload[],
  capacity: Capacity,
  pickCheapest: CheapestTypePicker,
): PackingResult {
  const { nodeSources, storage } = nodeSourcesOf(capacity);
  const packer = new BinPacker(nodeSources, pickCheapest);
  const unplaced: Workload[] = [];
  const queue = workloads.flatMap((workload) => {
    const needs = podNeedsOf(workload, storage);
    if (typeof needs === "object" && !needs.unschedulableReasons.length && needs.replicas <= MAX_PODS)
      return { workload, needs };
    unplaced.push(workload);
    return [];
  });
  const compareRequests = (a: PodNeeds, b: PodNeeds, resource: string): number =>
    (b.requests[resource] ?? 0) - (a.requests[resource] ?? 0);
  queue.sort(({ needs: a }, { needs: b }) => compareRequests(a, b, "cpu") || compareRequests(a, b, "memory"));
  for (const { workload, needs } of queue) if (!packer.addReplicas(needs)) unplaced.push(workload);
  return { launches: packer.launches(), unplaced };
}

class BinPacker {
  private readonly nodes: SimulatedNode[] = [];
  /** What each pool's nodes count against its limits. */
  private readonly usageByPool = new Map<NodeSourceWithDaemonSets, ResourceAmounts>();

  constructor(
    private readonly nodeSources: readonly NodeSourceWithDaemonSets[],
    private readonly pickCheapest: CheapestTypePicker,
  ) {
    for (const nodeSource of nodeSources) {
      const type = this.cheapestTypeOf(nodeSource.types, nodeSource);
      const types = type ? typesMeeting({ key: NODE_LABEL.instanceType, operator: "In", values: [type.name] }) : 0n;
      for (let count = 0; types && !nodeSource.broken && count < (nodeSource.size?.now ?? 0); count++)
        this.nodes.push(this.emptyNode(nodeSource, types, new Map()));
    }
  }

  launches(): LaunchedNode[] {
    return this.nodes.flatMap(({ nodeSource, types, isSpot, selected }) => {
      const type = nodeSource.kind === "NodePool" && this.cheapestTypeOf(types, nodeSource);
      return type ? { pool: nodeSource.name, type, isSpot, selected } : [];
    });
  }

  /** Places the replicas on nodes, and returns whether every replica found one. */
  addReplicas(needs: PodNeeds): boolean {
    const attempts = new Map<NodeSourceWithDaemonSets, SchedulingAttempt[]>();
    const attemptsOf = (nodeSource: NodeSourceWithDaemonSets): SchedulingAttempt[] => {
      if (!attempts.has(nodeSource))
        attempts.set(nodeSource, schedulingAttemptsOn(nodeSource, needs, false).filter(mayFit));
      return attempts.get(nodeSource) as SchedulingAttempt[];
    };
    const { selfAntiAffinityKeys, spreads } = needs.spreadConstraints;
    const selfSpreads = spreads.filter(({ countsItself }) => countsItself);
    const maxReplicasPerNode = Math.min(
      selfAntiAffinityKeys.length ? 1 : Infinity,
      ...selfSpreads.filter(({ key }) => key === NODE_LABEL.hostname).map(({ maxSkew }) => maxSkew),
    );
    const isSpreadOverZones = [...selfAntiAffinityKeys, ...selfSpreads.map(({ key }) => key)].includes(NODE_LABEL.zone);
    const zoneCount = isSpreadOverZones
      ? Math.max(1, usableZonesOf(this.nodeSources.flatMap(attemptsOf)[0]).length)
      : 1;
    const replicasByNode = new Map<SimulatedNode, number>();
    /** For each zone, the index of the first node that has not yet rejected this workload. */
    const firstNodeIndexByZone: number[] = [];

    for (let replica = 0; replica < needs.replicas; replica++) {
      const zoneIndex = replica % zoneCount;
      const tryAddPod = (node: SimulatedNode): boolean =>
        (replicasByNode.get(node) ?? 0) < maxReplicasPerNode &&
        hasSpareResources(node, needs.requests) &&
        attemptsOf(node.nodeSource).some((attempt) =>
          this.addPod(node, attempt, needs, isSpreadOverZones ? replica : undefined),
        );
      let index = firstNodeIndexByZone[zoneIndex] ?? 0;
      while (index < this.nodes.length && !tryAddPod(this.nodes[index] as SimulatedNode)) index++;
      firstNodeIndexByZone[zoneIndex] = index;
      if (index === this.nodes.length && !this.launchNode(attemptsOf, tryAddPod)) return false;
      const node = this.nodes[index] as SimulatedNode;
      replicasByNode.set(node, (replicasByNode.get(node) ?? 0) + 1);
    }
    return true;
  }

  private launchNode(
    attemptsOf: (nodeSource: NodeSourceWithDaemonSets) => SchedulingAttempt[],
    tryAddPod: (node: SimulatedNode) => boolean,
  ): boolean {
    for (const nodeSource of this.nodeSources.filter(({ size }) => !size)) {
      for (const { term } of attemptsOf(nodeSource)) {
        const node = this.emptyNode(nodeSource, nodeSource.types, term);
        if (tryAddPod(node)) return this.nodes.push(node) > 0;
      }
    }
    return false;
  }

  /** Returns a node without pods. It is a spot node wherever spot is allowed. */
  private emptyNode(
    nodeSource: NodeSourceWithDaemonSets,
    types: InstanceTypeSet,
    term: NodeSelectorTerm,
  ): SimulatedNode {
    const capacityTypes =
      nodeSource.labels.get(NODE_LABEL.capacityType)?.(term.get(NODE_LABEL.capacityType) ?? []).values ?? [];
    const isSpot = capacityTypes.includes("spot") && (types & SPOT_TYPES) !== 0n;
    const capacityTypeRequirement = {
      key: NODE_LABEL.capacityType,
      operator: "In",
      values: isSpot ? ["spot"] : ["on-demand", "reserved"],
    };
    const labelRequirements = new Map(
      capacityTypes.length ? [[NODE_LABEL.capacityType, [capacityTypeRequirement]]] : [],
    );
    return {
      nodeSource,
      types: types & (isSpot ? SPOT_TYPES : ALL_TYPES),
      requests: {},
      freeResources: {},
      labelRequirements,
      selected: new Set(),
      isSpot,
    };
  }

  /** Adds the pod to the node if it fits. `replica` is given for pods that are spread round-robin over the zones. */
  private addPod(
    node: SimulatedNode,
    attempt: SchedulingAttempt,
    { requests: podRequests }: PodNeeds,
    replica?: number,
  ): boolean {
    const { nodeSource } = node;
    const zones = replica === undefined ? [] : usableZonesOf(attempt);
    const zoneRequirement = {
      key: NODE_LABEL.zone,
      operator: "In",
      values: [zones[(replica ?? 0) % zones.length] ?? ""],
    };
    const labelRequirements = [
      ...attempt.term,
      ...(zones.length ? [[NODE_LABEL.zone, [zoneRequirement]] as const] : []),
    ]
      .filter(([key]) => nodeSource.labels.has(key) && key !== NODE_LABEL.hostname)
      .map(
        ([key, podRequirements]) =>
          [key, distinctRequirements([...(node.labelRequirements.get(key) ?? []), ...podRequirements])] as const,
      );
    if (
      labelRequirements.some(([key, keyRequirements]) => !nodeSource.labels.get(key)?.(keyRequirements).values.length)
    )
      return false;

    const requests = combineResources([node.requests, podRequests]);
    let types = node.types & attempt.types;
    for (const [resource, amount] of Object.entries(requests))
      if (types && isResourceAmountKnown(resource, nodeSource))
        types &= typesWithRoom(nodeSource.resourceTable, nodeSource.loads, resource, amount);
    if (!types || !this.tryReserveWithinLimits(node, types)) return false;

    for (const [key, keyRequirements] of labelRequirements) node.labelRequirements.set(key, keyRequirements);
    for (const key of attempt.term.keys()) node.selected.add(key);
    for (const resource of ["cpu", "memory", "pods"]) {
      const largestType = nodeSource.resourceTable.typeWithMost(resource, types);
      node.freeResources[resource] =
        (largestType ? nodeSource.resourceTable.allocatable(largestType, resource) : 0) - (requests[resource] ?? 0);
    }
    Object.assign(node, { types, requests });
    return true;
  }

  /**
   * Whether the pool stays within its limits if the node has the cheapest of these types. If it does, the pool's usage
   * is updated to that type.
   */
  private tryReserveWithinLimits(node: SimulatedNode, types: InstanceTypeSet): boolean {
    const { nodeSource } = node;
    const resources = Object.keys(nodeSource.limits);
    if (!resources.length) return true;
    const previousType = node.requests.pods ? this.cheapestTypeOf(node.types, nodeSource) : undefined;
    const newType = this.cheapestTypeOf(types, nodeSource);
    const capacityOf = (type: InstanceType | undefined, resource: string): number =>
      type ? nodeSource.resourceTable.capacity(type, resource) : 0;
    const used = resources.map(
      (each) =>
        [
          each,
          (this.usageByPool.get(nodeSource)?.[each] ?? 0) - capacityOf(previousType, each) + capacityOf(newType, each),
        ] as const,
    );
    if (used.some(([each, amount]) => amount > (nodeSource.limits[each] ?? 0) + ROUNDING_TOLERANCE)) return false;
    this.usageByPool.set(nodeSource, Object.fromEntries(used));
    return true;
  }

  private cheapestTypeOf(types: InstanceTypeSet, { kind }: NodeSourceWithDaemonSets): InstanceType | undefined {
    return this.pickCheapest((kind === "NodePool" && types & SUPPORTED_TYPES) || types);
  }
}

function hasSpareResources({ freeResources }: SimulatedNode, requests: ResourceAmounts): boolean {
  for (const resource in freeResources)
    if ((requests[resource] ?? 0) > (freeResources[resource] ?? 0) + ROUNDING_TOLERANCE) return false;
  return true;
}

function distinctRequirements(requirements: readonly Requirement[]): Requirement[] {
  return [...new Map(requirements.map((each) => [`${each.operator} ${each.values?.join()}`, each])).values()];
}

/** Returns the zones that the pod can use, but no more of them than the cluster can have. */
function usableZonesOf(attempt: SchedulingAttempt | undefined): string[] {
  const { values = [], most } =
    attempt?.nodeSource.labels.get(NODE_LABEL.zone)?.(attempt.term.get(NODE_LABEL.zone) ?? []) ?? {};
  return values.slice(0, most).flatMap((zone) => zone ?? []);
}
