import { memoize } from "es-toolkit/function/memoize";
import { quantityValue } from "../eks/kubernetes/quantity";
import type { ResourceAmounts } from "../eks/node-resources";
import type { Container, PodSpec } from "./pod-spec";

/** A host port is modelled as a resource with this prefix, of which each node has one. */
export const HOST_PORT_PREFIX = "host port ";

const cachedQuantityValue = memoize(quantityValue);

export function parseQuantities(quantities: Record<string, unknown> = {}): ResourceAmounts {
  const amounts: ResourceAmounts = {};
  for (const [name, quantity] of Object.entries(quantities)) amounts[name] = cachedQuantityValue(quantity) ?? 0;
  return amounts;
}

/** The sum of each resource, unless `join` combines the amounts otherwise. */
export function combineResources(
  amountLists: readonly ResourceAmounts[],
  join = (a: number, b: number): number => a + b,
): ResourceAmounts {
  const total: ResourceAmounts = {};
  for (const each of amountLists) {
    for (const [name, amount] of Object.entries(each)) if (amount) total[name] = join(total[name] ?? 0, amount);
  }
  return total;
}

/** Kubernetes uses the limit as the request when the request is missing. */
function requestsOf({ resources }: Pick<Container, "resources">): ResourceAmounts {
  return parseQuantities({ ...resources?.limits, ...resources?.requests });
}

/** Returns the resources that the scheduler reserves for the pod, including one of the node's pod slots. */
export function podRequests(spec: PodSpec): ResourceAmounts {
  const longRunningContainers = [...spec.containers];
  const initPeaks: ResourceAmounts[] = [];
  let sidecarRequests: ResourceAmounts = {};
  for (const container of spec.initContainers ?? []) {
    // Init containers run in turn, each beside the sidecars that started before it.
    const currentRequests = combineResources([sidecarRequests, requestsOf(container)]);
    initPeaks.push(currentRequests);
    if (container.restartPolicy !== "Always") continue;
    sidecarRequests = currentRequests;
    longRunningContainers.push(container);
  }
  const containerRequests = combineResources(
    [...initPeaks, combineResources(longRunningContainers.map(requestsOf))],
    Math.max,
  );
  const { limits, requests } = spec.resources ?? {};
  // A pod-level request overrides the containers' requests, and those override a pod-level limit.
  const totalRequests = { ...parseQuantities(limits), ...containerRequests, ...parseQuantities(requests) };
  for (const { hostPort, containerPort, protocol = "TCP" } of longRunningContainers.flatMap(
    ({ ports = [] }) => ports,
  )) {
    const port = hostPort || (spec.hostNetwork && containerPort);
    if (typeof port === "number") totalRequests[`${HOST_PORT_PREFIX}${port}/${protocol}`] = 1;
  }
  return combineResources([totalRequests, parseQuantities(spec.overhead), { pods: 1 }]);
}

/** Why the API server would refuse the containers' resources, if it would. */
export function whyResourcesInvalid({ containers, initContainers = [] }: PodSpec): string | undefined {
  for (const { name, resources } of [...containers, ...initContainers]) {
    const requests = parseQuantities(resources?.requests);
    const limits = parseQuantities(resources?.limits);
    for (const [resource, amount] of Object.entries({ ...limits, ...requests })) {
      const limit = limits[resource];
      const isDevice = resource.includes("/");
      const containerText = `container "${name}"`;
      if (amount < 0) return `${containerText} asks for a negative amount of ${resource}`;
      if (limit !== undefined && amount > limit) return `${containerText} requests more ${resource} than its limit`;
      if (isDevice && !Number.isInteger(amount)) return `${containerText} asks for a fraction of ${resource}`;
      if ((isDevice || resource.startsWith("hugepages-")) && limit !== amount) {
        return `${containerText} must set a limit for ${resource}, equal to its request`;
      }
    }
  }
  return undefined;
}
