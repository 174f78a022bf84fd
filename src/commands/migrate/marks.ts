import { ifMissing } from "../../clients/errors";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { aboutPod, nameOf, type Node, NODES, pathOf, type Pod } from "../../clients/kubernetes/objects";
import { isBare, mustMove } from "../drain/evictions";

/**
 * An annotation on each old node that lists the workloads which phase 3 found on it. From it, a later run knows which
 * workloads to wait for, or to move back.
 */
const MOVED = "ekstack/moved-workloads";

/** Returns an id such as `Deployment/shop/web`, which is the same for a pod and its replacement. */
export function workloadId(pod: Pod): string {
  const { kind, namespace, name } = aboutPod(pod);
  return `${kind}/${namespace}/${name}`;
}

export function isMarked({ metadata }: Node): boolean {
  return metadata.annotations?.[MOVED] !== undefined;
}

export function movedFrom(nodes: readonly Node[]): Set<string> {
  return new Set(nodes.flatMap(({ metadata }) => metadata.annotations?.[MOVED]?.match(/\S+/g) ?? []));
}

export async function mark(kube: Kubernetes, nodes: readonly Node[], pods: readonly Pod[]): Promise<void> {
  for (const node of nodes) {
    const own = pods.filter((pod) => pod.spec.nodeName === nameOf(node) && mustMove(pod) && !isBare(pod));
    await annotate(kube, node, [...new Set([...movedFrom([node]), ...own.map(workloadId)])].join(" "));
  }
}

export async function unmark(kube: Kubernetes, nodes: readonly Node[]): Promise<void> {
  for (const node of nodes.filter(isMarked)) await annotate(kube, node, null);
}

async function annotate(kube: Kubernetes, node: Node, value: string | null): Promise<void> {
  await kube.patch(pathOf(NODES, node), { metadata: { annotations: { [MOVED]: value } } }).catch(ifMissing);
}
