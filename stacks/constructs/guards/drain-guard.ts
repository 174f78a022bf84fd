import type { Construct } from "constructs";
import { WILL_DRAIN_VARIABLE } from "../../../src/eks/terraform-addresses";
import { DRAINED_TAG } from "../../../src/eks/node-groups";
import { UNDRAINED_GROUP_MESSAGE } from "../../../src/eks/refusal-messages";
import { NamedBlock, rawDataSource, terraformData } from "../../hcl/blocks";
import { type Block, type Expr, tf } from "../../hcl/expression";
import { Component, referenceTo } from "../component";
import type { LiveNodeGroups } from "../node-groups/live-groups";

export interface DrainGuardProps {
  live: LiveNodeGroups;
  /** The AWS names of the node groups that are kept. */
  keptGroupNames: Expr;
  /** The capacity that must exist before any node is drained. */
  dependsOn: Block[];
}

/**
 * Replaces the drain step where that cannot run. Terraform deletes a node group only after this `terraform_data` record
 * is updated, and the update fails while the group has an instance that `ekstack drain` has not tagged. So the removal
 * of a group is refused at plan. A replacement is detected only once the new group has a name, so that deploy stops
 * with both groups running.
 */
export class DrainGuard extends Component {
  constructor(scope: Construct, id: string, { live, keptGroupNames, dependsOn }: DrainGuardProps) {
    super(scope, id);
    const removedGroups = this.local(
      "leaving_groups",
      tf`[for group in ${live.all} : group if !contains(${keptGroupNames}, group.name)]`,
    );
    // An EC2 filter needs at least one value, and "-" matches nothing.
    const scalingGroups = tf`concat(["-"], flatten([for group in ${removedGroups} :
      try(group.managed.resources[0].autoscaling_groups[*].name, [group.name])]))`;
    const instanceIds = (name: string, ...extraFilters: object[]): Expr => {
      const filter = [{ name: "tag:aws:autoscaling:groupName", values: scalingGroups }, ...extraFilters];
      return tf`${rawDataSource(this, "aws_instances", name, { filter, instance_state_names: ["pending", "running"] })}.ids`;
    };
    // Only a drain of today or yesterday counts, because nodes may have been uncordoned since an older one.
    const recentDates = tf`[for ago in ["0h", "-24h"] : formatdate("YYYY-MM-DD", timeadd(plantimestamp(), ago))]`;
    const drainedInstanceIds = instanceIds("drained", { name: `tag:${DRAINED_TAG}`, values: recentDates });
    const undrainedCount = this.local(
      "undrained_nodes",
      tf`length(setsubtract(${instanceIds("leaving")}, ${drainedInstanceIds}))`,
    );

    const description = "Refuse the deletion of an undrained group at apply, not at plan";
    const willDrain = new NamedBlock(this, "variable", WILL_DRAIN_VARIABLE, {
      type: "bool",
      default: false,
      description,
    });
    // `timestamp()` is unknown at plan, so it defers the check to the apply.
    const condition = tf`${undrainedCount} == 0 || (${referenceTo(willDrain)} ? timestamp() == "" : false)`;
    const commands = tf`join("", [for group in ${removedGroups} : format(${"\n  npx ekstack drain %s"}, group.name)])`;
    const errorMessage = tf`format(${`${UNDRAINED_GROUP_MESSAGE} Run \`npx ekstack deploy\`, which drains first. Or run this, and deploy again:%s`}, ${commands})`;
    const lifecycle = { precondition: [{ condition: condition.text, errorMessage: errorMessage.text }] };
    terraformData(
      this,
      "drained",
      { input: tf`${{ groups: keptGroupNames, undrained: undrainedCount }}` },
      { dependsOn, lifecycle },
    );
  }
}
