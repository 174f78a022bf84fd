import { quantityValue } from "../../../src/eks/kubernetes/quantity";
import type { ResourceAmounts } from "../../../src/eks/node-resources";
import type { Pod } from "../control/objects";

/** Tenths of a core do not add up exactly in floating point. */
const ROUNDING_TOLERANCE = 1e-6;

export function parseQuantities(quantities: Record<string, string | number> = {}): ResourceAmounts {
  return Object.fromEntries(Object.entries(quantities).map(([name, amount]) => [name, quantityValue(amount) ?? 0]));
}

function combineResources(
  resourceLists: ResourceAmounts[],
  combine: (a: number, b: number) => number,
): ResourceAmounts {
  const total: ResourceAmounts = {};
  for (const each of resourceLists)
    for (const [name, amount] of Object.entries(each)) total[name] = combine(total[name] ?? 0, amount);
  return total;
}

export function sumResources(resourceLists: ResourceAmounts[]): ResourceAmounts {
  return combineResources(resourceLists, (a, b) => a + b);
}

export function fitsIn(requests: ResourceAmounts, allocatable: ResourceAmounts): boolean {
  return Object.entries(requests).every(([name, amount]) => amount <= (allocatable[name] ?? 0) + ROUNDING_TOLERANCE);
}

/** Whether `used` is within a pool's limits. Unlike a node's capacity, a resource that is not listed is unlimited. */
export function isWithinLimits(usage: ResourceAmounts, limits: ResourceAmounts): boolean {
  return Object.entries(limits).every(([name, limit]) => (usage[name] ?? 0) <= limit + ROUNDING_TOLERANCE);
}

/** Returns the resources that the scheduler reserves for a pod, including one of the node's pod slots. */
export function podRequests(spec: Pod["spec"]): ResourceAmounts {
  // A missing request defaults to the limit. The API server writes that default into pods, but not into templates.
  const requestsOf = ({ resources }: Pod["spec"]["containers"][number]): ResourceAmounts =>
    parseQuantities({ ...resources?.limits, ...resources?.requests });
  const sidecars: ResourceAmounts[] = [];
  const initPeaks: ResourceAmounts[] = [];
  for (const container of spec.initContainers ?? []) {
    if (container.restartPolicy === "Always") sidecars.push(requestsOf(container));
    else initPeaks.push(sumResources([requestsOf(container), ...sidecars]));
  }
  const peakRequests = combineResources(
    [...initPeaks, sumResources([...spec.containers.map(requestsOf), ...sidecars])],
    Math.max,
  );
  return sumResources([
    { ...peakRequests, ...parseQuantities(spec.resources?.requests) },
    parseQuantities(spec.overhead),
    { pods: 1 },
  ]);
}
