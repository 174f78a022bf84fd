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
export async function startSimulation(view: ClusterView): Promise<Simulation> {
  const api = new KubeApi(view.kubeConfig);
  const { log } = view;
  await api.create("/apis/storage.k8s.io/v1/storageclasses", GP2_STORAGE_CLASS);
  const pods = await startWatchCache<Pod>(api, PODS_PATH, log);
  const nodes = await startWatchCache<Node>(api, NODES_PATH, log);
  const fleet = new NodeFleet(view, api, pods, nodes);
  const stopTrusting = await startApiServiceController(api, log);
  const registrar = new NodeRegistrar(view, api, fleet);
  const base = { view, api, fleet, pods, nodes };
  const fargate = new FargateScheduler(base);

  let autoMode: Controllers | undefined;
  // One call at a time, so that Auto Mode starts once, and a stop cannot overtake its start.
  let last: Promise<unknown> = Promise.resolve();
  const inTurn = (work: () => Promise<void>): Promise<void> => {
    const result = last.then(work);
    last = result.catch(() => undefined);
    return result;
  };

  return {
    addons: addonInstaller(api),
    groupNodes: createNodeOperations(api, nodes, fleet, registrar),
    enforceProfiles: (profiles) => inTurn(() => fargate.enforce(profiles)),
    joinHybridNode: (address, roleArn) => joinHybridNode(base, address, roleArn),
    sync: () =>
      inTurn(async () => {
        if (isAutoModeOn(view)) autoMode ??= await startAutoMode(base);
        await autoMode?.sync();
      }),
    stop: () =>
      inTurn(async () => {
        await Promise.all([autoMode?.stop(), registrar.stop(), fargate.stop(), stopTrusting()]);
        await Promise.all([fleet.stop(), pods.stop(), nodes.stop()]);
        api.close();
      }),
  };
}
