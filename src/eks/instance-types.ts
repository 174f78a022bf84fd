import data from "./instance-types.data.json";

/** The GPUs or accelerators of one instance. Names are in the form that labels use. */
export interface InstanceDevices {
  name: string;
  maker: string;
  /** Zero where the instance has a slice of one device. */
  count: number;
  /** The memory of one device. */
  memoryMiB?: number;
}

export interface InstanceType {
  name: string;
  arch: "amd64" | "arm64";
  cpus: number;
  memoryMiB: number;
  cpuMaker?: string;
  cpuMhz?: number;
  /** Absent on bare metal. */
  hypervisor?: string;
  /** The network interfaces of the default network card, the only card that pods get IP addresses from. */
  interfaces: number;
  addressesPerInterface: number;
  networkMbps?: number;
  ebsMbps?: number;
  localNvmeGB?: number;
  /** Absent if the type has only one network card. */
  networkCards?: number;
  efaInterfaces?: number;
  capacityBlocks?: boolean;
  encryptsInTransit: boolean;
  spot: boolean;
  gpus?: InstanceDevices;
  accelerators?: InstanceDevices;
  neuronCores?: number;
}

/** Where the catalog came from, and the day that scripts/instance-types.ts wrote it. */
export const INSTANCE_CATALOG_INFO = { source: data.source, generated: data.generated };

export const INSTANCE_TYPES = data.types as readonly InstanceType[];

const BY_NAME = new Map(INSTANCE_TYPES.map((type) => [type.name, type]));

/** Undefined for a misspelt type, and for one newer than the catalog. */
export function findInstanceType(name: string): InstanceType | undefined {
  return BY_NAME.get(name);
}

/** `m7i-flex.large` is category m, generation 7, family m7i-flex, size large. */
export function parseInstanceTypeName(name: string): {
  category: string;
  generation: number;
  family: string;
  size: string;
} {
  const [family = "", size = ""] = name.split(".");
  const [, category = "", generation = "0"] = /^([a-z]+)(?:-\d+tb)?(\d+)/.exec(family) ?? [];
  return { category, generation: Number(generation), family, size };
}
