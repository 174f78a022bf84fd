import { memoize } from "es-toolkit/function/memoize";
import { forEach, rawDataSource } from "../hcl/blocks";
import { EACH_KEY, type Expr, tf } from "../hcl/expression";
import { Component } from "./component";
import { networkAttribute, type Network } from "./network";

/** A VPC that is only read. Its route tables are looked up on first use. */
export abstract class ReadOnlyNetwork extends Component implements Network {
  abstract readonly source: { vpcId: string };
  abstract readonly vpcId: Expr;
  abstract readonly cidr: Expr;
  abstract readonly subnets: Expr;
  abstract readonly privateSubnetIds: Expr;
  abstract readonly publicSubnetIds: Expr;
  abstract readonly clusterSubnets: Expr;
  readonly egress = [];

  private allTables?: Expr;
  private readonly tablesOf = memoize((tier: "private" | "public"): Expr => {
    const tableIdsBySubnet = tf`merge([for table in ${this.routeTables} : {for link in table.associations :
      (link.main ? "main" : link.subnet_id) => table.id...}]...)`;
    const ids = tf`distinct([for id in ${this[`${tier}SubnetIds`]} : try(${tableIdsBySubnet}[id][0], ${tableIdsBySubnet}.main[0])])`;
    return networkAttribute(this, `${tier}RouteTableIds`, ids);
  });

  get privateRouteTableIds(): Expr {
    return this.tablesOf("private");
  }

  get publicRouteTableIds(): Expr {
    return this.tablesOf("public");
  }

  /** All route tables of the VPC. A subnet that is associated with none of them uses the main one. */
  protected get routeTables(): Expr {
    return (this.allTables ??= tf`${forEach(
      tf`toset(${rawDataSource(this, "aws_route_tables", "existing", { vpc_id: this.vpcId })}.ids)`,
      rawDataSource(this, "aws_route_table", "existing", { route_table_id: EACH_KEY }),
    )}`);
  }
}
