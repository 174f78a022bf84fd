import { memoize } from "es-toolkit/function/memoize";
import type { InstanceType } from "../eks/instance-types";
import { estimateNodeResources, type NodeResourceOptions, type ResourceAmounts } from "../eks/node-resources";
import { HOST_PORT_PREFIX } from "./requests";
import { ALL_TYPES, smallestTypeIn, groupTypesBy, type InstanceTypeSet } from "./instance-type-set";

/** Tenths of a core do not add up exactly in floating point. */
export const ROUNDING_TOLERANCE = 1e-6;

export interface NodeShapeWithHugePages extends NodeResourceOptions {
  /** Huge pages are subtracted from the allocatable memory. */
  hugepages?: ResourceAmounts;
}

/** The capacity and allocatable resources of each instance type, for a given disk size and pod limit. */
export interface ResourceTable {
  capacity(type: InstanceType, resource: string): number;
  allocatable(type: InstanceType, resource: string): number;
  /** The types whose allocatable amount is at least this. */
  typesWithAtLeast(resource: string, amount: number): InstanceTypeSet;
  /** The instance type in the given set that has the most of the resource. */
  typeWithMost(resource: string, candidateTypes: InstanceTypeSet): InstanceType | undefined;
}

export const resourceTableOf = memoize(
  (shape: NodeShapeWithHugePages): ResourceTable => {
    const { hugepages = {} } = shape;
    const hugePageBytes = Object.values(hugepages).reduce((sum, bytes) => sum + bytes, 0);
    const resourcesOf = memoize((type: InstanceType) => estimateNodeResources(type, shape));
    const allocatable: ResourceTable["allocatable"] = (type, resource) => {
      if (resource.startsWith(HOST_PORT_PREFIX)) return 1;
      const amount = hugepages[resource] ?? resourcesOf(type).allocatable[resource] ?? 0;
      return resource === "memory" ? Math.max(0, amount - hugePageBytes) : amount;
    };
    /** Lists each distinct amount of the resource, largest first, with the types that have at least that much. */
    const levelsOf = memoize((resource: string) => {
      let types = 0n;
      return [...groupTypesBy((type) => allocatable(type, resource))]
        .sort(([a], [b]) => b - a)
        .map(([amount, set]) => ({ amount, types: (types |= set) }));
    });
    return {
      capacity: (type, resource) => (resource === "nodes" ? 1 : (resourcesOf(type).capacity[resource] ?? 0)),
      allocatable,
      typesWithAtLeast(resource, amount) {
        if (resource.startsWith(HOST_PORT_PREFIX)) return amount > 1 ? 0n : ALL_TYPES;
        return levelsOf(resource).findLast((level) => level.amount >= amount - ROUNDING_TOLERANCE)?.types ?? 0n;
      },
      typeWithMost: (resource, candidateTypes) =>
        smallestTypeIn(candidateTypes & (levelsOf(resource).find(({ types }) => types & candidateTypes)?.types ?? 0n)),
    };
  },
  { getCacheKey: (shape) => JSON.stringify(shape) },
);

/** A set of instance types that run the same DaemonSets, and the resources that those take from each node. */
export interface DaemonSetLoad {
  types: InstanceTypeSet;
  overhead: ResourceAmounts;
  daemons: number;
}

/** Returns the instance types that have this much of one resource free after their DaemonSets. */
export function typesWithRoom(
  resourceTable: ResourceTable,
  loads: readonly DaemonSetLoad[],
  resource: string,
  amount: number,
): InstanceTypeSet {
  let matchingTypes = 0n;
  for (const { types, overhead } of loads)
    matchingTypes |= types & resourceTable.typesWithAtLeast(resource, amount + (overhead[resource] ?? 0));
  return matchingTypes;
}
