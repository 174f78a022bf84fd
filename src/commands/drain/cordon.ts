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

export async function cordon(kube: Kubernetes, nodes: readonly Node[], cordonOwner: CordonOwner): Promise<void> {
  const patch = { metadata: { annotations: { [CORDONED_BY_ANNOTATION]: cordonOwner } }, spec: { unschedulable: true } };
  for (const node of nodes.filter(({ spec }) => !spec?.unschedulable)) await patchNode(kube, node, patch);
}

/** Returns the nodes that were not excluded before. */
export async function excludeFromLoadBalancers(kube: Kubernetes, nodes: readonly Node[]): Promise<Node[]> {
  const registeredNodes = nodes.filter(({ metadata }) => metadata.labels?.[EXCLUDE_FROM_LB_LABEL] === undefined);
  for (const node of registeredNodes)
    await patchNode(kube, node, { metadata: { labels: { [EXCLUDE_FROM_LB_LABEL]: OUR_LABEL_VALUE } } });
  return registeredNodes;
}

/**
 * Uncordons the nodes that ekstack cordoned, or only those that `cordonOwner` did, and removes ekstack's load
 * balancer exclusion label. Returns the uncordoned nodes.
 */
export async function uncordon(kube: Kubernetes, nodes: readonly Node[], cordonOwner?: CordonOwner): Promise<Node[]> {
  const nodesToUncordon = nodes.filter(({ metadata }) => {
    const cordonedBy = metadata.annotations?.[CORDONED_BY_ANNOTATION];
    return cordonedBy !== undefined && cordonedBy === (cordonOwner ?? cordonedBy);
  });
  const patch = { metadata: { annotations: { [CORDONED_BY_ANNOTATION]: null } }, spec: { unschedulable: null } };
  for (const node of nodesToUncordon) await patchNode(kube, node, patch);
  for (const node of nodes) {
    const { labels, annotations } = node.metadata;
    if (
      labels?.[EXCLUDE_FROM_LB_LABEL] !== OUR_LABEL_VALUE ||
      (annotations?.[CORDONED_BY_ANNOTATION] && !nodesToUncordon.includes(node))
    )
      continue;
    await patchNode(kube, node, { metadata: { labels: { [EXCLUDE_FROM_LB_LABEL]: null } } });
  }
  return nodesToUncordon;
}

async function patchNode(kube: Kubernetes, node: Node, patch: object): Promise<void> {
  await kube.patch(objectPathIn(NODES, node), patch).catch(ignoreNotFound);
}
