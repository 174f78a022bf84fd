// The resources that the `cluster` stack holds unchanged after an import, and deletes with the cluster.

/** The types that can be listed under `adopted.resources`. Each may depend on those before it, and is deleted first. */
export const ADOPTED_RESOURCE_TYPES = [
  "aws_kms_key",
  "aws_kms_alias",
  "aws_iam_policy",
  "aws_security_group",
  "aws_placement_group",
  "aws_iam_role",
  "aws_iam_instance_profile",
  "aws_launch_template",
  "aws_autoscaling_group",
] as const;

export type AdoptedResourceType = (typeof ADOPTED_RESOURCE_TYPES)[number];

/** The prefix of their Terraform names. */
export const ADOPTED_RESOURCE_PREFIX = "adopted_";

export function isAdoptedResourceType(type: string): type is AdoptedResourceType {
  return ADOPTED_RESOURCE_TYPES.some((each) => each === type);
}
