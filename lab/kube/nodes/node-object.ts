import { NODE_LABEL } from "../../../src/eks/kubernetes/labels";
import type { Labels, Taint } from "../../../src/eks/kubernetes/requirements";
import type { ResourceAmounts } from "../../../src/eks/node-resources";
import { currentTimestamp } from "../control/objects";

/** The details that a Node reports about its machine. */
export interface NodeDetails {
  name: string;
  providerId: string;
  labels: Labels;
  taints: readonly Taint[];
  finalizers?: string[];
  capacity: ResourceAmounts;
  allocatable: ResourceAmounts;
  /** Extra resources that the node advertises once the device plugin for each runs on it. */
  devices?: ResourceAmounts;
  kubeletVersion: string;
  osImage: string;
}

/** A node that has no EC2 instance behind it, such as an Auto Mode or Fargate node. */
export interface NodeLaunch extends NodeDetails {
  subnetId: string;
  securityGroupIds: string[];
  /** The CIDR range for the addresses of its pods. Without it, they get no address. */
  podRange?: string;
}

/** Formats amounts as Kubernetes quantities. Bytes are rounded down to whole Ki, as a kubelet reports them. */
export function formatQuantities(resources: ResourceAmounts): Record<string, string> {
  const formatQuantity = (name: string, amount: number): string => {
    if (name === "cpu") return Number.isInteger(amount) ? `${amount}` : `${Math.round(amount * 1000)}m`;
    const inBytes = name === "memory" || name === "ephemeral-storage";
    return inBytes && amount > 0 ? `${Math.floor(amount / 1024)}Ki` : `${amount}`;
  };
  return Object.fromEntries(Object.entries(resources).map(([name, amount]) => [name, formatQuantity(name, amount)]));
}

/** Returns a Node's conditions. If `notReadyReason` is given, the node is not Ready, with that message. */
export function nodeConditions(notReadyReason?: string): object[] {
  const times = { lastHeartbeatTime: currentTimestamp(), lastTransitionTime: currentTimestamp() };
  return [
    { type: "MemoryPressure", status: "False", reason: "KubeletHasSufficientMemory" },
    { type: "DiskPressure", status: "False", reason: "KubeletHasNoDiskPressure" },
    { type: "PIDPressure", status: "False", reason: "KubeletHasSufficientPID" },
    notReadyReason
      ? { type: "Ready", status: "False", reason: "KubeletNotReady", message: notReadyReason }
      : { type: "Ready", status: "True", reason: "KubeletReady" },
  ].map((condition) => ({ message: "simulated kubelet", ...condition, ...times }));
}

/** The Node that the machine's kubelet registers. */
export function buildNodeObject(nodeDetails: NodeDetails, address: string, notReadyReason?: string): object {
  const { name, labels, finalizers, taints, kubeletVersion, osImage } = nodeDetails;
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: { name, labels: { ...labels, [NODE_LABEL.hostname]: name }, finalizers },
    spec: { providerID: nodeDetails.providerId, taints },
    status: {
      capacity: formatQuantities(nodeDetails.capacity),
      allocatable: formatQuantities(nodeDetails.allocatable),
      conditions: nodeConditions(notReadyReason),
      addresses: [
        { type: "InternalIP", address },
        { type: "Hostname", address: name },
      ],
      nodeInfo: {
        kubeletVersion,
        osImage,
        operatingSystem: labels[NODE_LABEL.os],
        architecture: labels[NODE_LABEL.arch],
      },
    },
  };
}
