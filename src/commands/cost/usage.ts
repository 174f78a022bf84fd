// The quantities that AWS would bill by the hour or the month, before prices are applied.
import { zoneCount } from "../../config/network";
import { nodeGroupsOf } from "../../config/node-groups";
import type { Config } from "../../config/resolve";
import type { EbsVolume } from "../../eks/ebs";
import type { FargateSize } from "../../eks/fargate";
import { type NodeGroup, onDemandCount } from "../../eks/resolve-node-group";
import { EKS_VERSIONS } from "../../eks/versions";
import { endpointServices, hasGatewayEndpoint } from "../../eks/vpc-endpoints";

export interface InstanceUsage {
  kind: "instances";
  /** The node group or NodePool of the instances, such as `Node group web`. */
  owner: string;
  type: string;
  isSpot: boolean;
  isAutoMode?: boolean;
  isWindows?: boolean;
  /** Whether pods on these instances select an architecture, or a capacity type. */
  needsArch?: boolean;
  needsCapacityType?: boolean;
}

export type Usage = { name: string; count: number } & (
  | { kind: "cluster" | "extendedSupport" | "natGateway" | "publicIpv4" | "vpcEndpoint" | "kmsKey" }
  | { kind: "loadBalancer"; type: "application" | "network" }
  | { kind: "volumes"; volume: EbsVolume }
  | InstanceUsage
  | ({ kind: "fargate" } & FargateSize)
  | { kind: "unknown"; why: string }
);

/** The counts of the billable resources in the `cluster` stack. */
export interface BillableCounts {
  /** The Kubernetes version. Absent for an existing cluster, whose control plane the stack does not create. */
  version?: string;
  allowsExtendedSupport: boolean;
  natGateways: number;
  addresses: number;
  /** The number of interface VPC endpoints, multiplied by the number of zones. */
  endpointInterfaces: number;
  keys: number;
  tier?: string;
  capabilities: number;
  transitAttachments: number;
}

export function clusterUsage(
  { version, allowsExtendedSupport, natGateways, addresses, endpointInterfaces, keys, ...otherCounts }: BillableCounts,
  today: string,
): Usage[] {
  // A version that is older than every entry of `EKS_VERSIONS` is past the end of standard support.
  const standardSupportEnd =
    EKS_VERSIONS[version ?? ""]?.standardEnds ??
    (Object.keys(EKS_VERSIONS).every((each) => each > (version ?? "")) ? "" : "never");
  const why = "billed by the hour, at a rate that is not looked up";
  const usages: Usage[] = [
    { kind: "cluster", name: "Control plane", count: version ? 1 : 0 },
    {
      kind: "extendedSupport",
      name: "Extended support",
      count: version && allowsExtendedSupport && today >= standardSupportEnd ? 1 : 0,
    },
    { kind: "natGateway", name: "NAT gateways", count: natGateways },
    { kind: "publicIpv4", name: "Public IPv4 addresses for NAT", count: addresses },
    { kind: "vpcEndpoint", name: "VPC endpoints", count: endpointInterfaces },
    { kind: "kmsKey", name: "KMS key for Secrets", count: keys },
    {
      kind: "unknown",
      name: `Control plane: ${otherCounts.tier}`,
      count: Number((otherCounts.tier ?? "standard") !== "standard"),
      why,
    },
    { kind: "unknown", name: "EKS Capabilities", count: otherCounts.capabilities, why },
    { kind: "unknown", name: "Transit gateway attachment", count: otherCounts.transitAttachments, why },
  ];
  return usages.filter(({ count }) => count);
}

const IN_OWN_TEMPLATE = "set in your own launch template";

/** The settings that decide what a node group costs. A config gives them directly, and a plan is read back into them. */
export type BillableNodeGroup = Pick<
  NodeGroup,
  "key" | "instanceTypes" | "capacityType" | "instancesDistribution" | "os" | "launchTemplate" | "disk"
>;

export function nodeGroupUsage(group: BillableNodeGroup, count: number, isPublic: boolean): Usage[] {
  const owner = `Node group ${group.key}`;
  const disks = `${owner}: disks`;
  // Without a launch template, EKS gives each node a gp2 disk.
  const volume = group.launchTemplate ? group.disk : { ...group.disk, type: "gp2" };
  const usages: Usage[] = [
    ...instanceUsage(group, owner, count),
    typeof group.launchTemplate === "object"
      ? { kind: "unknown", name: disks, count, why: IN_OWN_TEMPLATE }
      : { kind: "volumes", name: disks, count, volume },
    { kind: "publicIpv4", name: `${owner}: public IPv4 addresses`, count: isPublic ? count : 0 },
  ];
  return usages.filter((each) => each.count);
}

function instanceUsage(group: BillableNodeGroup, owner: string, count: number): Usage[] {
  const [type] = group.instanceTypes;
  if (!type) return [{ kind: "unknown", name: owner, count, why: IN_OWN_TEMPLATE }];
  if (group.capacityType === "capacityBlock")
    return [{ kind: "unknown", name: owner, count, why: "its Capacity Block was paid in advance" }];
  const onDemand = onDemandCount(group, count);
  const common = { kind: "instances", owner, type, isWindows: group.os === "windows" } as const;
  return [
    { ...common, name: owner, count: onDemand, isSpot: false },
    { ...common, name: onDemand ? `${owner}: spot` : owner, count: count - onDemand, isSpot: true },
  ];
}

export function isInPublicSubnets({ subnets }: NodeGroup, { network }: Config): boolean {
  return subnets === "public" || (!subnets && "vpcId" in network && !network.privateSubnets.length);
}

export function configUsage(config: Config, today: string): Usage[] {
  const { network, existingCluster } = config;
  const managedNetwork = !existingCluster && !("vpcId" in network) ? network : undefined;
  const natGateways = { none: 0, single: 1, perZone: zoneCount(config) }[managedNetwork?.nat ?? "none"];
  const endpoints = managedNetwork?.endpoints ?? managedNetwork?.nat === "none";
  const interfaceServices = endpoints
    ? endpointServices(endpoints === true ? [] : endpoints).filter((each) => !hasGatewayEndpoint(each))
    : [];
  const counts: BillableCounts = {
    version: existingCluster ? undefined : config.version,
    allowsExtendedSupport: config.upgradePolicy === "extended",
    natGateways,
    addresses: natGateways,
    endpointInterfaces: interfaceServices.length * zoneCount(config),
    keys: Number(!existingCluster && config.secretsEncryption === true),
    tier: config.controlPlaneTier,
    capabilities: Object.keys(config.capabilities).length,
    transitAttachments: Number(Boolean(managedNetwork && config.hybridNodes?.gatewayId?.startsWith("tgw-"))),
  };
  const groups = nodeGroupsOf(config).flatMap((group) =>
    nodeGroupUsage(group, group.size.initial, isInPublicSubnets(group, config)),
  );
  return [...clusterUsage(counts, today), ...groups];
}
