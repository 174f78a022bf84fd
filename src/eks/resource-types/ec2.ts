import { ec2, ec2WithTags, logs, type ResourceTypeEntry } from "./entry";

/** The network types are disposable because AWS refuses to delete a VPC, subnet or security group that is in use. */
export const EC2_RESOURCE_TYPES = {
  aws_vpc: {
    titles: { this: "The VPC" },
    disposable: true,
    read: ec2("DescribeVpcs DescribeVpcAttribute DescribeRouteTables DescribeNetworkAcls DescribeSecurityGroups"),
    write: ec2WithTags("CreateVpc ModifyVpcAttribute DeleteVpc AssociateVpcCidrBlock"),
  },
  aws_vpc_ipv4_cidr_block_association: {
    titles: { pods: "The VPC's range for pods" },
    disposable: true,
    read: ec2("DescribeVpcs"),
    write: ec2("AssociateVpcCidrBlock DisassociateVpcCidrBlock"),
  },
  aws_flow_log: {
    titles: { this: "The VPC's flow log" },
    disposable: true,
    deletionEffect: "the VPC's traffic is not logged",
    read: ec2("DescribeFlowLogs"),
    write: [...ec2WithTags("CreateFlowLogs DeleteFlowLogs"), ...logs("CreateLogDelivery DeleteLogDelivery")],
  },
  aws_ec2_transit_gateway_vpc_attachment: {
    titles: { remote: "The attachment of the transit gateway" },
    disposable: true,
    deletionEffect: "hybrid nodes are cut off",
    read: ec2(`DescribeTransitGateways DescribeTransitGatewayVpcAttachments GetTransitGatewayRouteTableAssociations
      GetTransitGatewayRouteTablePropagations`),
    write: ec2WithTags(`CreateTransitGatewayVpcAttachment ModifyTransitGatewayVpcAttachment
      DeleteTransitGatewayVpcAttachment AssociateTransitGatewayRouteTable EnableTransitGatewayRouteTablePropagation`),
    linkedRole: "transitgateway",
  },
  aws_vpn_gateway_attachment: {
    titles: { remote: "The attachment of the virtual private gateway" },
    importId: "{vpn_gateway_id}:{vpc_id}",
    disposable: true,
    deletionEffect: "hybrid nodes are cut off",
    read: ec2("DescribeVpnGateways"),
    write: ec2("AttachVpnGateway DetachVpnGateway"),
  },
  aws_placement_group: {
    importId: "{name}",
    disposable: true,
    read: ec2("DescribePlacementGroups"),
    write: ec2WithTags("CreatePlacementGroup DeletePlacementGroup"),
  },
  aws_subnet: {
    titles: { private: "The private subnet", public: "The public subnet", pods: "The subnet of pods" },
    disposable: true,
    read: ec2("DescribeSubnets DescribeNetworkInterfaces"),
    write: ec2WithTags("CreateSubnet ModifySubnetAttribute DeleteSubnet AssociateSubnetCidrBlock"),
  },
  aws_internet_gateway: {
    titles: { this: "The internet gateway" },
    disposable: true,
    read: ec2("DescribeInternetGateways"),
    write: ec2WithTags("CreateInternetGateway AttachInternetGateway DetachInternetGateway DeleteInternetGateway"),
  },
  aws_egress_only_internet_gateway: {
    titles: { this: "The egress-only gateway" },
    disposable: true,
    read: ec2("DescribeEgressOnlyInternetGateways"),
    write: ec2WithTags("CreateEgressOnlyInternetGateway DeleteEgressOnlyInternetGateway"),
  },
  aws_eip: {
    titles: { nat: "The address of the NAT gateway" },
    disposable: false,
    deletionEffect: "the public address is released permanently",
    read: ec2("DescribeAddresses DescribeAddressesAttribute"),
    write: ec2WithTags("AllocateAddress DisassociateAddress ReleaseAddress"),
  },
  aws_nat_gateway: {
    titles: { this: "The NAT gateway" },
    disposable: true,
    deletionEffect: "connections through it drop",
    read: ec2("DescribeNatGateways"),
    write: ec2WithTags("CreateNatGateway DeleteNatGateway"),
  },
  aws_route_table: {
    titles: { private: "The private route table", public: "The public route table" },
    disposable: true,
    read: ec2("DescribeRouteTables"),
    write: ec2WithTags("CreateRouteTable DeleteRouteTable"),
  },
  aws_route: {
    titles: {
      private: "The private route to the internet",
      private_ipv6: "The private IPv6 route to the internet",
      public: "The public route to the internet",
      public_ipv6: "The public IPv6 route to the internet",
      remote: "The route to hybrid nodes",
    },
    importId: "{route_table_id}_{destination_cidr_block}_{destination_ipv6_cidr_block}",
    disposable: true,
    deletionEffect: "traffic loses this route",
    read: ec2("DescribeRouteTables"),
    write: ec2("CreateRoute ReplaceRoute DeleteRoute"),
  },
  aws_route_table_association: {
    titles: {
      private: "The routing of the private subnet",
      public: "The routing of the public subnet",
      pods: "The routing of the subnet of pods",
    },
    disposable: true,
    read: ec2("DescribeRouteTables"),
    write: ec2("AssociateRouteTable ReplaceRouteTableAssociation DisassociateRouteTable"),
  },
  aws_vpc_endpoint: {
    disposable: true,
    deletionEffect: "nodes lose their private route to the service",
    read: ec2("DescribeVpcEndpoints DescribePrefixLists"),
    write: [
      ...ec2WithTags("CreateVpcEndpoint ModifyVpcEndpoint DeleteVpcEndpoints"),
      "route53:AssociateVPCWithHostedZone",
    ],
  },
  aws_default_security_group: {
    titles: { unused: "The VPC's default security group" },
    disposable: true,
    read: ec2("DescribeSecurityGroups DescribeSecurityGroupRules"),
    write: ec2WithTags("RevokeSecurityGroupIngress RevokeSecurityGroupEgress"),
  },
  aws_security_group: {
    disposable: true,
    read: ec2("DescribeSecurityGroups DescribeSecurityGroupRules DescribeNetworkInterfaces"),
    write: ec2WithTags(`CreateSecurityGroup DeleteSecurityGroup AuthorizeSecurityGroupIngress
      RevokeSecurityGroupIngress RevokeSecurityGroupEgress`),
  },
  aws_vpc_security_group_ingress_rule: {
    disposable: true,
    read: ec2("DescribeSecurityGroupRules"),
    write: ec2WithTags("AuthorizeSecurityGroupIngress ModifySecurityGroupRules RevokeSecurityGroupIngress"),
  },
  aws_vpc_security_group_egress_rule: {
    disposable: true,
    read: ec2("DescribeSecurityGroupRules"),
    write: ec2WithTags("AuthorizeSecurityGroupEgress ModifySecurityGroupRules RevokeSecurityGroupEgress"),
  },
  aws_ec2_tag: {
    importId: "{resource_id},{key}",
    disposable: true,
    read: ec2("DescribeTags"),
    write: ec2("CreateTags DeleteTags"),
  },
  aws_key_pair: { disposable: true, read: ec2("DescribeKeyPairs"), write: ec2WithTags("ImportKeyPair DeleteKeyPair") },
  aws_launch_template: {
    disposable: true,
    read: ec2("DescribeLaunchTemplates DescribeLaunchTemplateVersions"),
    write: ec2WithTags("CreateLaunchTemplate CreateLaunchTemplateVersion ModifyLaunchTemplate DeleteLaunchTemplate"),
  },
} satisfies Record<string, ResourceTypeEntry>;
