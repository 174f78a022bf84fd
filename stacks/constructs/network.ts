import type { Construct } from "constructs";
import { crossStackValue } from "../hcl/cross-stack";
import type { Block, Expr } from "../hcl/expression";

/** The attributes of a VPC. Pass each as `.text` or `.list`, in any stack. */
export interface NetworkAttributes {
  readonly vpcId: Expr;
  /** The VPC's first IPv4 range. */
  readonly cidr: Expr;
  readonly privateSubnetIds: Expr;
  readonly publicSubnetIds: Expr;
  /** The route tables of the private subnets, for peering or a transit gateway. */
  readonly privateRouteTableIds: Expr;
  readonly publicRouteTableIds: Expr;
}

/** A VPC as the cluster sees it, whether ekstack created it or it already existed. */
export interface Network extends NetworkAttributes {
  /** The CIDR ranges of a VPC that ekstack creates, or the id of an existing one. */
  readonly source: { cidr: string; podCidr?: string } | { vpcId: string };
  /** Every subnet, as a list of `{id, zone, is_public, gives_public_ips}`. */
  readonly subnets: Expr;
  /** The subnets that may hold the control plane, as a list of `{id, zone}`. */
  readonly clusterSubnets: Expr;
  /** What must be in place before a node can join. The control plane needs none of it. */
  readonly egress: Block[];
  /** Absent where pods share the subnets of their nodes. */
  readonly pods?: PodNetwork;
}

/** The subnets from which pods get their addresses. */
export interface PodNetwork {
  /** A name that changes whenever the subnets do. */
  readonly name: string;
  readonly idsByZone: Expr;
}

const OUTPUT_NAMES: Record<keyof NetworkAttributes, string> = {
  vpcId: "vpc_id",
  cidr: "vpc_cidr",
  privateSubnetIds: "private_subnet_ids",
  publicSubnetIds: "public_subnet_ids",
  privateRouteTableIds: "private_route_table_ids",
  publicRouteTableIds: "public_route_table_ids",
};

export function networkAttribute(network: Construct, name: keyof NetworkAttributes, value: Expr): Expr {
  return crossStackValue(network, OUTPUT_NAMES[name], value);
}
