import { EFA_RESOURCE } from "./device-plugins";
import type { InstanceType } from "./instance-types";
import { type PodAddressing, HOST_NETWORK_PODS, podAddressCount } from "./vpc-cni";

/** Amounts by Kubernetes resource name, in whole units: cores, bytes, pods, devices. */
export type ResourceAmounts = Record<string, number>;

const MiB = 2 ** 20;
const GiB = 2 ** 30;
export const AUTO_MODE_MAX_PODS = 110;

export interface NodeResourceOptions {
  /** An upper limit: an instance type with fewer IP addresses runs fewer pods. */
  maxPods?: number;
  /** An explicit `maxPods` of the kubelet, which applies however many IP addresses the type has. */
  pods?: number;
  /** If set, allocatable pods are limited to those that can get an IP address, plus `hostPods`, which need none. */
  addressing?: PodAddressing & { hostPods: number };
  diskBytes?: number;
  /** Pods use other subnets than the node, so its first network interface has no pod addresses. */
  hasPodSubnets?: boolean;
  /** The EFAs that are attached. @default all that the type takes */
  efaInterfaces?: number;
}

/**
 * Returns the capacity and allocatable resources of a node of this type, by the estimates that Karpenter publishes. A
 * real node's memory differs by a percent or two.
 */
export function estimateNodeResources(
  type: InstanceType,
  {
    maxPods = AUTO_MODE_MAX_PODS,
    diskBytes = 80 * GiB,
    pods: explicitMaxPods,
    addressing,
    hasPodSubnets = false,
    efaInterfaces = type.efaInterfaces,
  }: NodeResourceOptions = {},
): { capacity: ResourceAmounts; allocatable: ResourceAmounts } {
  const pods =
    explicitMaxPods ??
    Math.min(maxPods, podAddressCount(type, { prefixes: false, customNetworking: hasPodSubnets }) + HOST_NETWORK_PODS);
  // Graviton sets 64 MiB aside for devices; the hypervisor and kernel take 7.5% of the rest.
  const visibleMiB = type.memoryMiB - (type.arch === "arm64" ? 64 : 0);
  const memory = (visibleMiB - Math.ceil(visibleMiB * 0.075)) * MiB;
  const capacity = {
    cpu: type.cpus,
    memory,
    "ephemeral-storage": diskBytes,
    pods,
    ...deviceResources({ ...type, efaInterfaces }),
  };
  const kubeletMiB = 255 + 11 * pods;
  const evictionMiB = 100;
  return {
    capacity,
    allocatable: {
      ...capacity,
      pods: addressing ? Math.min(pods, podAddressCount(type, addressing) + addressing.hostPods) : pods,
      cpu: (type.cpus * 1000 - reservedMillicores(type.cpus)) / 1000,
      memory: Math.max(0, memory - (kubeletMiB + evictionMiB) * MiB),
      "ephemeral-storage": Math.max(0, diskBytes - GiB - Math.ceil(diskBytes / 10)),
    },
  };
}

/** 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest. */
function reservedMillicores(cpus: number): number {
  const cores = (from: number, to: number): number => Math.max(0, Math.min(cpus, to) - from);
  return Math.floor(60 * cores(0, 1) + 10 * cores(1, 2) + 5 * cores(2, 4) + 2.5 * cores(4, Infinity));
}

function deviceResources({ gpus, accelerators, neuronCores, efaInterfaces }: InstanceType): ResourceAmounts {
  const resources: ResourceAmounts = {};
  if (gpus?.count && ["nvidia", "amd"].includes(gpus.maker)) resources[`${gpus.maker}.com/gpu`] = gpus.count;
  if (accelerators?.maker === "aws") resources["aws.amazon.com/neuron"] = accelerators.count;
  if (neuronCores) resources["aws.amazon.com/neuroncore"] = neuronCores;
  if (efaInterfaces) resources[EFA_RESOURCE] = efaInterfaces;
  return resources;
}
