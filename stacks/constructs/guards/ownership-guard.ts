import type { Construct } from "constructs";
import { recordOnce } from "../../hcl/blocks";
import { tf } from "../../hcl/expression";
import { Component } from "../component";

/**
 * Refuses a change of `existingCluster`. Turning it on would remove the cluster's resource, together with its
 * `prevent_destroy`, and so delete the cluster.
 */
export class OwnershipGuard extends Component {
  constructor(scope: Construct, id: string, { existingCluster }: { existingCluster: boolean }) {
    super(scope, id);
    const condition = tf`self.input == ${existingCluster}`;
    const error_message = existingCluster
      ? "This state created the cluster, and existingCluster: true would delete it. Restore the earlier config."
      : "This state holds only additions to someone else's cluster. Restore existingCluster: true. To adopt the cluster, destroy those additions first.";
    const record = recordOnce(this, "existing_cluster", tf`${existingCluster}`);
    record.addOverride("lifecycle.postcondition", [{ condition, error_message }]);
  }
}
