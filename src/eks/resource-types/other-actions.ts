// The IAM actions that belong to no resource type: those of data sources, and of ekstack's own calls.
import { autoscaling, ec2, eks, elb, iam, logs } from "./entry";

export const DATA_SOURCE_ACTIONS: Record<string, string[] | undefined> = {
  aws_caller_identity: [],
  aws_default_tags: [],
  aws_iam_policy_document: [],
  aws_iam_session_context: iam("GetRole"),
  aws_iam_roles: iam("ListRoles"),
  aws_availability_zones: ec2("DescribeAvailabilityZones"),
  aws_ami: ec2("DescribeImages"),
  aws_instances: ec2("DescribeInstances"),
  aws_launch_template: ec2("DescribeLaunchTemplates DescribeLaunchTemplateVersions"),
  aws_vpc: ec2("DescribeVpcs DescribeVpcAttribute DescribeRouteTables"),
  aws_vpcs: ec2("DescribeVpcs"),
  aws_subnet: ec2("DescribeSubnets"),
  aws_subnets: ec2("DescribeSubnets"),
  aws_network_interfaces: ec2("DescribeNetworkInterfaces"),
  aws_route_table: ec2("DescribeRouteTables"),
  aws_route_tables: ec2("DescribeRouteTables"),
  aws_vpc_endpoint_service: ec2("DescribeVpcEndpointServices"),
  aws_autoscaling_group: autoscaling("DescribeAutoScalingGroups"),
  aws_autoscaling_groups: autoscaling("DescribeAutoScalingGroups"),
  aws_cloudwatch_log_group: logs("DescribeLogGroups ListTagsForResource"),
  aws_cloudwatch_log_groups: logs("DescribeLogGroups"),
  aws_eks_cluster: eks("DescribeCluster"),
  aws_eks_clusters: eks("ListClusters"),
  aws_eks_addon_version: eks("DescribeAddonVersions"),
  aws_eks_node_group: eks("DescribeNodegroup"),
  aws_eks_node_groups: eks("ListNodegroups"),
  aws_ssm_parameter: ["ssm:GetParameter"],
};

/** The read actions that `ekstack plan`, `deploy`, `drain` and `destroy` call directly, outside Terraform. */
export const CLI_READ_ACTIONS = [
  ...eks("DescribeCluster ListNodegroups DescribeNodegroup ListAddons DescribeAddon DescribeAddonVersions"),
  ...eks("ListAccessEntries ListPodIdentityAssociations"),
  ...ec2("DescribeSecurityGroupRules DescribeSecurityGroups DescribeSubnets DescribeRouteTables DescribeInstances"),
  ...autoscaling("DescribeAutoScalingGroups"),
  "pricing:GetProducts",
];

/** The actions with which `ekstack destroy` finds and deletes the resources that a cluster leaves behind. */
export const CLEANUP_ACTIONS = {
  read: [
    ...eks("ListFargateProfiles ListCapabilities"),
    ...ec2(`DescribeVpcs DescribeInstances DescribeNetworkInterfaces DescribeSecurityGroups DescribeVolumes
      DescribeSnapshots DescribeAddresses`),
    ...elb("DescribeLoadBalancers DescribeLoadBalancerAttributes DescribeTargetGroups DescribeTags"),
    ...logs("DescribeLogGroups"),
  ],
  write: [
    ...elb("DeleteLoadBalancer DeleteTargetGroup"),
    ...ec2(`TerminateInstances DeleteNetworkInterface DeleteSecurityGroup RevokeSecurityGroupIngress
      RevokeSecurityGroupEgress`),
  ],
};
