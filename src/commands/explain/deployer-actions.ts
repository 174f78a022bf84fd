// The IAM actions that each type of Terraform resource or data source needs: the calls of the AWS provider, and the
// calls that AWS makes on the caller's behalf.

export interface RequiredActions {
  read?: string[];
  write?: string[];
  /** The services whose service-linked role AWS creates when they are first used in an account. */
  linkedRoles?: string[];
}

const actionsOfService =
  (service: string) =>
  (names: string): string[] =>
    names.split(/\s+/).map((name) => `${service}:${name}`);
const ec2 = actionsOfService("ec2");
const eks = actionsOfService("eks");
const iam = actionsOfService("iam");
const kms = actionsOfService("kms");
const logs = actionsOfService("logs");
const autoscaling = actionsOfService("autoscaling");
const elb = actionsOfService("elasticloadbalancing");

const taggedEc2Actions = (read: string, write: string): RequiredActions => ({
  read: ec2(read),
  write: ec2(`${write} CreateTags DeleteTags`),
});
const taggedEksActions = (read: string, write: string): RequiredActions => ({
  read: eks(read),
  write: eks(`${write} TagResource UntagResource`),
});
/** EKS and Auto Scaling validate a launch template with the caller's permissions. */
const LAUNCH_ACTIONS = ec2("RunInstances CreateTags");

const VPC_READ_ACTIONS = "DescribeVpcs DescribeVpcAttribute DescribeRouteTables";
const SECURITY_GROUP_RULE_ACTIONS =
  "AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress RevokeSecurityGroupEgress";

export const RESOURCE_ACTIONS: Record<string, RequiredActions | undefined> = {
  aws_vpc: taggedEc2Actions(
    `${VPC_READ_ACTIONS} DescribeNetworkAcls DescribeSecurityGroups`,
    "CreateVpc ModifyVpcAttribute DeleteVpc AssociateVpcCidrBlock",
  ),
  aws_vpc_ipv4_cidr_block_association: {
    read: ec2("DescribeVpcs"),
    write: ec2("AssociateVpcCidrBlock DisassociateVpcCidrBlock"),
  },
  aws_flow_log: {
    read: ec2("DescribeFlowLogs"),
    write: [
      ...ec2("CreateFlowLogs DeleteFlowLogs CreateTags DeleteTags"),
      ...logs("CreateLogDelivery DeleteLogDelivery"),
    ],
  },
  aws_ec2_transit_gateway_vpc_attachment: {
    ...taggedEc2Actions(
      `DescribeTransitGateways DescribeTransitGatewayVpcAttachments GetTransitGatewayRouteTableAssociations
        GetTransitGatewayRouteTablePropagations`,
      `CreateTransitGatewayVpcAttachment ModifyTransitGatewayVpcAttachment DeleteTransitGatewayVpcAttachment
        AssociateTransitGatewayRouteTable EnableTransitGatewayRouteTablePropagation`,
    ),
    linkedRoles: ["transitgateway"],
  },
  aws_vpn_gateway_attachment: { read: ec2("DescribeVpnGateways"), write: ec2("AttachVpnGateway DetachVpnGateway") },
  aws_placement_group: taggedEc2Actions("DescribePlacementGroups", "CreatePlacementGroup DeletePlacementGroup"),
  aws_subnet: taggedEc2Actions(
    "DescribeSubnets DescribeNetworkInterfaces",
    "CreateSubnet ModifySubnetAttribute DeleteSubnet AssociateSubnetCidrBlock",
  ),
  aws_internet_gateway: taggedEc2Actions(
    "DescribeInternetGateways",
    "CreateInternetGateway AttachInternetGateway DetachInternetGateway DeleteInternetGateway",
  ),
  aws_egress_only_internet_gateway: taggedEc2Actions(
    "DescribeEgressOnlyInternetGateways",
    "CreateEgressOnlyInternetGateway DeleteEgressOnlyInternetGateway",
  ),
  aws_eip: taggedEc2Actions(
    "DescribeAddresses DescribeAddressesAttribute",
    "AllocateAddress DisassociateAddress ReleaseAddress",
  ),
  aws_nat_gateway: taggedEc2Actions("DescribeNatGateways", "CreateNatGateway DeleteNatGateway"),
  aws_route_table: taggedEc2Actions("DescribeRouteTables", "CreateRouteTable DeleteRouteTable"),
  aws_route: { read: ec2("DescribeRouteTables"), write: ec2("CreateRoute ReplaceRoute DeleteRoute") },
  aws_route_table_association: {
    read: ec2("DescribeRouteTables"),
    write: ec2("AssociateRouteTable ReplaceRouteTableAssociation DisassociateRouteTable"),
  },
  aws_vpc_endpoint: taggedEc2Actions(
    "DescribeVpcEndpoints DescribePrefixLists",
    "CreateVpcEndpoint ModifyVpcEndpoint DeleteVpcEndpoints",
  ),
  aws_default_security_group: taggedEc2Actions(
    "DescribeSecurityGroups DescribeSecurityGroupRules",
    "RevokeSecurityGroupIngress RevokeSecurityGroupEgress",
  ),
  aws_security_group: taggedEc2Actions(
    "DescribeSecurityGroups DescribeSecurityGroupRules DescribeNetworkInterfaces",
    `CreateSecurityGroup DeleteSecurityGroup ${SECURITY_GROUP_RULE_ACTIONS}`,
  ),
  aws_vpc_security_group_ingress_rule: taggedEc2Actions(
    "DescribeSecurityGroupRules",
    "AuthorizeSecurityGroupIngress ModifySecurityGroupRules RevokeSecurityGroupIngress",
  ),
  aws_vpc_security_group_egress_rule: taggedEc2Actions(
    "DescribeSecurityGroupRules",
    "AuthorizeSecurityGroupEgress ModifySecurityGroupRules RevokeSecurityGroupEgress",
  ),
  aws_ec2_tag: { read: ec2("DescribeTags"), write: ec2("CreateTags DeleteTags") },
  aws_key_pair: taggedEc2Actions("DescribeKeyPairs", "ImportKeyPair DeleteKeyPair"),
  aws_launch_template: taggedEc2Actions(
    "DescribeLaunchTemplates DescribeLaunchTemplateVersions",
    "CreateLaunchTemplate CreateLaunchTemplateVersion ModifyLaunchTemplate DeleteLaunchTemplate",
  ),
  aws_autoscaling_group: {
    read: autoscaling("DescribeAutoScalingGroups DescribeScalingActivities"),
    write: [
      ...autoscaling(`CreateAutoScalingGroup UpdateAutoScalingGroup DeleteAutoScalingGroup SuspendProcesses
        CreateOrUpdateTags DeleteTags TerminateInstanceInAutoScalingGroup`),
      ...LAUNCH_ACTIONS,
    ],
    linkedRoles: ["autoscaling"],
  },

  aws_eks_cluster: {
    ...taggedEksActions(
      "DescribeCluster DescribeUpdate ListInsights DescribeInsight",
      `CreateCluster UpdateClusterConfig UpdateClusterVersion AssociateEncryptionConfig DeleteCluster
        CreateAccessEntry AssociateAccessPolicy`,
    ),
    linkedRoles: ["eks"],
  },
  aws_eks_access_entry: taggedEksActions(
    "DescribeAccessEntry",
    "CreateAccessEntry UpdateAccessEntry DeleteAccessEntry",
  ),
  aws_eks_access_policy_association: {
    read: eks("ListAssociatedAccessPolicies"),
    write: eks("AssociateAccessPolicy DisassociateAccessPolicy"),
  },
  aws_eks_addon: taggedEksActions("DescribeAddon DescribeUpdate", "CreateAddon UpdateAddon DeleteAddon"),
  aws_eks_pod_identity_association: taggedEksActions(
    "DescribePodIdentityAssociation ListPodIdentityAssociations",
    "CreatePodIdentityAssociation UpdatePodIdentityAssociation DeletePodIdentityAssociation",
  ),
  aws_eks_fargate_profile: {
    ...taggedEksActions("DescribeFargateProfile", "CreateFargateProfile DeleteFargateProfile"),
    linkedRoles: ["eks-fargate"],
  },
  aws_eks_identity_provider_config: taggedEksActions(
    "DescribeIdentityProviderConfig",
    "AssociateIdentityProviderConfig DisassociateIdentityProviderConfig",
  ),
  aws_eks_capability: taggedEksActions(
    "DescribeCapability DescribeUpdate",
    "CreateCapability UpdateCapability DeleteCapability",
  ),
  aws_eks_node_group: {
    read: [
      ...eks("DescribeNodegroup DescribeUpdate"),
      ...iam("GetRole ListAttachedRolePolicies"),
      ...ec2("DescribeSubnets DescribeLaunchTemplateVersions"),
    ],
    write: [
      ...eks("CreateNodegroup UpdateNodegroupConfig UpdateNodegroupVersion DeleteNodegroup TagResource UntagResource"),
      ...autoscaling("TerminateInstanceInAutoScalingGroup"),
      ...LAUNCH_ACTIONS,
    ],
    linkedRoles: ["eks-nodegroup"],
  },

  aws_iam_role: {
    read: iam("GetRole GetRolePolicy ListRolePolicies ListAttachedRolePolicies ListInstanceProfilesForRole"),
    write: iam(`CreateRole UpdateRole UpdateRoleDescription UpdateAssumeRolePolicy DeleteRole TagRole UntagRole
      PutRolePermissionsBoundary`),
  },
  aws_iam_role_policy: { read: iam("GetRolePolicy"), write: iam("PutRolePolicy DeleteRolePolicy") },
  aws_iam_role_policy_attachment: {
    read: iam("ListAttachedRolePolicies"),
    write: iam("AttachRolePolicy DetachRolePolicy"),
  },
  aws_iam_instance_profile: {
    read: iam("GetInstanceProfile"),
    write: iam(`CreateInstanceProfile AddRoleToInstanceProfile RemoveRoleFromInstanceProfile DeleteInstanceProfile
      TagInstanceProfile UntagInstanceProfile`),
  },
  aws_iam_openid_connect_provider: {
    read: iam("GetOpenIDConnectProvider"),
    write: iam(`CreateOpenIDConnectProvider DeleteOpenIDConnectProvider TagOpenIDConnectProvider
      UntagOpenIDConnectProvider`),
  },

  aws_kms_key: {
    read: kms("DescribeKey GetKeyPolicy GetKeyRotationStatus ListResourceTags ListKeys"),
    write: kms("CreateKey EnableKeyRotation UpdateKeyDescription ScheduleKeyDeletion TagResource UntagResource"),
  },
  aws_kms_alias: { read: kms("ListAliases"), write: kms("CreateAlias UpdateAlias DeleteAlias") },
  aws_cloudwatch_log_group: {
    read: logs("DescribeLogGroups ListTagsForResource"),
    write: logs("CreateLogGroup PutRetentionPolicy DeleteRetentionPolicy DeleteLogGroup TagResource UntagResource"),
  },
};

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
  aws_vpc: ec2(VPC_READ_ACTIONS),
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
  ...ec2("DescribeSecurityGroupRules"),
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
