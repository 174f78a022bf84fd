import type { Instance, Subnet } from "@aws-sdk/client-ec2";
import { omitBy } from "es-toolkit/object/omitBy";
import { pickBy } from "es-toolkit/object/pickBy";
import type { InstanceType } from "../../../src/eks/instance-types";
import { NODE_LABEL, LABEL_ALIASES } from "../../../src/eks/kubernetes/labels";
import { estimateNodeResources, type ResourceAmounts } from "../../../src/eks/node-resources";
import type { BootConfig } from "../../join/decision";
import type { NodeDetails } from "../nodes/node-object";

const OS_NAMES = {
  al2023: "Amazon Linux 2023",
  bottlerocket: "Bottlerocket OS",
  windows: "Windows Server",
  ubuntu: "Ubuntu",
};

export interface InstanceHardware {
  type: InstanceType;
  region: string;
  subnet?: Subnet;
  diskGiB: number;
  efas: number;
}

/** Returns the Node of an EC2 instance, as the kubelet and the cloud controller manager together report it. */
export function nodeDetailsOf(
  instance: Instance,
  { image, bootstrap }: BootConfig,
  hardware: InstanceHardware,
): NodeDetails {
  const { type, region, subnet, diskGiB, efas } = hardware;
  const zone = subnet?.AvailabilityZone ?? "";
  const labels: Record<string, string | undefined> = {
    ...bootstrap.labels,
    [NODE_LABEL.arch]: type.arch,
    [NODE_LABEL.os]: image.family === "windows" ? "windows" : "linux",
    [NODE_LABEL.instanceType]: type.name,
    [NODE_LABEL.region]: region,
    [NODE_LABEL.zone]: zone,
    [NODE_LABEL.zoneId]: subnet?.AvailabilityZoneId,
  };
  for (const [alias, key] of Object.entries(LABEL_ALIASES)) labels[alias] = labels[key];
  const effectiveType: InstanceType = {
    ...type,
    // A kubelet uses the maxPods that it is given, however few addresses the network interfaces have.
    addressesPerInterface: bootstrap.maxPods ? Infinity : type.addressesPerInterface,
    // A device is advertised only if the AMI has its driver.
    gpus: image.variant === "nvidia" ? type.gpus : undefined,
    ...(image.variant !== "neuron" && { accelerators: undefined, neuronCores: undefined }),
    efaInterfaces: efas,
  };
  const { capacity, allocatable } = estimateNodeResources(effectiveType, {
    maxPods: bootstrap.maxPods || Infinity,
    diskBytes: bootstrap.usesLocalDisks && type.localNvmeGB ? type.localNvmeGB * 1e9 : diskGiB * 2 ** 30,
  });
  // Bottlerocket runs NVIDIA's plugin itself.
  const needsPlugin = (_: unknown, name: string): boolean =>
    name.includes("/") && !(image.family === "bottlerocket" && name === "nvidia.com/gpu");
  return {
    name: instance.PrivateDnsName ?? "",
    providerId: `aws:///${zone}/${instance.InstanceId}`,
    labels: labels as NodeDetails["labels"],
    taints: bootstrap.taints,
    capacity: omitBy(capacity, needsPlugin) as ResourceAmounts,
    allocatable: omitBy(allocatable, needsPlugin) as ResourceAmounts,
    devices: pickBy(capacity, needsPlugin) as ResourceAmounts,
    kubeletVersion: `v${image.version}.0-eks-lab`,
    osImage: `${OS_NAMES[image.family]} (${image.release}, simulated)`,
  };
}
