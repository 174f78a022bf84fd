import type { Subnet } from "@aws-sdk/client-ec2";
import type {
  Cluster,
  KubernetesNetworkConfigRequest,
  KubernetesNetworkConfigResponse,
  VpcConfigRequest,
  VpcConfigResponse,
} from "@aws-sdk/client-eks";
import ipaddr from "ipaddr.js";
import { cidrContains, cidrsOverlap } from "../../aws/cidr";
import type { NetworkFacts } from "../../aws/facts";
import { EksError, invalidParameter } from "../errors";

const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];
const UNSUPPORTED_ZONE_IDS = ["use1-az3", "usw1-az2", "cac1-az3", "apne1-az3"];
const FREE_ADDRESSES_NEEDED = 6;

const prefixLength = (cidr: string): number => ipaddr.IPv4.parseCIDR(cidr)[1];

const zonesOf = (subnets: Subnet[]): string[] =>
  [...new Set(subnets.map((subnet) => subnet.AvailabilityZone ?? ""))].sort();

const isInSupportedZone = (subnet: Subnet): boolean => !UNSUPPORTED_ZONE_IDS.includes(subnet.AvailabilityZoneId ?? "");

function validateClusterSubnets(cluster: Cluster, ids: string[], network: NetworkFacts): Subnet[] {
  const subnets = ids.map((id) => {
    const subnet = network.subnets.find(({ SubnetId }) => SubnetId === id);
    if (!subnet) throw invalidParameter(`The subnet ID '${id}' does not exist`);
    if ((subnet.AvailableIpAddressCount ?? 0) < FREE_ADDRESSES_NEEDED) {
      throw invalidParameter(`Subnet ${id} must have at least ${FREE_ADDRESSES_NEEDED} free IP addresses.`);
    }
    if (cluster.kubernetesNetworkConfig?.ipFamily === "ipv6" && !subnet.Ipv6CidrBlockAssociationSet?.length) {
      throw invalidParameter(`Subnet ${id} has no IPv6 CIDR block, which an ipv6 cluster requires.`);
    }
    return subnet;
  });
  if (new Set(subnets.map(({ VpcId }) => VpcId)).size > 1) {
    throw invalidParameter("Subnets specified must belong to the same VPC");
  }
  if (zonesOf(subnets).length < 2) throw invalidParameter("Subnets specified must be in at least two different AZs");
  const unsupportedSubnet = subnets.find((subnet) => !isInSupportedZone(subnet));
  if (unsupportedSubnet) {
    // The default VPC has a subnet in every zone of the region.
    const validZones = zonesOf(network.subnets.filter(isInSupportedZone));
    throw new EksError(
      "UnsupportedAvailabilityZoneException",
      400,
      `Cannot create cluster '${cluster.name}' because EKS does not support creating control plane instances in ` +
        `${unsupportedSubnet.AvailabilityZone}, the targeted availability zone. Use subnets in: ${validZones.join(", ")}`,
      { clusterName: cluster.name, validZones },
    );
  }
  return subnets;
}

function checkSecurityGroups(ids: string[], vpcId: string | undefined, network: NetworkFacts): void {
  if (ids.length > 5) throw invalidParameter("A cluster can have at most 5 security groups.");
  for (const id of ids) {
    const group = network.securityGroups.find(({ GroupId }) => GroupId === id);
    if (!group) throw invalidParameter(`The security group '${id}' does not exist`);
    if (group.VpcId !== vpcId) throw invalidParameter(`Security group ${id} is not in the VPC of the subnets.`);
  }
}

/** Validates and returns the endpoint access settings after `request` is merged into `current`. */
export function validateEndpointAccess(current: VpcConfigResponse, request: VpcConfigRequest): VpcConfigResponse {
  const access = {
    endpointPublicAccess: request.endpointPublicAccess ?? current.endpointPublicAccess ?? true,
    endpointPrivateAccess: request.endpointPrivateAccess ?? current.endpointPrivateAccess ?? false,
    publicAccessCidrs: request.publicAccessCidrs?.length
      ? request.publicAccessCidrs
      : (current.publicAccessCidrs ?? ["0.0.0.0/0"]),
  };
  if (!access.endpointPublicAccess && !access.endpointPrivateAccess) {
    throw invalidParameter("Private and public endpoint access cannot both be false");
  }
  const invalidCidr = access.publicAccessCidrs.find((cidr) => !ipaddr.isValidCIDR(cidr));
  if (invalidCidr !== undefined)
    throw invalidParameter(`The following CIDR is invalid in publicAccessCidrs: ${invalidCidr}`);
  return access;
}

export function validateVpcConfigCreate(
  cluster: Cluster,
  request: VpcConfigRequest,
  network: NetworkFacts,
): VpcConfigResponse {
  const { subnetIds = [], securityGroupIds = [] } = request;
  const vpcId = validateClusterSubnets(cluster, subnetIds, network)[0]?.VpcId;
  checkSecurityGroups(securityGroupIds, vpcId, network);
  return { vpcId, subnetIds, securityGroupIds, ...validateEndpointAccess({}, request) };
}

/**
 * Validates a change of subnets or security groups. `zones` are the zones of the cluster's original subnets, which may
 * since have been deleted.
 */
export function validateVpcConfigUpdate(
  cluster: Cluster,
  request: VpcConfigRequest,
  network: NetworkFacts,
  zones: string[],
): VpcConfigResponse {
  const current = cluster.resourcesVpcConfig ?? {};
  if (request.subnetIds) {
    const subnets = validateClusterSubnets(cluster, request.subnetIds, network);
    if (subnets[0]?.VpcId !== current.vpcId) throw invalidParameter(`Subnets must belong to VPC ${current.vpcId}`);
    if (zonesOf(subnets).join() !== zones.join()) {
      throw invalidParameter(`Subnets must be in exactly the AZs that the cluster was created in: ${zones.join(", ")}`);
    }
  }
  checkSecurityGroups(request.securityGroupIds ?? [], current.vpcId, network);
  const { subnetIds = current.subnetIds, securityGroupIds = current.securityGroupIds } = request;
  return { ...current, subnetIds, securityGroupIds };
}

export function zonesOfCluster(cluster: Cluster, network: NetworkFacts): string[] {
  return zonesOf(
    network.subnets.filter(({ SubnetId = "" }) => cluster.resourcesVpcConfig?.subnetIds?.includes(SubnetId)),
  );
}

/** Validates and returns the CIDR range from which Services get their addresses. */
export function validateServiceCidr(
  { ipFamily = "ipv4", serviceIpv4Cidr: cidr }: KubernetesNetworkConfigRequest,
  vpcId: string | undefined,
  network: NetworkFacts,
): KubernetesNetworkConfigResponse {
  if (ipFamily === "ipv6") {
    if (cidr) throw invalidParameter("serviceIpv4Cidr cannot be specified when ipFamily is ipv6.");
    return { ipFamily, serviceIpv6Cidr: "fd00:ec2:1ab::/108" };
  }
  if (ipFamily !== "ipv4") throw invalidParameter("ipFamily must be ipv4 or ipv6.");
  const vpc = network.vpcs.find(({ VpcId }) => VpcId === vpcId);
  const vpcCidrs = (vpc?.CidrBlockAssociationSet ?? []).flatMap(({ CidrBlock }) => CidrBlock ?? []);
  if (!cidr) {
    const vpcUsesTenRange = vpcCidrs.some((block) => cidrsOverlap("10.0.0.0/8", block));
    return { ipFamily, serviceIpv4Cidr: vpcUsesTenRange ? "172.20.0.0/16" : "10.100.0.0/16" };
  }
  if (!ipaddr.IPv4.isValidCIDRFourPartDecimal(cidr) || !PRIVATE_RANGES.some((range) => cidrContains(range, cidr))) {
    throw invalidParameter(`serviceIpv4Cidr ${cidr} must lie within ${PRIVATE_RANGES.join(", ")}.`);
  }
  if (prefixLength(cidr) < 12 || prefixLength(cidr) > 24) {
    throw invalidParameter(`serviceIpv4Cidr ${cidr} must be between /24 and /12.`);
  }
  const overlappingCidr = vpcCidrs.find((block) => cidrsOverlap(block, cidr));
  if (overlappingCidr) throw invalidParameter(`serviceIpv4Cidr ${cidr} overlaps with the VPC's ${overlappingCidr}.`);
  return { ipFamily, serviceIpv4Cidr: cidr };
}
