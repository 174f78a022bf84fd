import { ignoreNotFound } from "../../clients/errors";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import {
  workloadRefOf,
  namespacedName,
  type Node,
  NODES,
  objectPathIn,
  type Pod,
} from "../../clients/kubernetes/objects";
import { isBarePod, needsEviction } from "../drain/evictions";

/**
 * An annotation on each old node that lists the workloads which phase 3 found on it. From it, a later run knows which
 * workloads to wait for, or to move back.
 */
const MOVED_WORKLOADS_ANNOTATION = "ekstack/moved-workloads";

/** Returns an id such as `Deployment/shop/web`, which is the same for a pod and its replacement. */
export function workloadId(pod: Pod): string {
  const { kind, namespace, name } = workloadRefOf(pod);
  return `${kind}/${namespace}/${name}`;
}

export function hasMovedWorkloadsAnnotation({ metadata }: Node): boolean {
  return metadata.annotations?.[MOVED_WORKLOADS_ANNOTATION] !== undefined;
}

export function movedWorkloadIdsOf(nodes: readonly Node[]): Set<string> {
  return new Set(
    nodes.flatMap(({ metadata }) => metadata.annotations?.[MOVED_WORKLOADS_ANNOTATION]?.match(/\S+/g) ?? []),
  );
}

export async function recordMovedWorkloads(
  kube: Kubernetes,
  nodes: readonly Node[],
  pods: readonly Pod[],
): Promise<void> {
  for (const node of nodes) {
    const evictablePods = pods.filter(
      (pod) => pod.spec.nodeName === namespacedName(node) && needsEviction(pod) && !isBarePod(pod),
    );
    await setMovedWorkloadsAnnotation(
      kube,
      node,
      [...new Set([...movedWorkloadIdsOf([node]), ...evictablePods.map(workloadId)])].join(" "),
    );
  }
}

export async function clearMovedWorkloads(kube: Kubernetes, nodes: readonly Node[]): Promise<void> {
  for (const node of nodes.filter(hasMovedWorkloadsAnnotation)) await setMovedWorkloadsAnnotation(kube, node, null);
}

async function setMovedWorkloadsAnnotation(kube: Kubernetes, node: Node, value: string | null): Promise<void> {
  await kube
    .patch(objectPathIn(NODES, node), { metadata: { annotations: { [MOVED_WORKLOADS_ANNOTATION]: value } } })
    .catch(ignoreNotFound);
}
