import { autoscaling, ec2, eks, eksWithTags, iam, type ResourceTypeEntry } from "./entry";

/** EKS and Auto Scaling validate a launch template with the caller's permissions. */
const LAUNCH_ACTIONS = ec2("RunInstances CreateTags");

/** The types of EKS, and the Auto Scaling group of a self-managed node group. */
export const EKS_RESOURCE_TYPES = {
  aws_autoscaling_group: {
    disposable: true,
    read: autoscaling("DescribeAutoScalingGroups DescribeScalingActivities"),
    write: [
      ...autoscaling(`CreateAutoScalingGroup UpdateAutoScalingGroup DeleteAutoScalingGroup SuspendProcesses
        CreateOrUpdateTags DeleteTags TerminateInstanceInAutoScalingGroup`),
      ...LAUNCH_ACTIONS,
    ],
    linkedRole: "autoscaling",
  },
  aws_eks_cluster: {
    titles: { this: "The control plane" },
    importId: "{name}",
    disposable: false,
    deletionEffect: "the cluster and everything in it is lost",
    read: eks("DescribeCluster DescribeUpdate ListInsights DescribeInsight"),
    write: eksWithTags(`CreateCluster UpdateClusterConfig UpdateClusterVersion AssociateEncryptionConfig
      DeleteCluster CreateAccessEntry AssociateAccessPolicy`),
    linkedRole: "eks",
  },
  aws_eks_access_entry: {
    importId: "{cluster_name}:{principal_arn}",
    disposable: true,
    deletionEffect: "its principal can no longer call the cluster",
    read: eks("DescribeAccessEntry"),
    write: eksWithTags("CreateAccessEntry UpdateAccessEntry DeleteAccessEntry"),
  },
  aws_eks_access_policy_association: {
    importId: "{cluster_name}#{principal_arn}#{policy_arn}",
    disposable: true,
    deletionEffect: "its principal loses these rights",
    read: eks("ListAssociatedAccessPolicies"),
    write: eks("AssociateAccessPolicy DisassociateAccessPolicy"),
  },
  aws_eks_addon: {
    importId: "{cluster_name}:{addon_name}",
    disposable: true,
    deletionEffect: "the add-on's pods stop",
    read: eks("DescribeAddon DescribeUpdate DescribePodIdentityAssociation"),
    write: eksWithTags("CreateAddon UpdateAddon DeleteAddon"),
  },
  aws_eks_pod_identity_association: {
    importId: "{cluster_name},{association_id}",
    disposable: true,
    deletionEffect: "pods of the service account lose their AWS credentials",
    read: eks("DescribePodIdentityAssociation ListPodIdentityAssociations"),
    write: eksWithTags("CreatePodIdentityAssociation UpdatePodIdentityAssociation DeletePodIdentityAssociation"),
  },
  aws_eks_fargate_profile: {
    importId: "{cluster_name}:{fargate_profile_name}",
    disposable: false,
    deletionEffect: "its pods stop at once, regardless of disruption budgets",
    read: eks("DescribeFargateProfile"),
    write: eksWithTags("CreateFargateProfile DeleteFargateProfile"),
    linkedRole: "eks-fargate",
    eksArnType: "fargateprofile",
  },
  aws_eks_identity_provider_config: {
    importId: "{cluster_name}:{oidc.0.identity_provider_config_name}",
    disposable: true,
    deletionEffect: "its users can no longer call the cluster",
    read: eks("DescribeIdentityProviderConfig"),
    write: eksWithTags("AssociateIdentityProviderConfig DisassociateIdentityProviderConfig"),
    eksArnType: "identityproviderconfig",
  },
  aws_eks_capability: {
    importId: "{cluster_name},{capability_name}",
    disposable: true,
    deletionEffect: "its controllers stop, and what they created is left as it is",
    read: eks("DescribeCapability DescribeUpdate"),
    write: eksWithTags("CreateCapability UpdateCapability DeleteCapability"),
    eksArnType: "capability",
  },
  // A node group is drained before it is deleted.
  aws_eks_node_group: {
    importId: "{cluster_name}:{node_group_name}",
    disposable: true,
    read: [
      ...eks("DescribeNodegroup DescribeUpdate"),
      ...iam("GetRole ListAttachedRolePolicies"),
      ...ec2("DescribeSubnets DescribeLaunchTemplateVersions"),
    ],
    write: [
      ...eksWithTags("CreateNodegroup UpdateNodegroupConfig UpdateNodegroupVersion DeleteNodegroup"),
      ...autoscaling("TerminateInstanceInAutoScalingGroup"),
      ...LAUNCH_ACTIONS,
    ],
    linkedRole: "eks-nodegroup",
  },
} satisfies Record<string, ResourceTypeEntry>;
