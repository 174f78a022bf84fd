import ipaddr from "ipaddr.js";
import type { Clock } from "../../clock";
import type { KubeApi } from "../control/api";
import type { ReconcileLoop } from "../control/loop";
import { hasFinished, isReady, isOwnedByKind, type Pod, podPath, currentTimestamp } from "../control/objects";
import { finishedStatus, runningStatus } from "./pod-status";

/** How long a pod takes to start. It is long enough for a test that watches from outside to see an outage. */
const POD_START_MS = 1500;
const JOB_RUN_MS = 1500;

/** Where the pods of one node get their addresses. */
export interface PodNetwork {
  /**
   * The CIDR range of the addresses.
   * @default an overlay range that is private to the CNI
   */
  range?: string;
  /**
   * How many addresses the node has for pods.
   * @default unlimited
   */
  addresses?: number;
  /** On a Windows node, only a pod that selects Windows gets an address. */
  isWindows?: boolean;
}

const OVERLAY_CIDR = "10.244.0.0/16";

/** Simulates the kubelet's part in a pod's lifecycle. No container runs: only the pod's status changes. */
export class PodRunner {
  private firstSeen = new Map<string, number>();
  private readonly addresses = new Map<string, { address: string; nodeName: string }>();
  /** In slow mode, whether each terminating pod has stopped, by uid. */
  private readonly hasStopped = new Map<string, boolean>();
  private issuedAddressCount = 0;

  constructor(
    private readonly api: KubeApi,
    private readonly clock: Clock,
    /** Returns the node's address, or undefined for a node that the lab does not simulate. */
    private readonly addressOf: (nodeName: string) => string | undefined,
    /** Returns the node's pod network, or undefined while its pods can get no address of their own. */
    private readonly networkOf: (nodeName: string) => PodNetwork | undefined,
  ) {}

  async reconcile(loop: ReconcileLoop, pods: Pod[]): Promise<void> {
    const simulatedPods = pods.filter((pod) => this.addressOf(pod.spec.nodeName ?? ""));
    this.firstSeen = new Map(
      simulatedPods.map(({ metadata: { uid } }) => [uid, this.firstSeen.get(uid) ?? Date.now()]),
    );
    for (const mapByPodUid of [this.addresses, this.hasStopped]) {
      for (const uid of mapByPodUid.keys()) if (!this.firstSeen.has(uid)) mapByPodUid.delete(uid);
    }
    for (const pod of simulatedPods.filter(hasFinished)) this.addresses.delete(pod.metadata.uid);
    await loop.processEach(simulatedPods, (pod) => this.advance(loop, pod));
  }

  private async advance(loop: ReconcileLoop, pod: Pod): Promise<void> {
    const { uid, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
    const startsAt = (this.firstSeen.get(uid) ?? 0) + POD_START_MS;
    if (deletionTimestamp) {
      if (this.isStopping(loop, pod)) return;
      if (!hasFinished(pod)) await this.patchStatus(pod, finishedStatus(pod));
      // With no grace period left, only finalizers keep the pod, and other controllers own those.
      if (deletionGracePeriodSeconds) {
        await this.api.delete(podPath(pod), { gracePeriodSeconds: 0, preconditions: { uid } });
      }
    } else if (
      pod.status?.phase === "Running" &&
      (isOwnedByKind(pod, "Job") || pod.metadata.annotations?.["helm.sh/hook"])
    ) {
      if (loop.hasReachedOrWakeAt(startsAt + JOB_RUN_MS)) await this.patchStatus(pod, finishedStatus(pod));
    } else if (pod.status?.phase === "Pending" && loop.hasReachedOrWakeAt(startsAt)) {
      const hostAddress = this.addressOf(pod.spec.nodeName ?? "");
      const address = pod.spec.hostNetwork ? hostAddress : this.assignPodAddress(pod);
      if (hostAddress && address) await this.patchStatus(pod, runningStatus(pod, hostAddress, address));
    }
  }

  /** In slow mode, a running pod takes its whole grace period to stop. */
  private isStopping(loop: ReconcileLoop, { metadata: { uid, deletionGracePeriodSeconds }, status }: Pod): boolean {
    if (!this.clock.isSlow || !deletionGracePeriodSeconds || status?.phase !== "Running") return false;
    if (!this.hasStopped.has(uid)) {
      this.hasStopped.set(uid, false);
      void this.clock.simulateDuration(deletionGracePeriodSeconds).then(() => {
        this.hasStopped.set(uid, true);
        loop.wake();
      });
    }
    return !this.hasStopped.get(uid);
  }

  /**
   * The controller manager marks the pods of a NotReady node as not Ready, and leaves it to the kubelet to undo that.
   */
  async restoreReadiness(pod: Pod): Promise<void> {
    const { phase, containerStatuses = [] } = pod.status ?? {};
    if (phase !== "Running" || isReady(pod) || !containerStatuses.every(({ ready }) => ready)) return;
    await this.patchStatus(pod, {
      conditions: [{ type: "Ready", status: "True", lastTransitionTime: currentTimestamp() }],
    });
  }

  /**
   * Assigns addresses downwards from the end of the range. Nothing routes to them, and EC2 does not count them as used.
   */
  private assignPodAddress({ metadata: { uid }, spec: { nodeName = "", nodeSelector } }: Pod): string | undefined {
    const network = this.networkOf(nodeName);
    if (!network || this.addresses.has(uid)) return network && this.addresses.get(uid)?.address;
    const usedAddressCount = [...this.addresses.values()].filter((each) => each.nodeName === nodeName).length;
    if (usedAddressCount >= (network.addresses ?? Infinity)) return undefined;
    if (network.isWindows && nodeSelector?.["kubernetes.io/os"] !== "windows") return undefined;
    const { range = OVERLAY_CIDR } = network;
    const addressBytes = Buffer.from(ipaddr.IPv4.broadcastAddressFromCIDR(range).octets);
    addressBytes.writeUInt32BE(
      addressBytes.readUInt32BE() - 1 - (this.issuedAddressCount++ % (2 ** (32 - ipaddr.IPv4.parseCIDR(range)[1]) - 2)),
    );
    this.addresses.set(uid, { address: addressBytes.join("."), nodeName });
    return addressBytes.join(".");
  }

  private async patchStatus(pod: Pod, status: Pod["status"]): Promise<void> {
    const metadata = { resourceVersion: pod.metadata.resourceVersion };
    await this.api.patch(`${podPath(pod)}/status`, { metadata, status }, "strategic-merge");
  }
}
