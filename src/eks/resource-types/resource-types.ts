// The table of every type of Terraform resource that the stacks create.
import { EC2_RESOURCE_TYPES } from "./ec2";
import { EKS_RESOURCE_TYPES } from "./eks";
import { iam, kms, logs, type ResourceTypeEntry } from "./entry";

export const RESOURCE_TYPES = {
  ...EC2_RESOURCE_TYPES,
  ...EKS_RESOURCE_TYPES,
  aws_iam_role: {
    importId: "{name}",
    disposable: true,
    deletionEffect: "whatever runs as the role loses its credentials",
    read: iam("GetRole GetRolePolicy ListRolePolicies ListAttachedRolePolicies ListInstanceProfilesForRole"),
    write: iam(`CreateRole UpdateRole UpdateRoleDescription UpdateAssumeRolePolicy DeleteRole TagRole UntagRole
      PutRolePermissionsBoundary DeleteRolePermissionsBoundary RemoveRoleFromInstanceProfile`),
  },
  aws_iam_role_policy: {
    importId: "{role}:{name}",
    disposable: true,
    deletionEffect: "the role loses these rights",
    read: iam("GetRolePolicy"),
    write: iam("PutRolePolicy DeleteRolePolicy"),
  },
  aws_iam_role_policy_attachment: {
    importId: "{role}/{policy_arn}",
    disposable: true,
    deletionEffect: "the role loses these rights",
    read: iam("ListAttachedRolePolicies"),
    write: iam("AttachRolePolicy DetachRolePolicy"),
  },
  aws_iam_policy: {
    importId: "{arn}",
    disposable: true,
    read: iam("GetPolicy GetPolicyVersion ListPolicyVersions"),
    write: iam("CreatePolicy CreatePolicyVersion DeletePolicy DeletePolicyVersion TagPolicy UntagPolicy"),
  },
  aws_iam_instance_profile: {
    importId: "{name}",
    disposable: true,
    read: iam("GetInstanceProfile"),
    write: iam(`CreateInstanceProfile AddRoleToInstanceProfile RemoveRoleFromInstanceProfile DeleteInstanceProfile
      TagInstanceProfile UntagInstanceProfile`),
  },
  aws_iam_openid_connect_provider: {
    titles: { cluster: "The OIDC provider" },
    importId: "{arn}",
    disposable: true,
    read: iam("GetOpenIDConnectProvider"),
    write: iam(`CreateOpenIDConnectProvider DeleteOpenIDConnectProvider TagOpenIDConnectProvider
      UntagOpenIDConnectProvider`),
  },
  aws_kms_key: {
    titles: { secrets: "The KMS key for Secrets" },
    disposable: false,
    deletionEffect: "what it encrypted cannot be read once the key is deleted",
    read: kms("DescribeKey GetKeyPolicy GetKeyRotationStatus ListResourceTags ListKeys"),
    write: kms("CreateKey EnableKeyRotation UpdateKeyDescription ScheduleKeyDeletion TagResource UntagResource"),
  },
  aws_kms_alias: {
    titles: { secrets: "The alias of the KMS key for Secrets" },
    importId: "{name}",
    disposable: true,
    read: kms("ListAliases"),
    write: kms("CreateAlias UpdateAlias DeleteAlias"),
  },
  aws_cloudwatch_log_group: {
    titles: { cluster: "The control plane's log group", flow_logs: "The log group of the flow log" },
    importId: "{name}",
    disposable: false,
    deletionEffect: "the logs in it are lost",
    read: logs("DescribeLogGroups ListTagsForResource"),
    write: logs("CreateLogGroup PutRetentionPolicy DeleteRetentionPolicy DeleteLogGroup TagResource UntagResource"),
  },
  kubernetes_secret_v1: {
    importId: "{metadata.0.namespace}/{metadata.0.name}",
    disposable: true,
    deletionEffect: "pods that use it cannot start",
    read: [],
    write: [],
  },
  helm_release: {
    disposable: false,
    deletionEffect: "its objects are deleted, apart from those that the chart marks to keep",
    read: [],
    write: [],
  },
  kubectl_manifest: { disposable: false, read: [], write: [] },
  terraform_data: { disposable: true, read: [], write: [] },
} satisfies Record<string, ResourceTypeEntry>;

export type ResourceType = keyof typeof RESOURCE_TYPES;

/** Returns undefined for a type that only the user's app creates. */
export function resourceTypeEntry(type: string): ResourceTypeEntry | undefined {
  return Object.hasOwn(RESOURCE_TYPES, type) ? RESOURCE_TYPES[type as ResourceType] : undefined;
}

export function importIdOf(type: string, attributeValue: (attribute: string) => string): string | undefined {
  return resourceTypeEntry(type)?.importId?.replace(/\{(.+?)\}/g, (_, attribute: string) => attributeValue(attribute));
}
