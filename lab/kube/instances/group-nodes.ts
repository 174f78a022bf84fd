import type { GroupNodes } from "../../cluster-view";
import { ignoring, type KubeApi } from "../control/api";
import type { Cache } from "../control/cache";
import { isReady, isSameTaint, type Node, NODES, NOT_READY } from "../control/objects";
import type { Fleet } from "../nodes/fleet";
import { NO_CNI } from "../nodes/readiness";
import type { Registrar } from "./registrar";

/** Returns the operations that EKS performs on the Nodes of a managed node group. */
export function groupNodes(api: KubeApi, nodes: Cache<Node>, fleet: Fleet, registrar: Registrar): GroupNodes {
  const nameOf = (id: string): string | undefined => registrar.candidate(id)?.nodeName;

  return {
    hasNode: (id) => nameOf(id) !== undefined,

    whyNotReady(id) {
      const node = nodes.list().find(({ metadata }) => metadata.name === nameOf(id));
      if (!node || !isReady(node)) return registrar.candidate(id)?.fault ?? (node ? NO_CNI : "it is still booting");
      const isTainted = node.spec.taints?.some(({ key }) => key === NOT_READY);
      return isTainted ? "it has only just become Ready" : undefined;
    },

    async setCordon(id, unschedulable) {
      if (nameOf(id)) await api.patch(`${NODES}/${nameOf(id)}`, { spec: { unschedulable } }).catch(ignoring(404));
    },

    async drain(id) {
      const name = nameOf(id);
      return name ? fleet.drain(name) : true;
    },

    async mark(id, { labels, taints }, before = { labels: {}, taints: [] }) {
      const path = `${NODES}/${nameOf(id)}`;
      const dropped = Object.fromEntries(Object.keys(before.labels).map((key) => [key, null]));
      const ours = [...before.taints, ...taints];
      // Controllers write taints too, so read the Node again and retry after a conflict.
      while (nameOf(id)) {
        const node = await api.get<Node>(path).catch(ignoring(404));
        if (!node) return;
        const others = (node.spec.taints ?? []).filter((taint) => !ours.some((each) => isSameTaint(each, taint)));
        const metadata = { resourceVersion: node.metadata.resourceVersion, labels: { ...dropped, ...labels } };
        if (await api.patch(path, { metadata, spec: { taints: [...others, ...taints] } }).catch(ignoring(404, 409)))
          return;
      }
    },
  };
}
