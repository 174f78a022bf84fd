import { NODE_GROUP_TAGS } from "../../../eks/node-groups";
import { CLUSTER_OWNER_TAG } from "../../../eks/tags";
import type { ImportSnapshot, Tags } from "./cluster-resources";
import { hasGeneratedSuffix } from "./terraform-names";

const CLOUDFORMATION_STACK_TAG = "aws:cloudformation:stack-name";
const IMPORT_WITH_STATE_HINT =
  "Run `terraform show -json > state.json` in that root, and import again with --terraform-state state.json. That writes the file which releases the cluster there.";
const NO_OWNER_WARNING = `No tag or name points to another owner, but Terraform need not leave such a trace. If a Terraform root holds this cluster, do not deploy yet. ${IMPORT_WITH_STATE_HINT}`;

/**
 * Returns warnings about other tools that seem to own these resources, with the steps to release the resources from
 * each. Tags and generated names are the only evidence of ownership.
 */
export function ownerWarnings({ resources, vpcTags, region }: ImportSnapshot): string[] {
  const labelledTagsOf = (kind: string, resourcesByName: Record<string, { tags?: Tags }>): [string, Tags][] =>
    Object.entries(resourcesByName).map(([name, { tags = {} }]) => [`${kind} ${name}`, tags]);
  const taggedResources: [string, Tags][] = [
    ["the cluster", resources.cluster.tags ?? {}],
    ...labelledTagsOf("role", resources.roles),
    ...labelledTagsOf("group", resources.nodeGroups),
    ...labelledTagsOf("add-on", resources.addons),
    ...labelledTagsOf("the entry of", resources.accessEntries),
    ...labelledTagsOf("association", resources.podIdentities),
  ];
  const namesWhere = (matches: (tags: Tags, name: string) => unknown): string =>
    taggedResources.flatMap(([name, tags]) => (matches(tags, name) ? name : [])).join(", ");

  const cloudFormationStacks = [
    ...new Set(taggedResources.flatMap(([, tags]) => tags[CLOUDFORMATION_STACK_TAG] ?? [])),
  ].map(
    (stackName) =>
      `${stackName} (${namesWhere((tags) => tags[CLOUDFORMATION_STACK_TAG] === stackName)}${vpcTags[CLOUDFORMATION_STACK_TAG] === stackName ? ", and the VPC" : ""})`,
  );
  // Since version 21.12, terraform-aws-eks sets no tag of its own. It generates the names of its roles and groups.
  const terraformResources = namesWhere(
    (tags, name) => hasTerraformTag(tags) || (hasGeneratedSuffix(name) && !hasEkstackTag(tags)),
  );
  const ekstackResources = namesWhere(hasEkstackTag);
  const warnings: string[] = [];
  if (cloudFormationStacks.length) warnings.push(cloudFormationReleaseSteps(cloudFormationStacks, region));
  if (terraformResources) warnings.push(terraformOwnerWarning(terraformResources));
  if (ekstackResources) {
    warnings.push(
      `ekstack's own tags are on ${ekstackResources}. If that config and its state still exist, use them: two states would undo each other's changes.`,
    );
  }
  return warnings.length ? warnings : [NO_OWNER_WARNING];
}

function hasEkstackTag(tags: Tags): boolean {
  return Boolean(tags[CLUSTER_OWNER_TAG] ?? tags[NODE_GROUP_TAGS.owner]);
}

function hasTerraformTag(tags: Tags): boolean {
  return Object.entries(tags).some(([key, value]) => /terraform|terragrunt|opentofu/i.test(`${key} ${value}`));
}

function cloudFormationReleaseSteps(cloudFormationStacks: string[], region: string): string {
  const flags = `--region ${region} --stack-name STACK`;
  return [
    `CloudFormation owns part of this cluster: ${cloudFormationStacks.join("; ")}. Deleting a stack as it is, or \`eksctl delete\`, would delete what you adopt. Before you deploy, release each stack, those of groups first:`,
    `  1. aws cloudformation get-template ${flags} --query TemplateBody > template.json`,
    "     For a template that was written in YAML, add --output text.",
    '  2. Set "DeletionPolicy": "Retain" on every resource in it: also the VPC, the security groups and launch templates.',
    `  3. aws cloudformation update-stack ${flags} --template-body file://template.json --capabilities CAPABILITY_NAMED_IAM`,
    "     Give each parameter of the stack as --parameters ParameterKey=KEY,UsePreviousValue=true.",
    `  4. When the update is complete, and get-template shows Retain everywhere: aws cloudformation delete-stack ${flags}`,
  ].join("\n");
}

function terraformOwnerWarning(resourceNames: string): string {
  return [
    `By their tags or generated names, another Terraform state owns ${resourceNames}. Two states would undo each other's changes.`,
    `  ${IMPORT_WITH_STATE_HINT}`,
  ].join("\n");
}
