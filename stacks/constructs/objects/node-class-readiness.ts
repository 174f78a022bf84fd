import { DataKubernetesResource } from "@cdktf/provider-kubernetes/lib/data-kubernetes-resource";
import type { Construct } from "constructs";
import type { RecordName } from "../../../src/eks/terraform-addresses";
import { forEach, sleepResource } from "../../hcl/blocks";
import { type Block, EACH_KEY, type Expr, tf } from "../../hcl/expression";
import { text } from "../../hcl/text";
import { Component } from "../component";

const FIRST_PAUSE_SECONDS = 3;
/** This is longer than a new access entry needs to take effect. */
const SECOND_PAUSE_SECONDS = 45;
/** Only for a NodeClass that has no failed condition yet. AWS does not document how long EKS takes to validate one. */
const LAST_PAUSE_SECONDS = 120;

const CAUSES_BY_CONDITION = {
  SubnetsReady: "its subnetSelectorTerms match no subnet of the cluster's VPC. Write ${private_subnet_terms}.",
  SecurityGroupsReady:
    "its securityGroupSelectorTerms match no group of the cluster's VPC. Write id: ${node_security_group_id}.",
  InstanceProfileReady:
    "its role does not exist, or has no EC2 access entry with AmazonEKSAutoNodePolicy. Write role: ${node_role_name}, and deploy the cluster stack.",
  CapacityReservationsReady: "its capacityReservationSelectorTerms match no active reservation.",
  ValidationSucceeded: "the cluster role may not launch with its tags or KMS key. Deploy the cluster stack.",
};

const TERMINATING_MESSAGE =
  "an earlier deploy deleted it, and the deletion waits for its last node. Deploy again after that, or give it another name.";

/**
 * Fails the deploy when a NodeClass is not Ready, with the conditions that say why.
 *
 * The provider's own `wait` would say only that it timed out, and would taint the class. So the class is read after a
 * short pause and, if it is not Ready yet, again after longer ones. Nothing but Terraform and `sleep` is needed.
 */
export class NodeClassReadiness extends Component {
  /** The last read of the NodeClasses. Whatever needs them to be Ready depends on this. */
  readonly finalRead: DataKubernetesResource;

  constructor(scope: Construct, id: string, { classes }: { classes: readonly { name: string; resource: Block }[] }) {
    super(scope, id);
    const manifests = tf`${Object.fromEntries(classes.map(({ name, resource }) => [name, tf`${resource}.yaml_body_parsed`]))}`;

    const readAfter = (name: RecordName, seconds: Expr, dependencies: Block[]): DataKubernetesResource => {
      const sleepRecords = forEach(
        manifests,
        sleepResource(this, name, seconds, tf`sha256(jsonencode(each.value))`, dependencies),
      );
      return forEach(
        tf`toset(${classes.map(({ name }) => name)})`,
        new DataKubernetesResource(this, `read.${name}`, {
          apiVersion: "eks.amazonaws.com/v1",
          kind: "NodeClass",
          metadata: { name: EACH_KEY.text },
          dependsOn: [sleepRecords],
        }),
      );
    };

    const firstRead = readAfter("nodeclass_first", tf`${FIRST_PAUSE_SECONDS}`, []);
    const secondPauseSeconds = tf`${isReady(tf`${firstRead}[each.key].object`)} ? 0 : ${SECOND_PAUSE_SECONDS}`;
    const secondRead = readAfter("nodeclass_second", secondPauseSeconds, [firstRead]);
    const liveNodeClass = tf`${secondRead}[each.key].object`;
    const hasFailedCondition = tf`try(contains(${liveNodeClass}.status.conditions[*].status, "False"), false)`;
    const lastPauseSeconds = tf`${isReady(liveNodeClass)} || ${hasFailedCondition} || ${isTerminating(liveNodeClass)} ? 0 : ${LAST_PAUSE_SECONDS}`;
    this.finalRead = readAfter("nodeclass_ready", lastPauseSeconds, [secondRead]);

    const failingConditions = tf`try([for c in self.object.status.conditions : c if c.status != "True"], [])`;
    const conditionLines = tf`join("", [for c in ${failingConditions} : format(${"%s=%s (%s): %s\n"}, c.type, c.status, c.reason, c.message)])`;
    const stillValidatingMessage = "EKS has not finished validating it. Deploy again.";
    const conditionCauses = tf`join(" Also, ", coalescelist(compact([for c in ${failingConditions} : lookup(${CAUSES_BY_CONDITION}, c.type, "") if c.status == "False"]), [${stillValidatingMessage}]))`;
    const causes = tf`(${isTerminating(tf`self.object`)} ? ${TERMINATING_MESSAGE} : ${conditionCauses})`;
    this.finalRead.lifecycle = {
      postcondition: [
        {
          condition: isReady(tf`self.object`).text,
          errorMessage: text`NodeClass "${EACH_KEY}" is not Ready, so its pools would launch no node.\n${conditionLines}Likely cause: ${causes}`,
        },
      ],
    };
  }
}

function isTerminating(object: Expr): Expr {
  return tf`try(${object}.metadata.deletionTimestamp != null, false)`;
}

/**
 * Whether the object is Ready for its current generation. Just after an edit, the status describes the previous one.
 */
function isReady(object: Expr): Expr {
  return tf`try(!${isTerminating(object)} && anytrue([for c in ${object}.status.conditions : c.type == "Ready" && c.status == "True"
    && try(c.observedGeneration >= ${object}.metadata.generation, true)]), false)`;
}
