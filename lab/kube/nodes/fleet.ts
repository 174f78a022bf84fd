import { isDeepStrictEqual } from "node:util";
import { CreateNetworkInterfaceCommand, DeleteNetworkInterfaceCommand } from "@aws-sdk/client-ec2";
import { omit } from "es-toolkit/object/omit";
import { pickBy } from "es-toolkit/object/pickBy";
import { untolerated } from "../../../src/eks/kubernetes/requirements";
import type { Resources } from "../../../src/eks/node-resources";
import { undefinedIfAbsent } from "../../aws/absent";
import type { ClusterView } from "../../cluster-view";
import { ignoring, type KubeApi } from "../control/api";
import type { Cache } from "../control/cache";
import { Loop } from "../control/loop";
import { isReady, isWorkload, type Node, NODES, type Pod, podPath, PODS } from "../control/objects";
import { nodeConditions, type NodeLaunch, nodeObject, type NodeShape, quantities } from "./node-object";
import { type PodNetwork, PodRunner } from "./pod-runner";
import { CNI, CNI_GRACE_MS, DEVICE_PLUGINS, NO_CNI, nodesRunning } from "./readiness";

const HEARTBEAT_MS = 10_000;
const CORDON = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };

/** On a node, this annotation cuts its kubelet off from the API server, as a lost network would. */
const UNREACHABLE = "ekstack-lab/unreachable";
const isCutOff = (node: Node): boolean => node.metadata.annotations?.[UNREACHABLE] === "true";

interface Machine {
  address: string;
  /** The network interface that represents the instance of an Auto Mode or Fargate node. */
  interfaceId?: string;
  /** The time until which the node counts as having a CNI. An Auto Mode node's CNI is built in. */
  cniUntil: number;
  fault?: string;
  podNetwork?: PodNetwork;
  /** The devices that the node does not advertise yet. */
  devices?: Resources;
}

const faultOf = ({ fault, cniUntil }: Machine): string | undefined =>
  fault ?? (cniUntil > Date.now() ? undefined : NO_CNI);

/**
 * The simulated machines of one cluster and their kubelets, whatever launched them.
 * A Node that was not launched here is never touched.
 */
export class Fleet {
  private readonly machines = new Map<string, Machine>();
  private readonly runner: PodRunner;
  private readonly loops: Loop[];

  constructor(
    private readonly view: ClusterView,
    private readonly api: KubeApi,
    private readonly pods: Cache<Pod>,
    private readonly nodes: Cache<Node>,
  ) {
    const { log } = view;
    const networkOf = (name: string): PodNetwork | undefined => {
      const machine = this.machines.get(name);
      return machine && !faultOf(machine) ? machine.podNetwork : undefined;
    };
    this.runner = new PodRunner(api, view.clock, (name) => this.machines.get(name)?.address, networkOf);
    const kubelet = async (loop: Loop): Promise<void> => {
      await this.reportReadiness(loop);
      await this.offerDevices(loop);
      const silent = nodes.list().flatMap((node) => (isCutOff(node) ? node.metadata.name : []));
      await this.runner.reconcile(
        loop,
        pods.list().filter(({ spec }) => !silent.includes(spec.nodeName ?? "")),
      );
    };
    const podLoop = new Loop("kubelet", kubelet, log);
    const heartbeats = new Loop("heartbeat", (loop) => this.beat(loop), log);
    pods.onChange(() => podLoop.wake());
    nodes.onChange(() => podLoop.wake());
    heartbeats.wake(HEARTBEAT_MS);
    this.loops = [podLoop, heartbeats];
  }

  /** Creates a network interface in the subnet, as an instance would, and registers a Ready node. */
  async launchNode(launch: NodeLaunch): Promise<void> {
    const { NetworkInterface: made } = await this.view.account.ec2.send(
      new CreateNetworkInterfaceCommand({
        SubnetId: launch.subnetId,
        Groups: launch.securityGroupIds,
        Description: `Node ${launch.name} of cluster ${this.view.describe().name}`,
      }),
    );
    const machine = {
      interfaceId: made?.NetworkInterfaceId ?? "",
      address: made?.PrivateIpAddress ?? "",
      cniUntil: Infinity,
      podNetwork: launch.podRange ? { range: launch.podRange } : undefined,
    };
    await this.add(launch, machine);
  }

  /** Registers the node of a machine that exists. On Linux it is Ready once a CNI runs on it. */
  register(shape: NodeShape, address: string, podNetwork?: PodNetwork): Promise<void> {
    return this.add(shape, { address, cniUntil: 0, podNetwork, devices: shape.devices });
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
  setFault(name: string, fault: string | undefined): void {
    const machine = this.machines.get(name);
    if (!machine || machine.fault === fault) return;
    machine.fault = fault;
    for (const loop of this.loops) loop.wake();
  }

  /**
   * Runs one round of a drain: cordons the node and tries to evict each workload pod that `skipEviction` does not
   * match. Resolves to whether the node is empty. Evictions respect disruption budgets, so call it again until it is.
   */
  async drain(name: string, spare: (pod: Pod) => boolean = () => false): Promise<boolean> {
    await this.api.patch(`${NODES}/${name}`, { spec: { unschedulable: true } }).catch(ignoring(404));
    // A pod that tolerates the cordon would be rescheduled here, so it stays until the node is terminated.
    const workloads = (await this.podsOn(name)).filter(
      (pod) => isWorkload(pod) && untolerated([CORDON], pod.spec.tolerations).length > 0,
    );
    for (const pod of workloads.filter((each) => !each.metadata.deletionTimestamp && !spare(each))) {
      const { name, namespace } = pod.metadata;
      const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name, namespace } };
      await this.api.create(`${podPath(pod)}/eviction`, eviction).catch(ignoring(404, 429));
    }
    return workloads.length === 0;
  }

  /**
   * Powers the machine off, and deletes its pods regardless of disruption budgets. `kept` can exempt a finished pod.
   */
  async terminate(name: string, kept: (pod: Pod) => boolean = () => false): Promise<void> {
    await this.api.patch(`${NODES}/${name}`, { metadata: { finalizers: null } }).catch(ignoring(404));
    await this.api.delete(`${NODES}/${name}`);
    for (const pod of await this.podsOn(name))
      if (!kept(pod)) await this.api.delete(podPath(pod), { gracePeriodSeconds: 0 });
    await this.release(name);
  }

  /** Stops the kubelets and deletes every network interface. It works without the API server. */
  async stop(): Promise<void> {
    await Promise.all(this.loops.map((loop) => loop.stop()));
    for (const name of [...this.machines.keys()]) {
      await this.release(name).catch((error) =>
        this.view.log(`Could not delete the network interface of node ${name}: ${String(error)}`),
      );
    }
  }

  private async add(shape: NodeShape, machine: Machine): Promise<void> {
    this.machines.set(shape.name, machine);
    try {
      await this.api.create(NODES, nodeObject(shape, machine.address, faultOf(machine)));
    } catch (error) {
      await this.release(shape.name);
      throw error;
    }
  }

  private async reportReadiness(loop: Loop): Promise<void> {
    const pods = this.pods.list();
    const withCni = nodesRunning(CNI, pods);
    await loop.each(this.nodes.list(), async (node) => {
      const { name } = node.metadata;
      const machine = this.machines.get(name);
      if (!machine || machine.interfaceId || isCutOff(node)) return;
      if (withCni.has(name) || machine.podNetwork?.isWindows) machine.cniUntil = Infinity;
      else machine.cniUntil = Math.min(machine.cniUntil, Date.now() + CNI_GRACE_MS);
      loop.reached(machine.cniUntil);
      const fault = faultOf(machine);
      const said = node.status?.conditions?.find(({ type }) => type === "Ready")?.message;
      if (fault ? said !== fault : !isReady(node)) await this.reportStatus(name, fault);
      if (!fault) for (const pod of pods) if (pod.spec.nodeName === name) await this.runner.revive(pod);
    });
  }

  private async offerDevices(loop: Loop): Promise<void> {
    await loop.each(this.machines, async ([name, machine]) => {
      const isServed = (_: unknown, device: string): boolean =>
        nodesRunning(DEVICE_PLUGINS[device] ?? /^$/, this.pods.list()).has(name);
      const offered = quantities(pickBy(machine.devices ?? {}, isServed) as Resources);
      if (Object.keys(offered).length === 0) return;
      await this.api.patch(`${NODES}/${name}/status`, { status: { capacity: offered, allocatable: offered } });
      machine.devices = omit(machine.devices ?? {}, Object.keys(offered));
    });
  }

  private async reportStatus(name: string, fault?: string): Promise<void> {
    await this.api.patch(`${NODES}/${name}/status`, { status: { conditions: nodeConditions(fault) } });
  }

  private podsOn(name: string): Promise<Pod[]> {
    return this.api.list(`${PODS}?fieldSelector=spec.nodeName%3D${name}`);
  }

  private async release(name: string): Promise<void> {
    const machine = this.machines.get(name);
    if (machine?.interfaceId) {
      await this.view.account.ec2
        .send(new DeleteNetworkInterfaceCommand({ NetworkInterfaceId: machine.interfaceId }))
        .catch(undefinedIfAbsent);
    }
    this.machines.delete(name);
  }

  private async beat(loop: Loop): Promise<void> {
    loop.wake(HEARTBEAT_MS);
    const ours = this.nodes.list().filter((node) => this.machines.has(node.metadata.name) && !isCutOff(node));
    await loop.each(ours, async (node) => {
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
