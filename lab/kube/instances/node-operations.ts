import type { NodeOperations } from "../../cluster-view";
import { ignoreStatuses, type KubeApi } from "../control/api";
import type { WatchCache } from "../control/cache";
import { isReady, isSameTaint, type Node, NODES_PATH, NOT_READY_TAINT_KEY } from "../control/objects";
import type { NodeFleet } from "../nodes/fleet";
import { NO_CNI_MESSAGE } from "../nodes/readiness";
import type { NodeRegistrar } from "./registrar";

/** Returns the operations that EKS performs on the Nodes of a managed node group. */
export function createNodeOperations(
  api: KubeApi,
  nodes: WatchCache<Node>,
  fleet: NodeFleet,
  registrar: NodeRegistrar,
): NodeOperations {
  const nameOf = (id: string): string | undefined => registrar.candidate(id)?.nodeName;

  return {
    hasNode: (id) => nameOf(id) !== undefined,

    whyNotReady(id) {
      const node = nodes.list().find(({ metadata }) => metadata.name === nameOf(id));
      if (!node || !isReady(node))
        return registrar.candidate(id)?.failureReason ?? (node ? NO_CNI_MESSAGE : "it is still booting");
      const isTainted = node.spec.taints?.some(({ key }) => key === NOT_READY_TAINT_KEY);
      return isTainted ? "it has only just become Ready" : undefined;
    },

    async setCordon(id, unschedulable) {
      if (nameOf(id))
        await api.patch(`${NODES_PATH}/${nameOf(id)}`, { spec: { unschedulable } }).catch(ignoreStatuses(404));
    },

    async drain(id) {
      const name = nameOf(id);
      return name ? fleet.drain(name) : true;
    },

    async setLabelsAndTaints(id, { labels, taints }, previous = { labels: {}, taints: [] }) {
      const path = `${NODES_PATH}/${nameOf(id)}`;
      const labelRemovals = Object.fromEntries(Object.keys(previous.labels).map((key) => [key, null]));
      const groupTaints = [...previous.taints, ...taints];
      // Controllers write taints too, so read the Node again and retry after a conflict.
      while (nameOf(id)) {
        const node = await api.get<Node>(path).catch(ignoreStatuses(404));
        if (!node) return;
        const otherTaints = (node.spec.taints ?? []).filter(
          (taint) => !groupTaints.some((each) => isSameTaint(each, taint)),
        );
        const metadata = { resourceVersion: node.metadata.resourceVersion, labels: { ...labelRemovals, ...labels } };
        if (
          await api
            .patch(path, { metadata, spec: { taints: [...otherTaints, ...taints] } })
            .catch(ignoreStatuses(404, 409))
        )
          return;
      }
    },
  };
}
