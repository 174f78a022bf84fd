import type { Subnet } from "@aws-sdk/client-ec2";
import { type NetworkPeer, obstaclesTo, tcpPort } from "../../eks/connections";
import { clusterSecurityGroupIdOf, controlPlanePeer } from "../../eks/reachability";
import { routeTableOf } from "../../eks/vpc";
import type { RootCause } from "./diagnosis";
import type { DoctorSnapshot } from "./snapshot";

/** Without internet access, a node needs these VPC endpoints to look up its own name and to pull images. */
const REQUIRED_VPC_ENDPOINTS = ["ec2", "ecr.api", "ecr.dkr", "s3"];

/** Checks that a node in the subnet can reach AWS's services, through a default route or VPC endpoints. */
export function checkSubnetRoute(
  { vpc, endpoints }: DoctorSnapshot,
  subnet: Subnet,
  hasPublicAddress: boolean,
): RootCause | undefined {
  const table = routeTableOf(vpc, subnet.SubnetId);
  const defaultRoute = table?.Routes?.find(({ DestinationCidrBlock }) => DestinationCidrBlock === "0.0.0.0/0");
  const usesInternetGateway = defaultRoute?.GatewayId?.startsWith("igw-");
  if (defaultRoute && defaultRoute.State !== "blackhole" && (hasPublicAddress || !usesInternetGateway))
    return undefined;

  const services = endpoints.filter(({ State = "" }) => /^available$/i.test(State)).map((each) => each.ServiceName);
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

const INTERNET: NetworkPeer = { name: "the internet", groupIds: [], subnets: [] };

/** Checks that the security groups let a node and the control plane reach each other. */
export function checkSecurityGroups(snapshot: DoctorSnapshot, node: NetworkPeer): RootCause | undefined {
  const { vpc, cluster } = snapshot;
  const controlPlane = controlPlanePeer(snapshot);
  const clusterSecurityGroupId = clusterSecurityGroupIdOf(snapshot);
  // Without a private endpoint, nodes call the API from outside, where no security group of the cluster applies.
  const reachesApi = cluster.resourcesVpcConfig?.endpointPrivateAccess
    ? obstaclesTo(vpc, node, controlPlane, tcpPort(443)).length === 0
    : !obstaclesTo(vpc, node, INTERNET, tcpPort(443)).includes("egress");
  if (reachesApi && obstaclesTo(vpc, controlPlane, node, tcpPort(10250)).length === 0) return undefined;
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
