// Types for the data that `ekstack import cluster` reads from AWS.
import type { ResponseLaunchTemplateData } from "@aws-sdk/client-ec2";
import type {
  AccessEntry,
  Addon,
  AssociatedAccessPolicy,
  Cluster,
  FargateProfile,
  Nodegroup,
  PodIdentityAssociation,
} from "@aws-sdk/client-eks";
import type { NodeClass } from "../../../clients/kubernetes/objects";
import type { Vpc } from "../../../eks/vpc";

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

export interface UserDataPart {
  /** Its MIME type. */
  type?: string;
  content: string;
}

export interface LaunchTemplateContent {
  data: ResponseLaunchTemplateData;
  userData: UserDataPart[];
}

/**
 * Describes two versions of a node group's launch template: the one that the group runs, and the latest, which is the
 * one that Terraform can read.
 */
export type LaunchTemplateFacts = Record<"running" | "latest", LaunchTemplateContent>;

/** One role or user in the aws-auth ConfigMap. */
export interface AwsAuthMapping {
  principal: string;
  username?: string;
  groups: string[];
}

export interface KubernetesSnapshot {
  awsAuth: AwsAuthMapping[];
  /** The role that each ServiceAccount is annotated with, by `NAMESPACE/NAME`. */
  irsaRoles: Record<string, string>;
  /** The Helm releases, each as `NAMESPACE/NAME`. */
  releases: string[];
  karpenter?: { name: string; queue?: string };
  nodeClasses: NodeClass[];
}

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
  vpc: Vpc;
  vpcTags: Tags;
  /** The security groups of each running instance of the cluster, and of each NodeClass. */
  nodeSecurityGroups?: (readonly string[])[];
  /** Absent if the Kubernetes API could not be read. */
  kubernetes?: KubernetesSnapshot;
  /** The roles of pods and NodeClasses that the old Terraform root holds. Absent without its state. */
  oldRootRoleArns?: string[];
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
