import { needsOneZone, type NodeGroup } from "../../../src/eks/resolve-node-group";
import { type Expr, tf } from "../../hcl/expression";
import { sortedUnique } from "../../hcl/sets";
import type { Network } from "../network";

/** The subnets in which a node group's instances are launched. */
export interface SubnetPlacement {
  subnetIds: Expr;
  isPublic: Expr;
  /** An error message if the placement is invalid, or "". */
  errorMessage: Expr;
}

export function subnetPlacementOf(group: NodeGroup, network: Network): SubnetPlacement {
  const { key, type, subnets, zones } = group;
  // Listed subnets need not be the cluster's, so their own settings decide on public addresses.
  if (Array.isArray(subnets))
    return { subnetIds: tf`${sortedUnique(subnets)}`, isPublic: tf`false`, errorMessage: tf`""` };

  const isPublic = subnets ? tf`${subnets === "public"}` : tf`alltrue(${network.subnets}[*].is_public)`;
  const inZones = zones ? tf`contains(${zones.toSorted()}, subnet.zone)` : tf`true`;
  const selectSubnets = (attribute: Expr, extraCondition = tf`true`): Expr =>
    tf`[for subnet in ${network.subnets} : ${attribute} if subnet.is_public == ${isPublic} && ${inZones} && ${extraCondition}]`;

  const matchingZones = selectSubnets(tf`subnet.zone`);
  const missingZones = zones ? tf`join(", ", setsubtract(${zones.toSorted()}, ${matchingZones}))` : tf`""`;
  const zonesWithoutPublicIps =
    type === "managed" ? selectSubnets(tf`subnet.zone`, tf`subnet.is_public && !subnet.gives_public_ips`) : tf`[]`;
  const tier = tf`(${isPublic} ? "public" : "private")`;
  const errorMessage = tf`${missingZones} != "" ?
      format("nodeGroups.%s.zones: there is no %s subnet in %s. List other zones.", ${key}, ${tier}, ${missingZones})
    : length(${matchingZones}) == 0 ?
      format("nodeGroups.%s.subnets: there is no %s subnet. Use the other kind, or list ids.", ${key}, ${tier})
    : length(${zonesWithoutPublicIps}) > 0 ?
      format(${NO_PUBLIC_IPS_MESSAGE}, ${key}, join(", ", ${zonesWithoutPublicIps}))
    : ""`;
  const inFirstZone = needsOneZone(group) ? tf`subnet.zone == sort(${matchingZones})[0]` : undefined;
  return { subnetIds: selectSubnets(tf`subnet.id`, inFirstZone), isPublic, errorMessage };
}

const NO_PUBLIC_IPS_MESSAGE =
  "nodeGroups.%s: EKS refuses a managed group in a public subnet that assigns no public addresses (%s). Have the VPC's owner turn on mapPublicIpOnLaunch, or use private subnets.";
