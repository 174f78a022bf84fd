import { ifMissing } from "../../clients/errors";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { type Node, NODES, pathOf } from "../../clients/kubernetes/objects";

/**
 * This annotation marks a cordon as ekstack's, and names the kind of drain that set it. Other cordons are never lifted.
 */
const CORDONED_BY = "ekstack/cordoned-by";

/**
 * Load balancers with instance targets deregister a node that has this label. Its value shows whether ekstack set it.
 */
const EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers";
const BY_US = "ekstack";

export type CordonOwner = "deploy" | "command" | "migrate";

export async function cordon(kube: Kubernetes, nodes: readonly Node[], by: CordonOwner): Promise<void> {
  const change = { metadata: { annotations: { [CORDONED_BY]: by } }, spec: { unschedulable: true } };
  for (const node of nodes.filter(({ spec }) => !spec?.unschedulable)) await patch(kube, node, change);
}

/** Returns the nodes that were not excluded before. */
export async function excludeFromLoadBalancers(kube: Kubernetes, nodes: readonly Node[]): Promise<Node[]> {
  const serving = nodes.filter(({ metadata }) => metadata.labels?.[EXCLUDED] === undefined);
  for (const node of serving) await patch(kube, node, { metadata: { labels: { [EXCLUDED]: BY_US } } });
  return serving;
}

/**
 * Uncordons the nodes that ekstack cordoned, or only those that the drain kind `by` did, and removes ekstack's load
 * balancer exclusion label. Returns the uncordoned nodes.
 */
export async function uncordon(kube: Kubernetes, nodes: readonly Node[], by?: CordonOwner): Promise<Node[]> {
  const ours = nodes.filter(({ metadata }) => {
    const setter = metadata.annotations?.[CORDONED_BY];
    return setter !== undefined && setter === (by ?? setter);
  });
  const change = { metadata: { annotations: { [CORDONED_BY]: null } }, spec: { unschedulable: null } };
  for (const node of ours) await patch(kube, node, change);
  for (const node of nodes) {
    const { labels, annotations } = node.metadata;
    if (labels?.[EXCLUDED] !== BY_US || (annotations?.[CORDONED_BY] && !ours.includes(node))) continue;
    await patch(kube, node, { metadata: { labels: { [EXCLUDED]: null } } });
  }
  return ours;
}

async function patch(kube: Kubernetes, node: Node, change: object): Promise<void> {
  await kube.patch(pathOf(NODES, node), change).catch(ifMissing);
}
