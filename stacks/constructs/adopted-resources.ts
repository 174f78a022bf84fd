import type { TerraformResource, TerraformResourceLifecycle } from "cdktf";
import type { Construct } from "constructs";
import { ADOPTED_RESOURCE_TYPES, type AdoptedResourceType } from "../../src/eks/adopted-resources";
import { addBlocks, rawResource, withReason } from "../hcl/blocks";
import { addressOf, Expr, tf } from "../hcl/expression";
import { literals, text } from "../hcl/text";
import { Component } from "./component";

const REASON = "It was adopted with the cluster, and is deleted with it. Its settings are left as they are.";

/** Changes are ignored, so this value appears in a plan only if Terraform would create the resource. */
const PLACEHOLDER = "ekstack-placeholder";
const PLACEHOLDER_TAGS = { tags: { [PLACEHOLDER]: "" } };
const EMPTY_POLICY = '{"Statement": []}';

/** The arguments that the provider requires. The first of each type holds the placeholder. */
const ARGUMENTS: Record<AdoptedResourceType, object> = {
  aws_kms_key: PLACEHOLDER_TAGS,
  aws_kms_alias: { target_key_id: PLACEHOLDER },
  aws_iam_policy: { ...PLACEHOLDER_TAGS, policy: EMPTY_POLICY },
  // The groups of a cluster refer to each other, and EC2 deletes no group that a rule refers to.
  aws_security_group: { ...PLACEHOLDER_TAGS, revoke_rules_on_delete: true },
  aws_placement_group: { name: PLACEHOLDER, strategy: "cluster" },
  aws_iam_role: { ...PLACEHOLDER_TAGS, assume_role_policy: EMPTY_POLICY },
  aws_iam_instance_profile: PLACEHOLDER_TAGS,
  aws_launch_template: PLACEHOLDER_TAGS,
  aws_autoscaling_group: { launch_configuration: PLACEHOLDER, min_size: 0, max_size: 0 },
};

/** Existing resources that the stack imports and never changes. It only deletes them, after the cluster. */
export class AdoptedResources extends Component {
  readonly resources: TerraformResource[] = [];

  /** `idsByAddress` has the ARN of each IAM resource, and the id of every other. */
  constructor(scope: Construct, id: string, idsByAddress: Readonly<Record<string, string>>) {
    super(scope, id);
    for (const type of ADOPTED_RESOURCE_TYPES) {
      for (const [address, resourceId] of Object.entries(idsByAddress)) {
        const [addressType, name = ""] = address.split(".");
        if (addressType === type) this.resources.push(this.adopt(type, name, resourceId));
      }
    }
  }

  private adopt(type: AdoptedResourceType, name: string, id: string): TerraformResource {
    // The deployer policy names an IAM resource by its path and name.
    const [, path, iamName] = /^arn:[^/]+(\/(?:.*\/)?)(.+)$/.exec(id) ?? [];
    const attributes = { ...(iamName && literals({ path, name: iamName })), ...ARGUMENTS[type] };
    const [placeholderArgument = ""] = Object.keys(ARGUMENTS[type]);
    const postcondition = {
      condition: tf`!strcontains(jsonencode(self.${new Expr(placeholderArgument)}), ${PLACEHOLDER})`.text,
      errorMessage: text`${id} no longer exists. Remove ${type}.${name} from adopted.resources, and list it under allowLoss.`,
    };
    const ignoreChanges = type === "aws_security_group" ? ["description", "tags", "tags_all"] : "all";
    const lifecycle: TerraformResourceLifecycle = { ignoreChanges, postcondition: [postcondition] };
    // They are deleted one at a time. Two security groups would otherwise both revoke the rules between them.
    const dependsOn = this.resources.slice(-1);
    const resource = withReason(REASON, rawResource(this, type, name, attributes, { dependsOn, lifecycle }));
    const importId = type === "aws_iam_policy" ? id : (iamName ?? id);
    addBlocks(this, "import", [{ to: addressOf(resource), id: literals(importId) }]);
    return resource;
  }
}
