import type { Instance, IpPermission, RouteTable, Subnet } from "@aws-sdk/client-ec2";
import type { Cluster } from "@aws-sdk/client-eks";
import { cidrContains } from "../aws/cidr";
import type { NetworkPathFacts } from "../aws/facts";

/** One end of a connection: its security groups, and the ranges that its address may lie in. */
export interface ConnectionEnd {
  groupIds: string[];
  cidrs: string[];
}

/** The VPC endpoints that a node without internet access needs, to look up its own name and to pull aws-node. */
const REQUIRED_VPC_ENDPOINTS = ["ec2", "ecr.api", "ecr.dkr", "s3"];

function rulesAllow(rules: IpPermission[], port: number, peer: ConnectionEnd): boolean {
  const rulesForPort = rules.filter(
    ({ IpProtocol = "", FromPort = 0, ToPort = 0 }) =>
      IpProtocol === "-1" || (["tcp", "6"].includes(IpProtocol) && FromPort <= port && port <= ToPort),
  );
  const ranges = rulesForPort.flatMap(({ IpRanges = [] }) => IpRanges.flatMap(({ CidrIp }) => CidrIp ?? []));
  return (
    rulesForPort.some(({ UserIdGroupPairs = [] }) =>
      UserIdGroupPairs.some(({ GroupId = "" }) => peer.groupIds.includes(GroupId)),
    ) || peer.cidrs.every((cidr) => ranges.some((range) => cidrContains(range, cidr)))
  );
}

export function canConnect(
  from: ConnectionEnd,
  to: ConnectionEnd,
  port: number,
  { securityGroups }: Pick<NetworkPathFacts, "securityGroups">,
): boolean {
  const rulesOf = ({ groupIds }: ConnectionEnd, direction: "IpPermissions" | "IpPermissionsEgress"): IpPermission[] =>
    securityGroups.filter(({ GroupId = "" }) => groupIds.includes(GroupId)).flatMap((group) => group[direction] ?? []);
  return (
    rulesAllow(rulesOf(from, "IpPermissionsEgress"), port, to) && rulesAllow(rulesOf(to, "IpPermissions"), port, from)
  );
}

/** Whether the cluster's security groups admit an address outside the VPC to the private endpoint. */
export function allowsRemoteAddress(
  address: string,
  { resourcesVpcConfig: vpc }: Cluster,
  { securityGroups }: NetworkPathFacts,
): boolean {
  const ids = [vpc?.clusterSecurityGroupId, ...(vpc?.securityGroupIds ?? [])];
  const rules = securityGroups
    .filter(({ GroupId }) => ids.includes(GroupId))
    .flatMap((group) => group.IpPermissions ?? []);
  return rulesAllow(rules, 443, { groupIds: [], cidrs: [`${address}/32`] });
}

export function routeTableOf(subnet: Subnet, routeTables: RouteTable[]): RouteTable | undefined {
  const tables = routeTables.filter(({ VpcId }) => VpcId === subnet.VpcId);
  return (
    tables.find(({ Associations }) => Associations?.some(({ SubnetId }) => SubnetId === subnet.SubnetId)) ??
    tables.find(({ Associations }) => Associations?.some(({ Main }) => Main))
  );
}

/**
 * Returns where the subnet's default route leads: `public` for an internet gateway, or `private` for any target that
 * needs no public address, such as a NAT gateway.
 */
export function defaultRouteKindOf(subnet: Subnet, routeTables: RouteTable[]): "public" | "private" | undefined {
  const table = routeTableOf(subnet, routeTables);
  const route = table?.Routes?.find(({ DestinationCidrBlock }) => DestinationCidrBlock === "0.0.0.0/0");
  // A default VPC has an internet gateway on AWS, but not in moto.
  if (!route) return subnet.DefaultForAz ? "public" : undefined;
  return route.GatewayId?.startsWith("igw-") ? "public" : "private";
}

function routeFailureReason(instance: Instance, cluster: Cluster, facts: NetworkPathFacts): string | undefined {
  const subnet = facts.subnets.find(({ SubnetId }) => SubnetId === instance.SubnetId);
  const defaultRouteKind = subnet && defaultRouteKindOf(subnet, facts.routeTables);
  if (defaultRouteKind === "private" || (defaultRouteKind === "public" && instance.PublicIpAddress)) return undefined;
  const cause = defaultRouteKind
    ? `it has no public address in public subnet ${instance.SubnetId}`
    : `subnet ${instance.SubnetId} has no default route`;
  if (!cluster.resourcesVpcConfig?.endpointPrivateAccess) return `${cause}, and the cluster's endpoint is public only`;
  const vpcEndpoints = facts.endpoints.filter(
    ({ VpcId, State }) => VpcId === instance.VpcId && !/^delet/i.test(State ?? ""),
  );
  const missingEndpoints = REQUIRED_VPC_ENDPOINTS.filter(
    (name) => !vpcEndpoints.some(({ ServiceName }) => ServiceName?.endsWith(`.${name}`)),
  );
  return missingEndpoints.length > 0
    ? `${cause}, and its VPC has no endpoint for ${missingEndpoints.join(", ")}`
    : undefined;
}

/** Returns why the instance and the control plane cannot reach each other, or undefined if they can. */
export function networkFailureReason(
  instance: Instance,
  cluster: Cluster,
  facts: NetworkPathFacts,
): string | undefined {
  const {
    vpcId,
    subnetIds = [],
    securityGroupIds = [],
    clusterSecurityGroupId = "",
  } = cluster.resourcesVpcConfig ?? {};
  if (instance.VpcId !== vpcId) return `it is not in the cluster's VPC, ${vpcId}`;
  const node: ConnectionEnd = {
    groupIds: (instance.SecurityGroups ?? []).map(({ GroupId = "" }) => GroupId),
    cidrs: [`${instance.PrivateIpAddress}/32`],
  };
  const controlPlane: ConnectionEnd = {
    groupIds: [clusterSecurityGroupId, ...securityGroupIds],
    cidrs: subnetIds.map((id) => facts.subnets.find(({ SubnetId }) => SubnetId === id)?.CidrBlock ?? "0.0.0.0/0"),
  };
  if (!canConnect(node, controlPlane, 443, facts))
    return "security groups block its traffic to port 443 of the control plane";
  if (!canConnect(controlPlane, node, 10250, facts))
    return "security groups block the control plane from its port 10250";
  return routeFailureReason(instance, cluster, facts);
}
