import type { Construct } from "constructs";
import { memoize } from "es-toolkit/function/memoize";
import { rawDataSource } from "../hcl/blocks";
import { tf } from "../hcl/expression";
import { Component } from "./component";

/** Looks up subnets that are given by their CIDR range. */
export class SubnetCidrLookup extends Component {
  private readonly idOf = memoize((cidr: string): string => {
    const name = `range_${cidr.replace(/\D/g, "_")}`;
    return tf`${rawDataSource(this, "aws_subnet", name, { vpc_id: this.vpcId, cidr_block: cidr })}.id`.text;
  });

  constructor(
    scope: Construct,
    id: string,
    private readonly vpcId: string,
  ) {
    super(scope, id);
  }

  /** Returns the list with each CIDR range replaced by the id of its subnet. */
  toSubnetIds(subnets: readonly string[]): string[] {
    return subnets.map((each) => (/^[\d.]+\/\d+$/.test(each) ? this.idOf(each) : each));
  }
}
