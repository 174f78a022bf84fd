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
  const chosen = (what: Expr, also = tf`true`): Expr =>
    tf`[for subnet in ${network.subnets} : ${what} if subnet.is_public == ${isPublic} && ${inZones} && ${also}]`;

  const found = chosen(tf`subnet.zone`);
  const lacking = zones ? tf`join(", ", setsubtract(${zones.toSorted()}, ${found}))` : tf`""`;
  const closed =
    type === "managed" ? chosen(tf`subnet.zone`, tf`subnet.is_public && !subnet.gives_public_ips`) : tf`[]`;
  const tier = tf`(${isPublic} ? "public" : "private")`;
  const fault = tf`${lacking} != "" ?
      format("nodeGroups.%s.zones: there is no %s subnet in %s. List other zones.", ${key}, ${tier}, ${lacking})
    : length(${found}) == 0 ?
      format("nodeGroups.%s.subnets: there is no %s subnet. Use the other kind, or list ids.", ${key}, ${tier})
    : length(${closed}) > 0 ?
      format(${NO_PUBLIC_IPS_MESSAGE}, ${key}, join(", ", ${closed}))
    : ""`;
  const inFirstZone = needsOneZone(group) ? tf`subnet.zone == sort(${found})[0]` : undefined;
  return { subnetIds: chosen(tf`subnet.id`, inFirstZone), isPublic, errorMessage: fault };
}

const NO_PUBLIC_IPS_MESSAGE =
  "nodeGroups.%s: EKS refuses a managed group in a public subnet that assigns no public addresses (%s). Ask the VPC's owner to turn that on, or use private subnets.";
