import type { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { escapeTerraformTemplate } from "../../../src/data/terraform-escaping";
import { SECOND_CLUSTER_VARIABLE } from "../../../src/eks/terraform-addresses";
import { RUN_RECOVER_HINT, secondClusterMessage } from "../../../src/eks/refusal-messages";
import { forEach, ignoreChanges, NamedBlock, onlyIf, rawDataSource } from "../../hcl/blocks";
import { EACH_KEY, Expr, tf } from "../../hcl/expression";
import { Component, referenceTo } from "../component";

const SECOND_COPY_TAG = "ekstack:second-copy";

/**
 * Fails a plan that would create the resource although it already exists in AWS. No expression can ask whether a
 * resource is in the state, but a tag whose changes are ignored is planned only at creation. The tag never reaches AWS.
 */
export function refuseIfExistsOutsideState(
  resource: TerraformResource & { tagsInput?: Record<string, string> },
  exists: Expr,
  resourceTitle: string,
): void {
  resource.addOverride(
    "tags",
    tf`merge(${resource.tagsInput}, {for key in [${SECOND_COPY_TAG}] : key => "" if ${exists}})`.text,
  );
  ignoreChanges(resource, `tags["${SECOND_COPY_TAG}"]`);
  const condition = tf`!can(self.tags[${SECOND_COPY_TAG}])`.text;
  const errorMessage = escapeTerraformTemplate(
    `${resourceTitle} is in the account, but not whole in this state. ${RUN_RECOVER_HINT}`,
  );
  resource.lifecycle = { ...resource.lifecycle, postcondition: [{ condition, errorMessage }] };
}

export interface LostStateGuardProps {
  name: string;
  /** Whether nothing has been deployed with this state. */
  isFirstDeploy: Expr;
  /** Whether the cluster is running, although no deploy with this state has got as far as writing its outputs. */
  isUnfinished?: Expr;
  /** The names of the IAM roles that the deploy would create. */
  roleNames: readonly string[];
  /** The clusters that the config named before, except those that it lists under `formerClusters`. */
  formerClusters: readonly { name: string; region: string }[];
}

/**
 * Refuses a deploy that only appears to be the first, because the state was lost or because a new name or region has
 * selected an empty state.
 */
export class LostStateGuard extends Component {
  constructor(scope: Construct, id: string, props: LostStateGuardProps) {
    super(scope, id);
    const { name, isFirstDeploy, isUnfinished, roleNames, formerClusters } = props;
    if (isUnfinished) {
      // Terraform has tainted the cluster by then, and says only that prevent_destroy forbids replacing it.
      const hint = `Cluster ${name} runs, but this state has no outputs. If the plan is refused, a deploy was interrupted while it was creating the cluster. ${RUN_RECOVER_HINT}`;
      this.warnUnless(
        "first_deploy_finished",
        tf`${isFirstDeploy} || !(${isUnfinished})`,
        escapeTerraformTemplate(hint),
      );
    }
    const name_regex = `^(${roleNames
      .toSorted()
      .map((role) => role.replace(/[.+]/g, "[$&]"))
      .join("|")})$`;
    const roles = onlyIf(isFirstDeploy, rawDataSource(this, "aws_iam_roles", "ours", { name_regex }));
    const existingRoleNames = tf`join(", ", flatten(${roles}[*].names))`;
    const lostStateMessage = `The state of cluster ${name} is empty, but the account has its roles: %s. ${RUN_RECOVER_HINT} If something else created them, give this config's roles other names.`;
    const errorMessages = [tf`${existingRoleNames} == "" ? "" : format(${lostStateMessage}, ${existingRoleNames})`];

    if (formerClusters.length) {
      const description = "Make this cluster although one that the config named before still runs";
      const allowSecondCluster = new NamedBlock(this, "variable", SECOND_CLUSTER_VARIABLE, {
        type: "bool",
        default: false,
        description,
      });
      const shouldCheckFormerClusters = tf`${isFirstDeploy} && !${referenceTo(allowSecondCluster)}`;
      const clustersByRegion = forEach(
        tf`toset([for region in ${formerClusters.map(({ region }) => region)} : region if ${shouldCheckFormerClusters}])`,
        rawDataSource(this, "aws_eks_clusters", "former", { region: EACH_KEY }),
      );
      for (const formerCluster of formerClusters) {
        const isRunning = tf`try(contains(${clustersByRegion}[${formerCluster.region}].names, ${formerCluster.name}), false)`;
        errorMessages.push(tf`${isRunning} ? ${secondClusterMessage(formerCluster)} : ""`);
      }
    }
    this.refuseFor("empty_state", tf`${errorMessages}`);
  }
}
