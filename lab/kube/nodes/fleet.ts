import { isDeepStrictEqual } from "node:util";
import { CreateNetworkInterfaceCommand, DeleteNetworkInterfaceCommand } from "@aws-sdk/client-ec2";
import { omit } from "es-toolkit/object/omit";
import { pickBy } from "es-toolkit/object/pickBy";
import { untoleratedTaints } from "../../../src/eks/kubernetes/requirements";
import type { ResourceAmounts } from "../../../src/eks/node-resources";
import { undefinedIfAbsent } from "../../aws/not-found";
import type { ClusterView } from "../../cluster-view";
import type { ConnectionEnd } from "../../join/network";
import { ignoreStatuses, type KubeApi } from "../control/api";
import type { WatchCache } from "../control/cache";
import { ReconcileLoop } from "../control/loop";
import { isReady, isWorkload, type Node, NODES_PATH, type Pod, podPath, PODS_PATH } from "../control/objects";
import { nodeConditions, type NodeLaunch, buildNodeObject, type NodeDetails, formatQuantities } from "./node-object";
import { type PodNetwork, PodRunner } from "./pod-runner";
import { CNI_DAEMON_SETS, CNI_GRACE_MS, DEVICE_PLUGINS, NO_CNI_MESSAGE, nodesRunningDaemonSet } from "./readiness";

const HEARTBEAT_MS = 10_000;
const CORDON_TAINT = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };

/** On a node, this annotation cuts its kubelet off from the API server, as a lost network would. */
const UNREACHABLE_ANNOTATION = "ekstack-lab/unreachable";
const isUnreachable = (node: Node): boolean => node.metadata.annotations?.[UNREACHABLE_ANNOTATION] === "true";

interface Machine {
  address: string;
  /** Absent for a machine outside the VPC. */
  securityGroupIds?: string[];
  /** The network interface that represents the instance of an Auto Mode or Fargate node. */
  interfaceId?: string;
  /** The time until which the node counts as having a CNI. An Auto Mode node's CNI is built in. */
  cniUntil: number;
  notReadyReason?: string;
  podNetwork?: PodNetwork;
  /** The devices that the node does not advertise yet. */
  devices?: ResourceAmounts;
}

const notReadyReasonOf = ({ notReadyReason, cniUntil }: Machine): string | undefined =>
  notReadyReason ?? (cniUntil > Date.now() ? undefined : NO_CNI_MESSAGE);

/**
 * The simulated machines of one cluster and their kubelets, whatever launched them.
 * A Node that was not launched here is never touched.
 */
export class NodeFleet {
  private readonly machines = new Map<string, Machine>();
  private readonly runner: PodRunner;
  private readonly loops: ReconcileLoop[];

  constructor(
    private readonly clusterView: ClusterView,
    private readonly api: KubeApi,
    private readonly pods: WatchCache<Pod>,
    private readonly nodes: WatchCache<Node>,
  ) {
    const { log } = clusterView;
    const networkOf = (name: string): PodNetwork | undefined => {
      const machine = this.machines.get(name);
      return machine && !notReadyReasonOf(machine) ? machine.podNetwork : undefined;
    };
    this.runner = new PodRunner(api, clusterView.clock, (name) => this.machines.get(name)?.address, networkOf);
    const reconcileKubelets = async (loop: ReconcileLoop): Promise<void> => {
      await this.reportReadiness(loop);
      await this.advertiseDevices(loop);
      const unreachableNodeNames = nodes.list().flatMap((node) => (isUnreachable(node) ? node.metadata.name : []));
      await this.runner.reconcile(
        loop,
        pods.list().filter(({ spec }) => !unreachableNodeNames.includes(spec.nodeName ?? "")),
      );
    };
    const podLoop = new ReconcileLoop("kubelet", reconcileKubelets, log);
    const heartbeats = new ReconcileLoop("heartbeat", (loop) => this.sendHeartbeats(loop), log);
    pods.onChange(() => podLoop.wake());
    nodes.onChange(() => podLoop.wake());
    heartbeats.wake(HEARTBEAT_MS);
    this.loops = [podLoop, heartbeats];
  }

  /** Creates a network interface in the subnet, as an instance would, and registers a Ready node. */
  async launchNode(launch: NodeLaunch): Promise<void> {
    const { NetworkInterface: networkInterface } = await this.clusterView.account.ec2.send(
      new CreateNetworkInterfaceCommand({
        SubnetId: launch.subnetId,
        Groups: launch.securityGroupIds,
        Description: `Node ${launch.name} of cluster ${this.clusterView.describe().name}`,
      }),
    );
    const machine = {
      interfaceId: networkInterface?.NetworkInterfaceId ?? "",
      address: networkInterface?.PrivateIpAddress ?? "",
      securityGroupIds: launch.securityGroupIds,
      cniUntil: Infinity,
      podNetwork: launch.podRange ? { range: launch.podRange } : undefined,
    };
    await this.addMachine(launch, machine);
  }

  /** Registers the node of a machine that exists. On Linux it is Ready once a CNI runs on it. */
  register(
    nodeDetails: NodeDetails,
    network: Pick<Machine, "address" | "securityGroupIds" | "podNetwork">,
  ): Promise<void> {
    return this.addMachine(nodeDetails, { ...network, cniUntil: 0, devices: nodeDetails.devices });
  }

  connectionEndOf(name: string): ConnectionEnd | undefined {
    const { address, securityGroupIds } = this.machines.get(name) ?? {};
    return securityGroupIds && { groupIds: securityGroupIds, cidrs: [`${address}/32`] };
  }

  hasCni(name: string): boolean {
    return this.machines.get(name)?.cniUntil === Infinity;
  }

  setPodNetwork(name: string, podNetwork: PodNetwork): void {
    const machine = this.machines.get(name);
    if (!machine || isDeepStrictEqual(machine.podNetwork, podNetwork)) return;
    machine.podNetwork = podNetwork;
    for (const loop of this.loops) loop.wake();
  }

  /** Marks the node as not Ready for this reason, until it is called again without a reason. */
  setNotReadyReason(name: string, reason: string | undefined): void {
    const machine = this.machines.get(name);
    if (!machine || machine.notReadyReason === reason) return;
    machine.notReadyReason = reason;
    for (const loop of this.loops) loop.wake();
  }

  /**
   * Runs one round of a drain: cordons the node and tries to evict each workload pod that `skipEviction` does not
   * match. Resolves to whether the node is empty. Evictions respect disruption budgets, so call it again until it is.
   */
  async drain(name: string, skipEviction: (pod: Pod) => boolean = () => false): Promise<boolean> {
    await this.api.patch(`${NODES_PATH}/${name}`, { spec: { unschedulable: true } }).catch(ignoreStatuses(404));
    // A pod that tolerates the cordon would be rescheduled here, so it stays until the node is terminated.
    const workloads = (await this.podsOn(name)).filter(
      (pod) => isWorkload(pod) && untoleratedTaints([CORDON_TAINT], pod.spec.tolerations).length > 0,
    );
    for (const pod of workloads.filter((each) => !each.metadata.deletionTimestamp && !skipEviction(each))) {
      const { name, namespace } = pod.metadata;
      const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name, namespace } };
      await this.api.create(`${podPath(pod)}/eviction`, eviction).catch(ignoreStatuses(404, 429));
    }
    return workloads.length === 0;
  }

  /**
   * Powers the machine off, and deletes its pods regardless of disruption budgets. `shouldKeepPod` can exempt a pod.
   */
  async terminate(name: string, shouldKeepPod: (pod: Pod) => boolean = () => false): Promise<void> {
    await this.api.patch(`${NODES_PATH}/${name}`, { metadata: { finalizers: null } }).catch(ignoreStatuses(404));
    await this.api.delete(`${NODES_PATH}/${name}`);
    for (const pod of await this.podsOn(name))
      if (!shouldKeepPod(pod)) await this.api.delete(podPath(pod), { gracePeriodSeconds: 0 });
    await this.removeMachine(name);
  }

  /** Stops the kubelets and deletes every network interface. It works without the API server. */
  async stop(): Promise<void> {
    await Promise.all(this.loops.map((loop) => loop.stop()));
    for (const name of [...this.machines.keys()]) {
      await this.removeMachine(name).catch((error) =>
        this.clusterView.log(`Could not delete the network interface of node ${name}: ${String(error)}`),
      );
    }
  }

  private async addMachine(nodeDetails: NodeDetails, machine: Machine): Promise<void> {
    this.machines.set(nodeDetails.name, machine);
    try {
      await this.api.create(NODES_PATH, buildNodeObject(nodeDetails, machine.address, notReadyReasonOf(machine)));
    } catch (error) {
      await this.removeMachine(nodeDetails.name);
      throw error;
    }
  }

  private async reportReadiness(loop: ReconcileLoop): Promise<void> {
    const pods = this.pods.list();
    const nodesWithCni = nodesRunningDaemonSet(CNI_DAEMON_SETS, pods);
    await loop.processEach(this.nodes.list(), async (node) => {
      const { name } = node.metadata;
      const machine = this.machines.get(name);
      if (!machine || machine.interfaceId || isUnreachable(node)) return;
      if (nodesWithCni.has(name) || machine.podNetwork?.isWindows) machine.cniUntil = Infinity;
      else machine.cniUntil = Math.min(machine.cniUntil, Date.now() + CNI_GRACE_MS);
      loop.hasReachedOrWakeAt(machine.cniUntil);
      const notReadyReason = notReadyReasonOf(machine);
      const reportedMessage = node.status?.conditions?.find(({ type }) => type === "Ready")?.message;
      if (notReadyReason ? reportedMessage !== notReadyReason : !isReady(node))
        await this.reportStatus(name, notReadyReason);
      if (!notReadyReason)
        for (const pod of pods) if (pod.spec.nodeName === name) await this.runner.restoreReadiness(pod);
    });
  }

  private async advertiseDevices(loop: ReconcileLoop): Promise<void> {
    await loop.processEach(this.machines, async ([name, machine]) => {
      const hasDevicePlugin = (_: unknown, device: string): boolean =>
        nodesRunningDaemonSet(DEVICE_PLUGINS[device] ?? /^$/, this.pods.list()).has(name);
      const advertisedDevices = formatQuantities(pickBy(machine.devices ?? {}, hasDevicePlugin) as ResourceAmounts);
      if (Object.keys(advertisedDevices).length === 0) return;
      await this.api.patch(`${NODES_PATH}/${name}/status`, {
        status: { capacity: advertisedDevices, allocatable: advertisedDevices },
      });
      machine.devices = omit(machine.devices ?? {}, Object.keys(advertisedDevices));
    });
  }

  private async reportStatus(name: string, notReadyReason?: string): Promise<void> {
    await this.api.patch(`${NODES_PATH}/${name}/status`, { status: { conditions: nodeConditions(notReadyReason) } });
  }

  private podsOn(name: string): Promise<Pod[]> {
    return this.api.list(`${PODS_PATH}?fieldSelector=spec.nodeName%3D${name}`);
  }

  private async removeMachine(name: string): Promise<void> {
    const machine = this.machines.get(name);
    if (machine?.interfaceId) {
      await this.clusterView.account.ec2
        .send(new DeleteNetworkInterfaceCommand({ NetworkInterfaceId: machine.interfaceId }))
        .catch(undefinedIfAbsent);
    }
    this.machines.delete(name);
  }

  private async sendHeartbeats(loop: ReconcileLoop): Promise<void> {
    loop.wake(HEARTBEAT_MS);
    const reachableNodes = this.nodes
      .list()
      .filter((node) => this.machines.has(node.metadata.name) && !isUnreachable(node));
    await loop.processEach(reachableNodes, async (node) => {
      const { name, uid } = node.metadata;
      const renewTime = new Date().toISOString().replace("Z", "000Z");
      await this.api.apply(`/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${name}`, {
        apiVersion: "coordination.k8s.io/v1",
        kind: "Lease",
        metadata: { name, ownerReferences: [{ apiVersion: "v1", kind: "Node", name, uid }] },
        spec: { holderIdentity: name, leaseDurationSeconds: 40, renewTime },
      });
      // The controller manager marks a node Unknown when heartbeats pause, as they do while a laptop sleeps.
      if (!isReady(node) && this.machines.get(name)?.interfaceId) await this.reportStatus(name);
    });
  }
}
