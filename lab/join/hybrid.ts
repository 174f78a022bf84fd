import type { Cluster } from "@aws-sdk/client-eks";
import { holdsAddress } from "../aws/cidr";
import type { PathFacts } from "../aws/facts";
import { allows, type NodeRole } from "../aws/permissions";
import { trusts } from "../eks/rules/roles";
import { admitsRemote, routeTableOf } from "./network";

const NEEDS = ["eks:DescribeCluster", "ecr:BatchGetImage"];
const CREDENTIALS = ["ssm.amazonaws.com", "rolesanywhere.amazonaws.com"];

/**
 * Returns the first reason why a machine at this address cannot join the cluster, or undefined if it can. `role` is the
 * role of the cluster's HYBRID_LINUX access entry.
 */
export function hybridFault(
  address: string,
  cluster: Cluster,
  role: NodeRole | undefined,
  paths: PathFacts,
): string | undefined {
  const ranges = cluster.remoteNetworkConfig?.remoteNodeNetworks?.[0]?.cidrs ?? [];
  if (!ranges.some((range) => holdsAddress(range, address)))
    return `${address} is in none of its remote node networks${ranges.length ? `: ${ranges.join(", ")}` : ""}`;
  if (!role) return "it has no access entry of type HYBRID_LINUX for a role that exists";
  if (!CREDENTIALS.some((service) => trusts(role, service, "sts:AssumeRole")))
    return `role ${role.arn} trusts neither ${CREDENTIALS.join(" nor ")}`;
  const missing = NEEDS.find((action) => !allows(role, action));
  if (missing) return `role ${role.arn} may not call ${missing}`;

  const unrouted = paths.subnets
    .filter(({ SubnetId = "" }) => cluster.resourcesVpcConfig?.subnetIds?.includes(SubnetId))
    .find(
      (subnet) =>
        !routeTableOf(subnet, paths.routeTables)?.Routes?.some(
          ({ DestinationCidrBlock: to, TransitGatewayId, GatewayId }) =>
            to && holdsAddress(to, address) && (TransitGatewayId ?? GatewayId?.startsWith("vgw-")),
        ),
    );
  if (unrouted) return `subnet ${unrouted.SubnetId} of the control plane has no route to ${address}`;
  const isReached = cluster.resourcesVpcConfig?.endpointPublicAccess || admitsRemote(address, cluster, paths);
  return isReached ? undefined : `security groups block ${address} from port 443 of the control plane`;
}
