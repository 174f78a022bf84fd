import * as ec2 from "@aws-sdk/client-ec2";
import type { Cluster } from "@aws-sdk/client-eks";
import ipaddr from "ipaddr.js";
import { allPages, type Aws, vpcFilter } from "../../clients/aws/aws";
import { cidrsOverlap } from "../../eks/cidr";
import type { RootCause } from "./diagnosis";

export interface Vpc {
  id: string;
  subnets: ec2.Subnet[];
  groups: ec2.SecurityGroup[];
  tables: ec2.RouteTable[];
  endpoints: ec2.VpcEndpoint[];
}

export async function readVpc(aws: Aws, cluster: Cluster): Promise<Vpc> {
  const id = cluster.resourcesVpcConfig?.vpcId ?? "";
  const paginatorConfig = { client: aws.client(ec2.EC2) };
  const [subnets, groups, tables, endpoints] = await Promise.all([
    allPages(ec2.paginateDescribeSubnets(paginatorConfig, vpcFilter(id)), (page) => page.Subnets),
    allPages(ec2.paginateDescribeSecurityGroups(paginatorConfig, vpcFilter(id)), (page) => page.SecurityGroups),
    allPages(ec2.paginateDescribeRouteTables(paginatorConfig, vpcFilter(id)), (page) => page.RouteTables),
    allPages(ec2.paginateDescribeVpcEndpoints(paginatorConfig, vpcFilter(id)), (page) => page.VpcEndpoints),
  ]);
  return { id, subnets, groups, tables, endpoints };
}

/** Without internet access, a node needs these VPC endpoints to look up its own name and to pull images. */
const REQUIRED_VPC_ENDPOINTS = ["ec2", "ecr.api", "ecr.dkr", "s3"];

export function routeTableOf({ tables }: Vpc, subnetId: string | undefined): ec2.RouteTable | undefined {
  const findAssociatedTable = (test: (each: ec2.RouteTableAssociation) => unknown): ec2.RouteTable | undefined =>
    tables.find(({ Associations = [] }) => Associations.some(test));
  return findAssociatedTable(({ SubnetId }) => SubnetId === subnetId) ?? findAssociatedTable(({ Main }) => Main);
}

/** Checks that a node in the subnet can reach AWS's services, through a default route or VPC endpoints. */
export function checkSubnetRoute(vpc: Vpc, subnet: ec2.Subnet, hasPublicAddress: boolean): RootCause | undefined {
  const table = routeTableOf(vpc, subnet.SubnetId);
  const defaultRoute = table?.Routes?.find(({ DestinationCidrBlock }) => DestinationCidrBlock === "0.0.0.0/0");
  const usesInternetGateway = defaultRoute?.GatewayId?.startsWith("igw-");
  if (defaultRoute && defaultRoute.State !== "blackhole" && (hasPublicAddress || !usesInternetGateway))
    return undefined;

  const services = vpc.endpoints.filter(({ State = "" }) => /^available$/i.test(State)).map((each) => each.ServiceName);
  const missingEndpoints = REQUIRED_VPC_ENDPOINTS.filter(
    (name) => !services.some((service) => service?.endsWith(`.${name}`)),
  );
  if (missingEndpoints.length === 0) return undefined;
  const cause =
    defaultRoute && defaultRoute.State !== "blackhole"
      ? "is public, but nodes get no public address there"
      : `has no working default route in ${table?.RouteTableId}`;
  return {
    rule: "subnet-no-route",
    why: `subnet ${subnet.SubnetId} ${cause}, and the VPC has no endpoint for ${missingEndpoints.join(", ")}`,
    fix: "use private subnets that route to a NAT gateway, or add those endpoints. `ekstack deploy` restores a network that ekstack created.",
  };
}

/** One end of a connection. */
interface NetworkPeer {
  groupIds: readonly (string | undefined)[];
  cidrs: readonly (string | undefined)[];
}

/** Whether the rule may admit the peer. When in doubt it returns true, so that only certain problems are reported. */
function ruleAllowsPeer(rule: ec2.IpPermission, port: number, peer: NetworkPeer): boolean {
  const { IpProtocol = "", FromPort = 0, ToPort = 0, IpRanges = [], UserIdGroupPairs = [], PrefixListIds = [] } = rule;
  if (IpProtocol !== "-1" && !(/^(tcp|6)$/.test(IpProtocol) && FromPort <= port && port <= ToPort)) return false;
  return (
    PrefixListIds.length > 0 ||
    UserIdGroupPairs.some(({ GroupId }) => peer.groupIds.includes(GroupId)) ||
    IpRanges.some(({ CidrIp }) =>
      peer.cidrs.some((cidr) => CidrIp && ipaddr.isValidCIDR(cidr ?? "") && cidrsOverlap(CidrIp, cidr ?? "")),
    )
  );
}

/** Checks that the security groups let a node and the control plane reach each other. Network ACLs are not read. */
export function checkSecurityGroups(vpc: Vpc, cluster: Cluster, node: NetworkPeer): RootCause | undefined {
  if (cluster.kubernetesNetworkConfig?.ipFamily === "ipv6" && hasIpv6Rules(vpc, node)) return undefined;
  const {
    clusterSecurityGroupId,
    securityGroupIds = [],
    subnetIds = [],
    ...endpointSettings
  } = cluster.resourcesVpcConfig ?? {};
  const controlPlane: NetworkPeer = {
    groupIds: [clusterSecurityGroupId, ...securityGroupIds],
    cidrs: vpc.subnets.filter(({ SubnetId = "" }) => subnetIds.includes(SubnetId)).map(({ CidrBlock }) => CidrBlock),
  };
  const allows = (
    localPeer: NetworkPeer,
    direction: "IpPermissions" | "IpPermissionsEgress",
    port: number,
    peer: NetworkPeer,
  ): boolean =>
    vpc.groups.some(
      (group) =>
        localPeer.groupIds.includes(group.GroupId) && group[direction]?.some((r) => ruleAllowsPeer(r, port, peer)),
    );
  const canConnect = (source: NetworkPeer, destination: NetworkPeer, port: number): boolean =>
    allows(source, "IpPermissionsEgress", port, destination) && allows(destination, "IpPermissions", port, source);

  // Without a private endpoint, nodes call the API from outside, where no security group of the cluster applies.
  const reachesApi = endpointSettings.endpointPrivateAccess
    ? canConnect(node, controlPlane, 443)
    : allows(node, "IpPermissionsEgress", 443, { groupIds: [], cidrs: ["0.0.0.0/0"] });
  if (reachesApi && canConnect(controlPlane, node, 10250)) return undefined;
  const blockedPathText = reachesApi
    ? "the control plane cannot reach port 10250 of a node"
    : "a node cannot reach port 443 of the control plane";
  return {
    rule: "security-groups-closed",
    why: `with security groups ${node.groupIds.join(", ") || "none"}, ${blockedPathText}`,
    fix: node.groupIds.includes(clusterSecurityGroupId)
      ? `give ${clusterSecurityGroupId} back its rules: all traffic in from itself, and all traffic out.`
      : `add the cluster's own group, ${clusterSecurityGroupId}. In a NodeClass, write \`id: \${node_security_group_id}\`.`,
  };
}

function hasIpv6Rules({ groups }: Vpc, node: NetworkPeer): boolean {
  return groups.some(
    ({ GroupId, IpPermissions = [] }) =>
      node.groupIds.includes(GroupId) && IpPermissions.some(({ Ipv6Ranges = [] }) => Ipv6Ranges.length > 0),
  );
}

/** EC2's filters take `*` and `?` as wildcards, and so do IAM's actions. */
export function matchesGlob(glob: string, text: string | undefined, flags = ""): boolean {
  const pattern = glob
    .replace(/[.+^${}()|[\]\\]/g, "\\$&")
    .replaceAll("*", ".*")
    .replaceAll("?", ".");
  return text !== undefined && new RegExp(`^${pattern}$`, flags).test(text);
}
