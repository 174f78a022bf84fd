import type { Construct } from "constructs";
import type { RecordName } from "../../src/eks/terraform-addresses";
import { recordOnce } from "../hcl/blocks";
import { type Expr, tf } from "../hcl/expression";
import { Component } from "./component";

/** A `terraform_data` record that the stack's first deploy creates. */
export class FirstDeployRecord extends Component {
  /** Distinguishes this state from any other. Node groups are tagged with it. */
  readonly stateId: Expr;
  readonly isFirstDeploy: Expr;

  constructor(scope: Construct, id: string, name: RecordName = "node_groups") {
    super(scope, id);
    const record = recordOnce(this, name, tf`plantimestamp()`);
    this.stateId = tf`${record}.id`;
    // This is a local, so that a data source which uses it is still read at plan.
    this.isFirstDeploy = this.local("is_first_deploy", tf`${record}.input == plantimestamp()`);
  }
}
