import type { Construct } from "constructs";
import { POD_SUBNET_TAG } from "../../src/eks/tags";
import { withReason, forEach, rawResource } from "../hcl/blocks";
import { type Block, EACH_KEY, type Expr, tf } from "../hcl/expression";
import { text } from "../hcl/text";
import { Component } from "./component";
import type { PodNetwork } from "./network";

export const ZONE_LETTERS = "abcdefg";

/** A zone's letter picks its range, so that adding or reordering zones renumbers nothing. */
export const ZONE_INDEX = tf`index(split("", ${ZONE_LETTERS}), substr(each.key, -1, 1))`;

export interface PodSubnetsProps {
  clusterName: string;
  vpcId: Expr;
  cidr: string;
  zones: Expr;
  /** The private route tables, by zone. */
  privateTables: Block;
}

/** A secondary CIDR range of the VPC for pods, with a subnet in each zone that uses the zone's private route table. */
export class PodSubnets extends Component implements PodNetwork {
  readonly name: string;
  readonly idsByZone: Expr;
  readonly routing: Block;

  constructor(scope: Construct, id: string, { clusterName, vpcId, cidr, zones, privateTables }: PodSubnetsProps) {
    super(scope, id);
    this.name = cidr;
    const perZone = (block: Block): Block => forEach(tf`toset(${zones})`, block);
    const cidrAssociation = rawResource(this, "aws_vpc_ipv4_cidr_block_association", "pods", {
      vpc_id: vpcId,
      cidr_block: cidr,
    });
    const subnet = {
      vpc_id: vpcId,
      availability_zone: EACH_KEY,
      cidr_block: tf`cidrsubnet(${cidr}, 3, ${ZONE_INDEX})`,
      // These subnets have none of the tags by which nodes and load balancers discover their subnets.
      tags: { Name: text`${clusterName}-pods-${EACH_KEY}`, [POD_SUBNET_TAG]: clusterName },
    };
    const subnets = perZone(
      withReason(
        "For the addresses of pods.",
        rawResource(this, "aws_subnet", "pods", subnet, { dependsOn: [cidrAssociation] }),
      ),
    );
    this.routing = perZone(
      rawResource(this, "aws_route_table_association", "pods", {
        subnet_id: tf`${subnets}[each.key].id`,
        route_table_id: tf`${privateTables}[each.key].id`,
      }),
    );
    this.idsByZone = tf`{for zone, subnet in ${subnets} : zone => subnet.id}`;
  }
}
