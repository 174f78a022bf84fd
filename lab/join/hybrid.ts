import type { Cluster } from "@aws-sdk/client-eks";
import { cidrContainsAddress } from "../aws/cidr";
import type { NetworkPathFacts } from "../aws/facts";
import { roleAllows, type NodeRole } from "../aws/node-role";
import { trustsService } from "../eks/rules/roles";
import { allowsRemoteAddress, routeTableOf } from "./network";

const REQUIRED_ACTIONS = ["eks:DescribeCluster", "ecr:BatchGetImage"];
const CREDENTIAL_SERVICES = ["ssm.amazonaws.com", "rolesanywhere.amazonaws.com"];

/**
 * Returns the first reason why a machine at this address cannot join the cluster, or undefined if it can. `role` is the
 * role of the cluster's HYBRID_LINUX access entry.
 */
export function hybridJoinFailureReason(
  address: string,
  cluster: Cluster,
  role: NodeRole | undefined,
  paths: NetworkPathFacts,
): string | undefined {
  const ranges = cluster.remoteNetworkConfig?.remoteNodeNetworks?.[0]?.cidrs ?? [];
  if (!ranges.some((range) => cidrContainsAddress(range, address)))
    return `${address} is in none of its remote node networks${ranges.length ? `: ${ranges.join(", ")}` : ""}`;
  if (!role) return "it has no access entry of type HYBRID_LINUX for a role that exists";
  if (!CREDENTIAL_SERVICES.some((service) => trustsService(role, service, "sts:AssumeRole")))
    return `role ${role.arn} trusts neither ${CREDENTIAL_SERVICES.join(" nor ")}`;
  const missingAction = REQUIRED_ACTIONS.find((action) => !roleAllows(role, action));
  if (missingAction) return `role ${role.arn} may not call ${missingAction}`;

  const unroutedSubnet = paths.subnets
    .filter(({ SubnetId = "" }) => cluster.resourcesVpcConfig?.subnetIds?.includes(SubnetId))
    .find(
      (subnet) =>
        !routeTableOf(subnet, paths.routeTables)?.Routes?.some(
          ({ DestinationCidrBlock: destinationCidr, TransitGatewayId, GatewayId }) =>
            destinationCidr &&
            cidrContainsAddress(destinationCidr, address) &&
            (TransitGatewayId ?? GatewayId?.startsWith("vgw-")),
        ),
    );
  if (unroutedSubnet) return `subnet ${unroutedSubnet.SubnetId} of the control plane has no route to ${address}`;
  const canReachEndpoint =
    cluster.resourcesVpcConfig?.endpointPublicAccess || allowsRemoteAddress(address, cluster, paths);
  return canReachEndpoint ? undefined : `security groups block ${address} from port 443 of the control plane`;
}
