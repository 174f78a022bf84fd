import { quantityValue } from "../../../src/eks/kubernetes/quantity";
import type { Resources } from "../../../src/eks/node-resources";
import type { Pod } from "../control/objects";

/** Tenths of a core do not add up exactly in floating point. */
const ROUNDING = 1e-6;

export function amounts(quantities: Record<string, string | number> = {}): Resources {
  return Object.fromEntries(Object.entries(quantities).map(([name, amount]) => [name, quantityValue(amount) ?? 0]));
}

function combine(all: Resources[], join: (a: number, b: number) => number): Resources {
  const total: Resources = {};
  for (const each of all)
    for (const [name, amount] of Object.entries(each)) total[name] = join(total[name] ?? 0, amount);
  return total;
}

export function sum(all: Resources[]): Resources {
  return combine(all, (a, b) => a + b);
}

export function fitsIn(needed: Resources, room: Resources): boolean {
  return Object.entries(needed).every(([name, amount]) => amount <= (room[name] ?? 0) + ROUNDING);
}

/** Whether `used` is within a pool's limits. Unlike a node's capacity, a resource that is not listed is unlimited. */
export function withinLimits(used: Resources, limits: Resources): boolean {
  return Object.entries(limits).every(([name, limit]) => (used[name] ?? 0) <= limit + ROUNDING);
}

/** Returns the resources that the scheduler reserves for a pod, including one of the node's pod slots. */
export function podRequests(spec: Pod["spec"]): Resources {
  // A missing request defaults to the limit. The API server writes that default into pods, but not into templates.
  const of = ({ resources }: Pod["spec"]["containers"][number]): Resources =>
    amounts({ ...resources?.limits, ...resources?.requests });
  const sidecars: Resources[] = [];
  const peaks: Resources[] = [];
  for (const container of spec.initContainers ?? []) {
    if (container.restartPolicy === "Always") sidecars.push(of(container));
    else peaks.push(sum([of(container), ...sidecars]));
  }
  const most = combine([...peaks, sum([...spec.containers.map(of), ...sidecars])], Math.max);
  return sum([{ ...most, ...amounts(spec.resources?.requests) }, amounts(spec.overhead), { pods: 1 }]);
}
