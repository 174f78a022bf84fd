import { chunk } from "es-toolkit/array/chunk";
import { memoize } from "es-toolkit/function/memoize";
import { INSTANCE_TYPE_LABELS } from "../eks/auto-mode-instance-types";
import { INSTANCE_TYPES, type InstanceType } from "../eks/instance-types";
import { requirementAllows, type Requirement } from "../eks/kubernetes/requirements";
import { compareByPrice, type Prices } from "../eks/prices";

/** A set of the catalog's instance types as a bit mask: `&` is intersection, `|` is union and 0n is the empty set. */
export type InstanceTypeSet = bigint;

function deviceRank({ gpus, accelerators }: InstanceType): number {
  const devices = gpus ?? accelerators;
  return devices ? 1 + devices.count : 0;
}

export function compareBySize(a: InstanceType, b: InstanceType): number {
  return deviceRank(a) - deviceRank(b) || a.cpus - b.cpus || a.memoryMiB - b.memoryMiB;
}

const SMALLEST_FIRST = INSTANCE_TYPES.toSorted(compareBySize);

export const ALL_TYPES: InstanceTypeSet = (1n << BigInt(SMALLEST_FIRST.length)) - 1n;

/** Groups the catalog's instance types by the result of `valueOf`. */
export function groupTypesBy<V>(valueOf: (type: InstanceType) => V): Map<V, InstanceTypeSet> {
  const positions = new Map<V, number[]>();
  for (const [position, type] of SMALLEST_FIRST.entries()) {
    const value = valueOf(type);
    if (!positions.get(value)?.push(position)) positions.set(value, [position]);
  }
  return new Map([...positions].map(([value, typePositions]) => [value, typeSetOf(typePositions)]));
}

/** Builds the mask from a hex string, because every operation on a bigint this wide copies it. */
function typeSetOf(positions: readonly number[]): InstanceTypeSet {
  const bytes = Buffer.alloc(Math.ceil(SMALLEST_FIRST.length / 8));
  for (const position of positions) (bytes[position >> 3] as number) |= 1 << (position & 7);
  return BigInt(`0x${bytes.reverse().toString("hex")}`);
}

export function typesWhere(test: (type: InstanceType) => boolean): InstanceTypeSet {
  return groupTypesBy(test).get(true) ?? 0n;
}

/** Lists the instance types in the set, smallest first. */
export function typesIn(set: InstanceTypeSet): InstanceType[] {
  const bits = set.toString(2);
  return SMALLEST_FIRST.filter((_, index) => bits[bits.length - 1 - index] === "1");
}

export function smallestTypeIn(set: InstanceTypeSet): InstanceType | undefined {
  return set ? SMALLEST_FIRST[(set & -set).toString(2).length - 1] : undefined;
}

/** Groups the instance types by their value of a label. Types without the label are under undefined. */
export const typesByLabel = memoize((key: string) => {
  const valueOf = INSTANCE_TYPE_LABELS.get(key);
  return groupTypesBy((type) => valueOf?.(type)?.toString());
});

/** The types whose own label meets the requirement. */
export const typesMeeting = memoize(
  (requirement: Requirement): InstanceTypeSet => {
    let set = 0n;
    for (const [value, types] of typesByLabel(requirement.key)) if (requirementAllows(requirement, value)) set |= types;
    return set;
  },
  { getCacheKey: ({ key, operator, values = [] }) => [key, operator, ...values].join("\n") },
);

/** The values of a label among these types, those of the smallest types first. */
export function labelValues(key: string, set: InstanceTypeSet): string[] {
  return [...typesByLabel(key)].flatMap(([value, types]) => (value !== undefined && types & set ? [value] : []));
}

const BIT_POSITIONS = new Map(SMALLEST_FIRST.map((type, index) => [type, index]));

export function hasType(set: InstanceTypeSet, type: InstanceType): boolean {
  return ((set >> BigInt(BIT_POSITIONS.get(type) ?? SMALLEST_FIRST.length)) & 1n) === 1n;
}

/** Returns a function that picks the cheapest instance type of a set, which is the one that Auto Mode would launch. */
export const cheapestTypePicker = memoize((prices: Prices) => {
  const typesByPrice = INSTANCE_TYPES.toSorted(compareByPrice(prices)).map((type) => ({
    type,
    bit: 1n << BigInt(BIT_POSITIONS.get(type) ?? 0),
  }));
  // One mask for each run of 32 types lets the search skip a whole run at once.
  const runs = chunk(typesByPrice, 32).map((run) => ({ run, all: run.reduce((set, { bit }) => set | bit, 0n) }));
  return (set: InstanceTypeSet): InstanceType | undefined =>
    runs.find(({ all }) => set & all)?.run.find(({ bit }) => set & bit)?.type;
});
