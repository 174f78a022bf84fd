import { memoize } from "es-toolkit/function/memoize";
import type { InstanceType } from "../eks/instance-types";
import { nodeResources, type NodeShape, type Resources } from "../eks/node-resources";
import { HOST_PORT } from "./requests";
import { ALL_TYPES, smallestIn, typesBy, type TypeSet } from "./type-set";

/** Tenths of a core do not add up exactly in floating point. */
export const ROUNDING = 1e-6;

export interface Shape extends NodeShape {
  /** Huge pages are subtracted from the allocatable memory. */
  hugepages?: Resources;
}

/** The capacity and allocatable resources of each instance type, for a given disk size and pod limit. */
export interface Room {
  capacity(type: InstanceType, resource: string): number;
  allocatable(type: InstanceType, resource: string): number;
  /** The types whose allocatable amount is at least this. */
  atLeast(resource: string, amount: number): TypeSet;
  /** The instance type in `among` that has the most of the resource. */
  roomiest(resource: string, among: TypeSet): InstanceType | undefined;
}

export const roomOf = memoize(
  (shape: Shape): Room => {
    const { hugepages = {} } = shape;
    const pinned = Object.values(hugepages).reduce((sum, bytes) => sum + bytes, 0);
    const resourcesOf = memoize((type: InstanceType) => nodeResources(type, shape));
    const allocatable: Room["allocatable"] = (type, resource) => {
      if (resource.startsWith(HOST_PORT)) return 1;
      const amount = hugepages[resource] ?? resourcesOf(type).allocatable[resource] ?? 0;
      return resource === "memory" ? Math.max(0, amount - pinned) : amount;
    };
    /** Lists each distinct amount of the resource, largest first, with the types that have at least that much. */
    const levelsOf = memoize((resource: string) => {
      let types = 0n;
      return [...typesBy((type) => allocatable(type, resource))]
        .sort(([a], [b]) => b - a)
        .map(([amount, set]) => ({ amount, types: (types |= set) }));
    });
    return {
      capacity: (type, resource) => (resource === "nodes" ? 1 : (resourcesOf(type).capacity[resource] ?? 0)),
      allocatable,
      atLeast(resource, amount) {
        if (resource.startsWith(HOST_PORT)) return amount > 1 ? 0n : ALL_TYPES;
        return levelsOf(resource).findLast((level) => level.amount >= amount - ROUNDING)?.types ?? 0n;
      },
      roomiest: (resource, among) =>
        smallestIn(among & (levelsOf(resource).find(({ types }) => types & among)?.types ?? 0n)),
    };
  },
  { getCacheKey: (shape) => JSON.stringify(shape) },
);

/** A set of instance types that run the same DaemonSets, and the resources that those take from each node. */
export interface Load {
  types: TypeSet;
  taken: Resources;
  daemons: number;
}

/** Returns the instance types that have this much of one resource free after their DaemonSets. */
export function typesWithRoom(room: Room, loads: readonly Load[], resource: string, amount: number): TypeSet {
  let set = 0n;
  for (const { types, taken } of loads) set |= types & room.atLeast(resource, amount + (taken[resource] ?? 0));
  return set;
}
