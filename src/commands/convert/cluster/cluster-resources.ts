// Types for the data that `ekstack import cluster` reads from AWS.
import type {
  AccessEntry,
  Addon,
  AssociatedAccessPolicy,
  Cluster,
  FargateProfile,
  Nodegroup,
  PodIdentityAssociation,
} from "@aws-sdk/client-eks";

export type Tags = Record<string, string | undefined>;

export interface DescribedRole {
  path: string;
  trust: object[];
  policies: string[];
  inlinePolicies: string[];
  permissionsBoundary?: string;
  tags: Tags;
}

/** The resources of a running cluster, as the AWS APIs describe them. The import report covers every field. */
export interface ClusterResources {
  cluster: Cluster;
  roles: Record<string, DescribedRole>;
  accessEntries: Record<string, AccessEntry & { policies: AssociatedAccessPolicy[] }>;
  nodeGroups: Record<string, Nodegroup>;
  addons: Record<string, Addon>;
  podIdentities: Record<string, PodIdentityAssociation>;
  logGroup?: { retentionInDays: number; kmsKeyId?: string };
  /** The ARN of the cluster's IAM OIDC provider. */
  oidcProvider?: string;
  /** This field and the three below it are absent if the resources could not be listed. */
  fargateProfiles?: Record<string, FargateProfile>;
  identityProviders?: string[];
  capabilities?: string[];
  selfManagedGroups?: string[];
}

/**
 * Describes two versions of a node group's launch template: the one that the group runs, and the latest, which is the
 * one that Terraform can read.
 */
export type LaunchTemplateFacts = Record<"running" | "latest", { instanceType?: string; hasImage: boolean }>;

export interface RoleUse {
  role: string;
  cluster: string;
}

/** The cluster's resources, and the context that decides how they are adopted. */
export interface ImportSnapshot {
  region: string;
  caller: { account: string; arn: string };
  resources: ClusterResources;
  /** The subnets of the control plane and of the node groups. */
  subnets: { id: string; isPublic: boolean }[];
  vpcTags: Tags;
  /** The launch template of each node group, by the group's name. */
  templates: Record<string, LaunchTemplateFacts>;
  /** The instance profiles that contain each role, by the role's name. */
  profiles: Record<string, string[]>;
  /** The roles that the region's other clusters use. Absent if they could not be listed. */
  rolesOfOthers?: RoleUse[];
  /** One warning for each kind of resource that could not be listed. */
  unread: string[];
}

/** Returns the name in the ARN of a role or a policy, which is the part after its path. */
export function nameInArn(arn = ""): string {
  return arn.replace(/.*\//, "");
}
