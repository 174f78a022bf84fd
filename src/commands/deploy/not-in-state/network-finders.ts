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

const vpcCriteria = (planned: PlannedAttributes): Ec2Criteria => ({ "vpc-id": planned.text("vpc_id") });
const nameTagCriteria = (planned: PlannedAttributes): Ec2Criteria => ({ "tag:Name": planned.text("tags", "Name") });

/** Returns the matching NAT gateways that are available or pending. */
export function findNatGateways(aws: Aws, criteria: Ec2Criteria): Promise<NatGateway[]> {
  const activeCriteria = { ...criteria, state: ["pending", "available"] };
  return searchEc2(aws, paginateDescribeNatGateways, (page) => page.NatGateways, activeCriteria);
}

const securityGroupRuleFinder =
  (isEgress: boolean): ResourceFinder =>
  async (planned, { aws }) => {
    const criteria = { "group-id": planned.text("security_group_id") };
    const peer = ["cidr_ipv4", "cidr_ipv6", "referenced_security_group_id"].map((key) => planned.text(key)).join("");
    const rules = await searchEc2(aws, paginateDescribeSecurityGroupRules, (page) => page.SecurityGroupRules, criteria);
    const matchingRules = rules
      .filter((rule) => rule.IsEgress === isEgress && (rule.FromPort ?? -1) === (planned.values.from_port ?? -1))
      .filter((rule) => rule.IpProtocol === planned.text("ip_protocol"))
      .filter((rule) => (rule.CidrIpv4 ?? rule.CidrIpv6 ?? rule.ReferencedGroupInfo?.GroupId) === peer);
    return candidatesOf(matchingRules, "SecurityGroupRuleId");
  };

/** The finders of network resources, keyed by Terraform resource type. */
export const NETWORK_FINDERS: Record<string, ResourceFinder> = {
  async aws_vpc(planned, { aws, cluster }) {
    const criteria = { [`tag:${CLUSTER_OWNER_TAG}`]: aws.target.name, cidr: planned.text("cidr_block") };
    const vpcs = await searchEc2(aws, paginateDescribeVpcs, (page) => page.Vpcs, criteria);
    const matchingVpcs = vpcs.filter(({ VpcId }) => !cluster || VpcId === cluster.resourcesVpcConfig?.vpcId);
    return candidatesOf(matchingVpcs, "VpcId");
  },

  async aws_default_security_group(planned, { aws }) {
    const criteria = { ...vpcCriteria(planned), "group-name": "default" };
    const groups = await searchEc2(aws, paginateDescribeSecurityGroups, (page) => page.SecurityGroups, criteria);
    return candidatesOf(groups, "GroupId");
  },

  async aws_security_group(planned, { aws }) {
    const criteria = { ...vpcCriteria(planned), ...nameTagCriteria(planned) };
    const groups = await searchEc2(aws, paginateDescribeSecurityGroups, (page) => page.SecurityGroups, criteria);
    const matchingGroups = groups.filter(
      ({ GroupName }) =>
        GroupName === planned.values.name || isGeneratedFromPrefix(String(planned.values.name_prefix), GroupName),
    );
    return candidatesOf(matchingGroups, "GroupId");
  },

  aws_vpc_security_group_ingress_rule: securityGroupRuleFinder(false),
  aws_vpc_security_group_egress_rule: securityGroupRuleFinder(true),

  async aws_vpc_ipv4_cidr_block_association(planned, { aws }) {
    const vpcs = await searchEc2(aws, paginateDescribeVpcs, (page) => page.Vpcs, vpcCriteria(planned));
    const associations = vpcs
      .flatMap(({ CidrBlockAssociationSet = [], Tags }) => CidrBlockAssociationSet.map((each) => ({ ...each, Tags })))
      .filter((each) => each.CidrBlock === planned.text("cidr_block") && each.CidrBlockState?.State === "associated");
    return candidatesOf(associations, "AssociationId");
  },

  async aws_flow_log(planned, { aws }) {
    const criteria = { "resource-id": planned.text("vpc_id"), ...nameTagCriteria(planned) };
    return candidatesOf(await searchEc2(aws, paginateDescribeFlowLogs, (page) => page.FlowLogs, criteria), "FlowLogId");
  },

  async aws_ec2_transit_gateway_vpc_attachment(planned, { aws }) {
    const attachments = await searchEc2(
      aws,
      paginateDescribeTransitGatewayVpcAttachments,
      (page) => page.TransitGatewayVpcAttachments,
      { ...vpcCriteria(planned), "transit-gateway-id": planned.text("transit_gateway_id") },
    );
    const activeAttachments = attachments.filter(({ State = "" }) => /^(pending|available)/.test(State));
    return candidatesOf(activeAttachments, "TransitGatewayAttachmentId");
  },

  async aws_subnet(planned, { aws }) {
    const criteria = { ...vpcCriteria(planned), "cidr-block": planned.text("cidr_block") };
    return candidatesOf(await searchEc2(aws, paginateDescribeSubnets, (page) => page.Subnets, criteria), "SubnetId");
  },

  async aws_internet_gateway(planned, { aws }) {
    const vpcId = planned.text("vpc_id");
    const gateways = await searchEc2(
      aws,
      paginateDescribeInternetGateways,
      (page) => page.InternetGateways,
      nameTagCriteria(planned),
    );
    const attachedGateways = gateways.filter(({ Attachments }) => Attachments?.[0]?.VpcId === vpcId);
    // An internet gateway is created first and attached by a second call, so ours may still be detached.
    const detachedGateways = gateways.filter(({ Attachments }) => !Attachments?.length);
    return candidatesOf([...attachedGateways, ...detachedGateways], "InternetGatewayId");
  },

  async aws_egress_only_internet_gateway(planned, { aws }) {
    const vpcId = planned.text("vpc_id");
    const gateways = await searchEc2(
      aws,
      paginateDescribeEgressOnlyInternetGateways,
      (page) => page.EgressOnlyInternetGateways,
      nameTagCriteria(planned),
    );
    const attachedGateways = gateways.filter(({ Attachments }) => Attachments?.[0]?.VpcId === vpcId);
    return candidatesOf(attachedGateways, "EgressOnlyInternetGatewayId");
  },

  async aws_route_table(planned, { aws }) {
    const criteria = { ...vpcCriteria(planned), ...nameTagCriteria(planned) };
    const tables = await searchEc2(aws, paginateDescribeRouteTables, (page) => page.RouteTables, criteria);
    return candidatesOf(tables, "RouteTableId");
  },

  async aws_route_table_association(planned, account) {
    const subnetId = planned.text("subnet_id");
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
  async aws_eip(planned, account) {
    const Filters = [{ Name: "tag:Name", Values: [planned.text("tags", "Name")] }];
    const { Addresses = [] } = await account.aws.client(EC2).describeAddresses({ Filters });
    const addresses = filterByCriteria(Addresses, nameTagCriteria(planned));
    const vpcIds = addresses.length ? await ownVpcIds(account) : [];
    const gateways = vpcIds.length ? await findNatGateways(account.aws, { "vpc-id": vpcIds }) : [];
    const gatewayAllocationIds = gateways.map(({ NatGatewayAddresses }) => NatGatewayAddresses?.[0]?.AllocationId);
    const gatewayAddresses = addresses.filter(({ AllocationId }) => gatewayAllocationIds.includes(AllocationId));
    const unusedAddresses = addresses.filter(({ AssociationId }) => !AssociationId);
    return candidatesOf([...gatewayAddresses, ...unusedAddresses], "AllocationId");
  },

  async aws_nat_gateway(planned, { aws }) {
    const gateways = await findNatGateways(aws, {
      "subnet-id": planned.text("subnet_id"),
      ...nameTagCriteria(planned),
    });
    // The provider sets these only at creation, and would plan an update while they are null.
    const emptyListAttributes = {
      regional_nat_gateway_address: [],
      secondary_allocation_ids: [],
      secondary_private_ip_addresses: [],
    };
    return gateways.map(({ NatGatewayId: id = "", Tags }) => ({
      id,
      tags: tagsOf(Tags),
      attributes: emptyListAttributes,
    }));
  },

  async aws_vpc_endpoint(planned, { aws }) {
    const endpoints = await searchEc2(
      aws,
      paginateDescribeVpcEndpoints,
      (page) => page.VpcEndpoints,
      vpcCriteria(planned),
    );
    const activeEndpoints = endpoints
      .filter(({ ServiceName }) => ServiceName === planned.text("service_name"))
      .filter(({ State = "" }) => !/^(delet|fail)/i.test(State));
    return candidatesOf(activeEndpoints, "VpcEndpointId");
  },
};
