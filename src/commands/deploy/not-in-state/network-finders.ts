import {
  EC2,
  type NatGateway,
  paginateDescribeEgressOnlyInternetGateways,
  paginateDescribeFlowLogs,
  paginateDescribeInternetGateways,
  paginateDescribeNatGateways,
  paginateDescribeRouteTables,
  paginateDescribeSecurityGroupRules,
  paginateDescribeSecurityGroups,
  paginateDescribeSubnets,
  paginateDescribeTransitGatewayVpcAttachments,
  paginateDescribeVpcEndpoints,
  paginateDescribeVpcs,
} from "@aws-sdk/client-ec2";
import { type Aws, tagsOf } from "../../../clients/aws/aws";
import { CLUSTER_OWNER_TAG } from "../../../eks/tags";
import { type Ec2Criteria, filterByCriteria, ownVpcIds, searchEc2 } from "./ec2-search";
import { candidatesOf, type ResourceFinder, isGeneratedFromPrefix, type PlannedAttributes } from "./finder";

const vpcCriteria = (wanted: PlannedAttributes): Ec2Criteria => ({ "vpc-id": wanted.text("vpc_id") });
const nameTagCriteria = (wanted: PlannedAttributes): Ec2Criteria => ({ "tag:Name": wanted.text("tags", "Name") });

/** Returns the matching NAT gateways that are available or pending. */
export function findNatGateways(aws: Aws, criteria: Ec2Criteria): Promise<NatGateway[]> {
  const working = { ...criteria, state: ["pending", "available"] };
  return searchEc2(aws, paginateDescribeNatGateways, (page) => page.NatGateways, working);
}

const securityGroupRuleFinder =
  (isEgress: boolean): ResourceFinder =>
  async (wanted, { aws }) => {
    const criteria = { "group-id": wanted.text("security_group_id") };
    const peer = ["cidr_ipv4", "cidr_ipv6", "referenced_security_group_id"].map((key) => wanted.text(key)).join("");
    const rules = await searchEc2(aws, paginateDescribeSecurityGroupRules, (page) => page.SecurityGroupRules, criteria);
    const same = rules
      .filter((rule) => rule.IsEgress === isEgress && (rule.FromPort ?? -1) === (wanted.values.from_port ?? -1))
      .filter((rule) => (rule.CidrIpv4 ?? rule.CidrIpv6 ?? rule.ReferencedGroupInfo?.GroupId) === peer);
    return candidatesOf(same, "SecurityGroupRuleId");
  };

/** The finders of network resources, keyed by Terraform resource type. */
export const NETWORK_FINDERS: Record<string, ResourceFinder> = {
  async aws_vpc(wanted, { aws, cluster }) {
    const criteria = { [`tag:${CLUSTER_OWNER_TAG}`]: aws.target.name, cidr: wanted.text("cidr_block") };
    const vpcs = await searchEc2(aws, paginateDescribeVpcs, (page) => page.Vpcs, criteria);
    const usable = vpcs.filter(({ VpcId }) => !cluster || VpcId === cluster.resourcesVpcConfig?.vpcId);
    return candidatesOf(usable, "VpcId");
  },

  async aws_default_security_group(wanted, { aws }) {
    const criteria = { ...vpcCriteria(wanted), "group-name": "default" };
    const groups = await searchEc2(aws, paginateDescribeSecurityGroups, (page) => page.SecurityGroups, criteria);
    return candidatesOf(groups, "GroupId");
  },

  async aws_security_group(wanted, { aws }) {
    const criteria = { ...vpcCriteria(wanted), ...nameTagCriteria(wanted) };
    const groups = await searchEc2(aws, paginateDescribeSecurityGroups, (page) => page.SecurityGroups, criteria);
    const same = groups.filter(
      ({ GroupName }) =>
        GroupName === wanted.values.name || isGeneratedFromPrefix(String(wanted.values.name_prefix), GroupName),
    );
    return candidatesOf(same, "GroupId");
  },

  aws_vpc_security_group_ingress_rule: securityGroupRuleFinder(false),
  aws_vpc_security_group_egress_rule: securityGroupRuleFinder(true),

  async aws_vpc_ipv4_cidr_block_association(wanted, { aws }) {
    const vpcs = await searchEc2(aws, paginateDescribeVpcs, (page) => page.Vpcs, vpcCriteria(wanted));
    const associations = vpcs
      .flatMap(({ CidrBlockAssociationSet = [], Tags }) => CidrBlockAssociationSet.map((each) => ({ ...each, Tags })))
      .filter((each) => each.CidrBlock === wanted.text("cidr_block") && each.CidrBlockState?.State === "associated");
    return candidatesOf(associations, "AssociationId");
  },

  async aws_flow_log(wanted, { aws }) {
    const criteria = { "resource-id": wanted.text("vpc_id"), ...nameTagCriteria(wanted) };
    return candidatesOf(await searchEc2(aws, paginateDescribeFlowLogs, (page) => page.FlowLogs, criteria), "FlowLogId");
  },

  async aws_ec2_transit_gateway_vpc_attachment(wanted, { aws }) {
    const attachments = await searchEc2(
      aws,
      paginateDescribeTransitGatewayVpcAttachments,
      (page) => page.TransitGatewayVpcAttachments,
      { ...vpcCriteria(wanted), "transit-gateway-id": wanted.text("transit_gateway_id") },
    );
    const working = attachments.filter(({ State = "" }) => /^(pending|available)/.test(State));
    return candidatesOf(working, "TransitGatewayAttachmentId");
  },

  async aws_subnet(wanted, { aws }) {
    const criteria = { ...vpcCriteria(wanted), "cidr-block": wanted.text("cidr_block") };
    return candidatesOf(await searchEc2(aws, paginateDescribeSubnets, (page) => page.Subnets, criteria), "SubnetId");
  },

  async aws_internet_gateway(wanted, { aws }) {
    const vpcId = wanted.text("vpc_id");
    const all = await searchEc2(
      aws,
      paginateDescribeInternetGateways,
      (page) => page.InternetGateways,
      nameTagCriteria(wanted),
    );
    const attached = all.filter(({ Attachments }) => Attachments?.[0]?.VpcId === vpcId);
    // An internet gateway is created first and attached by a second call, so ours may still be detached.
    const detached = all.filter(({ Attachments }) => !Attachments?.length);
    return candidatesOf([...attached, ...detached], "InternetGatewayId");
  },

  async aws_egress_only_internet_gateway(wanted, { aws }) {
    const vpcId = wanted.text("vpc_id");
    const all = await searchEc2(
      aws,
      paginateDescribeEgressOnlyInternetGateways,
      (page) => page.EgressOnlyInternetGateways,
      nameTagCriteria(wanted),
    );
    const attached = all.filter(({ Attachments }) => Attachments?.[0]?.VpcId === vpcId);
    return candidatesOf(attached, "EgressOnlyInternetGatewayId");
  },

  async aws_route_table(wanted, { aws }) {
    const criteria = { ...vpcCriteria(wanted), ...nameTagCriteria(wanted) };
    const tables = await searchEc2(aws, paginateDescribeRouteTables, (page) => page.RouteTables, criteria);
    return candidatesOf(tables, "RouteTableId");
  },

  async aws_route_table_association(wanted, account) {
    const subnetId = wanted.text("subnet_id");
    const vpcIds = await ownVpcIds(account);
    if (vpcIds.length === 0) return [];
    const criteria = { "vpc-id": vpcIds };
    const tables = await searchEc2(account.aws, paginateDescribeRouteTables, (page) => page.RouteTables, criteria);
    const associations = tables
      .flatMap(({ Associations = [], Tags }) => Associations.map((each) => ({ ...each, Tags })))
      .filter(({ SubnetId }) => SubnetId === subnetId);
    return candidatesOf(associations, "RouteTableAssociationId");
  },

  /** An Elastic IP belongs to no VPC. One that is in use is ours only if a NAT gateway of our VPC uses it. */
  async aws_eip(wanted, account) {
    const Filters = [{ Name: "tag:Name", Values: [wanted.text("tags", "Name")] }];
    const { Addresses = [] } = await account.aws.client(EC2).describeAddresses({ Filters });
    const addresses = filterByCriteria(Addresses, nameTagCriteria(wanted));
    const vpcIds = addresses.length ? await ownVpcIds(account) : [];
    const gateways = vpcIds.length ? await findNatGateways(account.aws, { "vpc-id": vpcIds }) : [];
    const ofGateways = gateways.map(({ NatGatewayAddresses }) => NatGatewayAddresses?.[0]?.AllocationId);
    const inUse = addresses.filter(({ AllocationId }) => ofGateways.includes(AllocationId));
    const unused = addresses.filter(({ AssociationId }) => !AssociationId);
    return candidatesOf([...inUse, ...unused], "AllocationId");
  },

  async aws_nat_gateway(wanted, { aws }) {
    const gateways = await findNatGateways(aws, { "subnet-id": wanted.text("subnet_id"), ...nameTagCriteria(wanted) });
    // The provider sets these only at creation, and would plan an update while they are null.
    const lists = {
      regional_nat_gateway_address: [],
      secondary_allocation_ids: [],
      secondary_private_ip_addresses: [],
    };
    return gateways.map(({ NatGatewayId: id = "", Tags }) => ({ id, tags: tagsOf(Tags), attributes: lists }));
  },

  async aws_vpc_endpoint(wanted, { aws }) {
    const endpoints = await searchEc2(
      aws,
      paginateDescribeVpcEndpoints,
      (page) => page.VpcEndpoints,
      vpcCriteria(wanted),
    );
    const working = endpoints
      .filter(({ ServiceName }) => ServiceName === wanted.text("service_name"))
      .filter(({ State = "" }) => !/^(delet|fail)/i.test(State));
    return candidatesOf(working, "VpcEndpointId");
  },
};
