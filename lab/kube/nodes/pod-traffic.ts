// No packet moves in the lab. Instead, it reports a node whose pods could not call the pods of another node.
import type { ClusterView } from "../../cluster-view";
import { canConnect, type ConnectionEnd } from "../../join/network";
import type { KubeApi } from "../control/api";
import type { WatchCache } from "../control/cache";
import { ReconcileLoop } from "../control/loop";
import { currentTimestamp, isWorkload, type Pod } from "../control/objects";

const RECHECK_MS = 3000;
/** The port on which the pods are assumed to listen. */
const POD_PORT = 8080;

/** Creates a Warning event with the reason `NetworkUnreachable` on such a node. Returns a function that stops it. */
export function watchPodTraffic(
  { account, log }: ClusterView,
  api: KubeApi,
  pods: WatchCache<Pod>,
  connectionEndOf: (nodeName: string) => ConnectionEnd | undefined,
): () => Promise<void> {
  const reported = new Set<string>();
  const reportUnreachableNodes = async (loop: ReconcileLoop): Promise<void> => {
    const runningPods = pods.list().filter((pod) => isWorkload(pod) && pod.status?.phase === "Running");
    // One node stands for all that have the same security groups.
    const nodesByGroups = new Map(
      runningPods.flatMap(({ spec: { nodeName = "" } }) => {
        const end = connectionEndOf(nodeName);
        return end ? [[end.groupIds.toSorted().join(), { ...end, name: nodeName }] as const] : [];
      }),
    );
    if (nodesByGroups.size < 2) return;
    loop.wake(RECHECK_MS);
    const network = await account.network();
    for (const source of nodesByGroups.values()) {
      for (const destination of nodesByGroups.values()) {
        const message = `Security groups block port ${POD_PORT} from ${source.name} to ${destination.name}.`;
        if (source === destination || reported.has(message) || canConnect(source, destination, POD_PORT, network))
          continue;
        reported.add(message);
        log(message);
        await api.create("/api/v1/namespaces/default/events", {
          metadata: { generateName: `${source.name}.` },
          involvedObject: { apiVersion: "v1", kind: "Node", name: source.name },
          type: "Warning",
          reason: "NetworkUnreachable",
          message,
          lastTimestamp: currentTimestamp(),
        });
      }
    }
  };
  const loop = new ReconcileLoop("pod traffic", reportUnreachableNodes, log);
  pods.onChange(() => loop.wake());
  return () => loop.stop();
}
