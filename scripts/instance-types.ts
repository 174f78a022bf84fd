// Rewrites src/eks/instance-types.data.json from EC2's DescribeInstanceTypes, wherever the AWS settings point:
//   node -r ./bin/typescript.js scripts/instance-types.ts "where the answers came from"
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { EC2Client, type InstanceTypeInfo, paginateDescribeInstanceTypes } from "@aws-sdk/client-ec2";
import type { InstanceDevices, InstanceType } from "../src/eks/instance-types";

/** Converts a name from EC2 to a label value: `Gaudi HL-205` becomes `gaudi-hl-205`. */
function toLabelValue(name: string | undefined): string | undefined {
  return name?.toLowerCase().replaceAll(" ", "-");
}

function toInstanceDevices(
  device: { Name?: string; Manufacturer?: string; Count?: number; MemoryInfo?: { SizeInMiB?: number } } | undefined,
): InstanceDevices | undefined {
  if (!device) return undefined;
  return {
    name: toLabelValue(device.Name) ?? "",
    // EC2 reports no manufacturer for Neuron devices.
    maker: toLabelValue(device.Manufacturer) ?? "aws",
    count: device.Count ?? 0,
    memoryMiB: device.MemoryInfo?.SizeInMiB,
  };
}

function toCatalogEntry(info: InstanceTypeInfo): InstanceType {
  const { NetworkInfo: network, ProcessorInfo: processor, InstanceStorageInfo: storage } = info;
  const architectures = processor?.SupportedArchitectures ?? [];
  const card = network?.NetworkCards?.[network.DefaultNetworkCardIndex ?? 0];
  const neuron = info.NeuronInfo?.NeuronDevices?.[0];
  const gigabits = network?.NetworkCards?.reduce((sum, each) => sum + (each.BaselineBandwidthInGbps ?? 0), 0);
  return {
    name: info.InstanceType ?? "",
    arch: architectures.some((each) => each.startsWith("arm64")) ? "arm64" : "amd64",
    cpus: info.VCpuInfo?.DefaultVCpus ?? 0,
    memoryMiB: info.MemoryInfo?.SizeInMiB ?? 0,
    cpuMaker: toLabelValue(processor?.Manufacturer),
    cpuMhz: Math.round((processor?.SustainedClockSpeedInGhz ?? 0) * 1000) || undefined,
    hypervisor: info.Hypervisor,
    interfaces: card?.MaximumNetworkInterfaces ?? network?.MaximumNetworkInterfaces ?? 0,
    addressesPerInterface: network?.Ipv4AddressesPerInterface ?? 0,
    networkMbps: Math.round((gigabits ?? 0) * 1000) || undefined,
    ebsMbps: info.EbsInfo?.EbsOptimizedInfo?.MaximumBandwidthInMbps,
    localNvmeGB: storage?.NvmeSupport === "unsupported" ? undefined : storage?.TotalSizeInGB,
    networkCards: network?.MaximumNetworkCards === 1 ? undefined : network?.MaximumNetworkCards,
    efaInterfaces: network?.EfaInfo?.MaximumEfaInterfaces,
    capacityBlocks: info.SupportedUsageClasses?.includes("capacity-block") || undefined,
    encryptsInTransit: network?.EncryptionInTransitSupported ?? false,
    spot: info.SupportedUsageClasses?.includes("spot") ?? false,
    gpus: toInstanceDevices(info.GpuInfo?.Gpus?.[0]),
    accelerators: toInstanceDevices(neuron ?? info.InferenceAcceleratorInfo?.Accelerators?.[0]),
    neuronCores: (neuron?.CoreInfo?.Count ?? 0) * (neuron?.Count ?? 0) || undefined,
  };
}

async function main(source: string | undefined): Promise<void> {
  if (!source) throw new Error('Say where the data comes from, such as "EC2 in us-east-1".');
  const types: InstanceType[] = [];
  for await (const page of paginateDescribeInstanceTypes({ client: new EC2Client() }, {})) {
    types.push(...(page.InstanceTypes ?? []).map(toCatalogEntry));
  }
  types.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const header = `"source":${JSON.stringify(source)},\n"generated":"${new Date().toISOString().slice(0, 10)}"`;
  // Write one type per line, so that a refresh gives a readable diff.
  const rows = types.map((type) => JSON.stringify(type)).join(",\n");
  writeFileSync(join(__dirname, "../src/eks/instance-types.data.json"), `{${header},\n"types":[\n${rows}\n]}\n`);
  console.error(`Wrote ${types.length} instance types`);
}

main(process.argv[2]).catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
