import type { ClusterView, Controllers, Simulation } from "../cluster-view";
import { addonInstaller } from "./addons/installer";
import { isAutoModeOn } from "./auto-mode/context";
import { startAutoMode } from "./auto-mode/start";
import { KubeApi } from "./control/api";
import { startCache } from "./control/cache";
import { type Node, NODES, type Pod, PODS } from "./control/objects";
import { FargateScheduler } from "./fargate/scheduler";
import { joinHybridNode } from "./hybrid-nodes";
import { groupNodes } from "./instances/group-nodes";
import { Registrar } from "./instances/registrar";
import { Fleet } from "./nodes/fleet";
import { trustStandIn } from "./api-services";

/** EKS creates this StorageClass in every cluster, although its driver is not installed. */
const GP2 = {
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
  await api.create("/apis/storage.k8s.io/v1/storageclasses", GP2);
  const pods = await startCache<Pod>(api, PODS, log);
  const nodes = await startCache<Node>(api, NODES, log);
  const fleet = new Fleet(view, api, pods, nodes);
  const stopTrusting = await trustStandIn(api, log);
  const registrar = new Registrar(view, api, fleet);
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
    groupNodes: groupNodes(api, nodes, fleet, registrar),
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
