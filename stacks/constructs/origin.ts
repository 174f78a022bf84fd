import type { Construct } from "constructs";
import type { RecordName } from "../../src/eks/addresses";
import { recordOnce } from "../hcl/blocks";
import { type Expr, tf } from "../hcl/expression";
import { Component } from "./component";

/** A record that the stack's first deploy makes. */
export class Origin extends Component {
  /** Tells this state from any other. Node groups are tagged with it. */
  readonly stateId: Expr;
  readonly isFirstDeploy: Expr;

  constructor(scope: Construct, id: string, name: RecordName = "node_groups") {
    super(scope, id);
    const record = recordOnce(this, name, tf`plantimestamp()`);
    this.stateId = tf`${record}.id`;
    // Through a local, so that a data source which asks is still read at plan.
    this.isFirstDeploy = this.local("is_first_deploy", tf`${record}.input == plantimestamp()`);
  }
}
