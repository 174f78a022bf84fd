import { DEFAULTS } from "./defaults";
import { findInstanceType, parseInstanceTypeName } from "./instance-types";
import { type ClusterId, nodeGroupRoleName } from "./names";
import type { NodeGroupDisk, NodeGroupSize, NodeGroupSsh, NodeGroupOptions } from "./node-group-options";
import { NODE_GROUP_LABELS, type AmiKind, osOfAmiType } from "./node-groups";
import { nodeGroupMaxPods } from "./vpc-cni";

const NODE_GROUP_DEFAULTS = {
  type: "managed",
  instanceTypes: DEFAULTS.instanceTypes,
  capacityType: "onDemand",
  os: DEFAULTS.os,
  labels: {},
  taints: [],
  tags: {},
  kubelet: {},
  policies: [],
  statements: [],
  securityGroups: [],
  clusterSecurityGroup: true,
  ssm: false,
  efa: false,
  localNvme: false,
  launchTemplate: true,
} as const;

type WithRequired<T, Keys extends keyof T> = Omit<T, Keys> & Required<Pick<T, Keys>>;

/** A node group with its defaults filled in, its shorthands expanded, and the AMI kind that its instance types need. */
export interface NodeGroup extends Omit<
  WithRequired<NodeGroupOptions, keyof typeof NODE_GROUP_DEFAULTS>,
  "size" | "ssh"
> {
  /** Its name in the config. */
  key: string;
  size: {
    min: number;
    max: number;
    /** Only if the user gave it. */
    desired?: number;
    /** The starting size of a new group that does not replace another. */
    initial: number;
  };
  disk: WithRequired<NodeGroupDisk, "sizeGiB" | "type">;
  ssh?: WithRequired<NodeGroupSsh, "securityGroups">;
  image: AmiKind;
  placementGroup: boolean | string;
  /** The user's labels and ours. */
  labels: Record<string, string>;
  /** The name of the role to create, unless `roleArn` is given. */
  roleName?: string;
  /** Whether the user set `roleName` or `roleArn`. */
  isRoleNamed: boolean;
}

/** Resolves the options of each node group, and returns the groups sorted by name. */
export function resolveNodeGroups(groups: Readonly<Record<string, NodeGroupOptions>>, cluster: ClusterId): NodeGroup[] {
  return Object.entries(groups)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, options]) => {
      const group = withDefaults(options, {
        ...NODE_GROUP_DEFAULTS,
        os: options.amiType ? osOfAmiType(options.amiType) : DEFAULTS.os,
      });
      const ssh = typeof group.ssh === "string" ? { keyName: group.ssh } : group.ssh;
      return {
        ...group,
        key,
        instanceTypes: [...new Set(group.instanceTypes)],
        size: resolveSize(group.size ?? DEFAULTS.groupSize, group.capacityType),
        disk: withDefaults(group.disk ?? {}, DEFAULTS.disk),
        ssh: ssh && { ...ssh, securityGroups: ssh.securityGroups ?? [] },
        image: { os: group.os, ...amiHardwareOf(group.instanceTypes[0] ?? "") },
        // A capacity reservation has its own placement, and EC2 refuses to launch it into another placement group.
        placementGroup: group.placementGroup ?? (group.efa && !usesCapacityReservation(group)),
        labels: { ...group.labels, [NODE_GROUP_LABELS.key]: key },
        taints: group.taints.toSorted((a, b) => (`${a.key} ${a.effect}` < `${b.key} ${b.effect}` ? -1 : 1)),
        roleName: group.roleArn ? undefined : (group.roleName ?? nodeGroupRoleName(cluster, key, group.os)),
        isRoleNamed: Boolean(group.roleArn ?? group.roleName),
      };
    });
}

/** Whether the group launches into reservations that it names. */
export function usesCapacityReservation({ capacityReservation = "open" }: NodeGroupOptions): boolean {
  return !["open", "none"].includes(capacityReservation);
}

/**
 * Sets `maxPods` for a group in a network with pod subnets. Without it, a node computes its limit as if its first
 * network interface held pods too.
 */
export function withPodSubnetMaxPods(group: NodeGroup, prefixes: boolean): NodeGroup {
  if (group.maxPods || group.kubelet.maxPods || group.os === "windows" || group.launchTemplate !== true) return group;
  return { ...group, maxPods: nodeGroupMaxPods(group.instanceTypes, { prefixes, customNetworking: true }) };
}

/** EFA's traffic cannot leave a zone, and a cluster placement group lies in one. */
export function needsOneZone({ efa, placementGroup }: NodeGroup): boolean {
  return efa || placementGroup === true;
}

/** Returns how many network cards every one of these types has, and how many of those support an EFA. */
export function networkCardsOf(names: readonly string[]): { cards: number; efas: number } {
  const types = names.map(findInstanceType);
  return {
    cards: Math.min(...types.map((type) => type?.networkCards ?? 1)),
    efas: Math.min(...types.map((type) => type?.efaInterfaces ?? 1)),
  };
}

/** Returns how many of `count` instances Auto Scaling launches as On-Demand. */
export function onDemandCount({ capacityType, instancesDistribution }: NodeGroupOptions, count: number): number {
  const {
    onDemandBaseCapacity: base = 0,
    onDemandPercentageAboveBaseCapacity: onDemandPercentage = capacityType === "spot" ? 0 : 100,
  } = instancesDistribution ?? {};
  return Math.min(count, base + Math.ceil((Math.max(0, count - base) * onDemandPercentage) / 100));
}

function withDefaults<T extends object, Keys extends keyof T>(
  options: T,
  defaults: { [K in Keys]: T[K] },
): WithRequired<T, Keys> {
  const definedEntries = Object.entries(options).filter(([, value]) => value !== undefined);
  return { ...defaults, ...Object.fromEntries(definedEntries) } as unknown as WithRequired<T, Keys>;
}

function resolveSize(size: number | NodeGroupSize, capacityType: NodeGroup["capacityType"]): NodeGroup["size"] {
  const { min, desired, max } = typeof size === "number" ? { min: size, desired: undefined, max: undefined } : size;
  const initial = desired ?? min ?? Math.min(DEFAULTS.groupSize, max ?? Infinity);
  // EKS wants a maximum of at least 1, so only `desired` can say that a group is empty.
  const resolved = {
    min: min ?? initial,
    max: max ?? Math.max(1, initial),
    desired: size === 0 ? 0 : desired,
    initial,
  };
  if (capacityType !== "capacityBlock") return resolved;
  // EKS scales a group to zero before its Capacity Block ends. With a higher minimum, a deploy would try to undo that.
  // A fixed size therefore becomes the desired size, which is applied only when it is edited.
  return { ...resolved, min: 0, desired: resolved.min === resolved.max ? initial : resolved.desired };
}

/**
 * Returns the architecture and device drivers that an instance type needs in its AMI. For a type that is newer than the
 * catalog, they are inferred from its name.
 */
export function amiHardwareOf(name: string): Omit<AmiKind, "os"> {
  const type = findInstanceType(name);
  const { category, family } = parseInstanceTypeName(name);
  const isNvidia = type ? type.gpus?.maker === "nvidia" : ["g", "gr", "p"].includes(category);
  return {
    arch: type?.arch ?? (/^[a-z]+\d+g/.test(family) ? "arm64" : "amd64"),
    devices: isNvidia ? "nvidia" : ["inf", "trn"].includes(category) ? "neuron" : "standard",
  };
}
