import { ignoreNotFound } from "../../clients/errors";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { type Node, NODES, objectPathIn } from "../../clients/kubernetes/objects";

/**
 * This annotation marks a cordon as ekstack's, and names the kind of drain that set it. Other cordons are never lifted.
 */
const CORDONED_BY_ANNOTATION = "ekstack/cordoned-by";

/**
 * Load balancers with instance targets deregister a node that has this label. Its value shows whether ekstack set it.
 */
const EXCLUDE_FROM_LB_LABEL = "node.kubernetes.io/exclude-from-external-load-balancers";
const OUR_LABEL_VALUE = "ekstack";

export type CordonOwner = "deploy" | "command" | "migrate";

export async function cordon(kube: Kubernetes, nodes: readonly Node[], by: CordonOwner): Promise<void> {
  const change = { metadata: { annotations: { [CORDONED_BY_ANNOTATION]: by } }, spec: { unschedulable: true } };
  for (const node of nodes.filter(({ spec }) => !spec?.unschedulable)) await patchNode(kube, node, change);
}

/** Returns the nodes that were not excluded before. */
export async function excludeFromLoadBalancers(kube: Kubernetes, nodes: readonly Node[]): Promise<Node[]> {
  const serving = nodes.filter(({ metadata }) => metadata.labels?.[EXCLUDE_FROM_LB_LABEL] === undefined);
  for (const node of serving)
    await patchNode(kube, node, { metadata: { labels: { [EXCLUDE_FROM_LB_LABEL]: OUR_LABEL_VALUE } } });
  return serving;
}

/**
 * Uncordons the nodes that ekstack cordoned, or only those that the drain kind `by` did, and removes ekstack's load
 * balancer exclusion label. Returns the uncordoned nodes.
 */
export async function uncordon(kube: Kubernetes, nodes: readonly Node[], by?: CordonOwner): Promise<Node[]> {
  const ours = nodes.filter(({ metadata }) => {
    const setter = metadata.annotations?.[CORDONED_BY_ANNOTATION];
    return setter !== undefined && setter === (by ?? setter);
  });
  const change = { metadata: { annotations: { [CORDONED_BY_ANNOTATION]: null } }, spec: { unschedulable: null } };
  for (const node of ours) await patchNode(kube, node, change);
  for (const node of nodes) {
    const { labels, annotations } = node.metadata;
    if (
      labels?.[EXCLUDE_FROM_LB_LABEL] !== OUR_LABEL_VALUE ||
      (annotations?.[CORDONED_BY_ANNOTATION] && !ours.includes(node))
    )
      continue;
    await patchNode(kube, node, { metadata: { labels: { [EXCLUDE_FROM_LB_LABEL]: null } } });
  }
  return ours;
}

async function patchNode(kube: Kubernetes, node: Node, change: object): Promise<void> {
  await kube.patch(objectPathIn(NODES, node), change).catch(ignoreNotFound);
}
