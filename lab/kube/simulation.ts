import type { ClusterView, Controllers, Simulation } from "../cluster-view";
import { addonInstaller } from "./addons/installer";
import { isAutoModeOn } from "./auto-mode/context";
import { startAutoMode } from "./auto-mode/start";
import { KubeApi } from "./control/api";
import { startWatchCache } from "./control/cache";
import { type Node, NODES_PATH, type Pod, PODS_PATH } from "./control/objects";
import { FargateScheduler } from "./fargate/scheduler";
import { joinHybridNode } from "./hybrid-nodes";
import { createNodeOperations } from "./instances/node-operations";
import { NodeRegistrar } from "./instances/registrar";
import { NodeFleet } from "./nodes/fleet";
import { watchPodTraffic } from "./nodes/pod-traffic";
import { startApiServiceController } from "./api-services";

/** EKS creates this StorageClass in every cluster, although its driver is not installed. */
const GP2_STORAGE_CLASS = {
  apiVersion: "storage.k8s.io/v1",
  kind: "StorageClass",
  metadata: { name: "gp2" },
  provisioner: "kubernetes.io/aws-ebs",
  parameters: { fsType: "ext4", type: "gp2" },
  volumeBindingMode: "WaitForFirstConsumer",
};

/** Starts the simulated kubelets of one cluster. Auto Mode's controllers start at the first `sync` that finds it on. */
export async function startSimulation(clusterView: ClusterView): Promise<Simulation> {
  const api = new KubeApi(clusterView.kubeConfig);
  const { log } = clusterView;
  await api.create("/apis/storage.k8s.io/v1/storageclasses", GP2_STORAGE_CLASS);
  const pods = await startWatchCache<Pod>(api, PODS_PATH, log);
  const nodes = await startWatchCache<Node>(api, NODES_PATH, log);
  const fleet = new NodeFleet(clusterView, api, pods, nodes);
  const stopApiServiceController = await startApiServiceController(api, log);
  const stopTrafficWatch = watchPodTraffic(clusterView, api, pods, (name) => fleet.connectionEndOf(name));
  const registrar = new NodeRegistrar(clusterView, api, fleet);
  const context = { clusterView, api, fleet, pods, nodes };
  const fargate = new FargateScheduler(context);

  let autoMode: Controllers | undefined;
  // One call at a time, so that Auto Mode starts once, and a stop cannot overtake its start.
  let lastOperation: Promise<unknown> = Promise.resolve();
  const runSerially = (work: () => Promise<void>): Promise<void> => {
    const result = lastOperation.then(work);
    lastOperation = result.catch(() => undefined);
    return result;
  };

  return {
    addons: addonInstaller(api),
    groupNodes: createNodeOperations(api, nodes, fleet, registrar),
    enforceProfiles: (profiles) => runSerially(() => fargate.enforce(profiles)),
    joinHybridNode: (address, roleArn) => joinHybridNode(context, address, roleArn),
    sync: () =>
      runSerially(async () => {
        if (isAutoModeOn(clusterView)) autoMode ??= await startAutoMode(context);
        await autoMode?.sync();
      }),
    stop: () =>
      runSerially(async () => {
        await Promise.all([
          autoMode?.stop(),
          registrar.stop(),
          fargate.stop(),
          stopApiServiceController(),
          stopTrafficWatch(),
        ]);
        await Promise.all([fleet.stop(), pods.stop(), nodes.stop()]);
        api.close();
      }),
  };
}
