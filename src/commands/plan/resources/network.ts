import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { SECURITY_GROUP_RULES_RESOURCE_NAME } from "../../../eks/security-group-rules";
import { plannedValuesOf, asList } from "../fields";
import type { Risk } from "../label";
import { allowsMoreTraffic, ruleSourcesOf } from "../risks/ranges";
import {
  attributeAt,
  ignoreUnknown,
  isExistingResource,
  configKeyOf,
  type ConfigOwner,
  type ResourceDescriptor,
  type SettingDescriptor,
  type ResourceContext,
} from "./descriptor";

/** The setting that shows the zone of a resource of which each availability zone has one. */
const zoneSetting: SettingDescriptor = {
  key: "network.zones",
  from: "availability_zone",
  readBoth: ({ resource: { index, change } }) => [change.before && index, change.after && index],
};

function natModes({ changes }: ResourceContext): [unknown, unknown] {
  const gateways = changes.filter(({ type, name }) => type === "aws_nat_gateway" && name === "this");
  const isNewVpc = changes.some(({ type, name, change }) => type === "aws_vpc" && name === "this" && !change.before);
  const natModeAt = (phase: "before" | "after"): string =>
    ["none", "single"][gateways.filter(({ change }) => change[phase]).length] ?? "perZone";
  return [isNewVpc ? null : natModeAt("before"), natModeAt("after")];
}

/** The settings of a NAT gateway or its Elastic IP. The zone is shown only if the NAT mode does not change. */
const natSettings: SettingDescriptor[] = [
  { key: "network.nat", from: "allocation_id subnet_id domain", readBoth: natModes },
  {
    ...zoneSetting,
    readBoth: (context, beforeAndAfter) =>
      (new Set(natModes(context)).size === 1 && zoneSetting.readBoth?.(context, beforeAndAfter)) || [null, null],
  },
];

export function securityGroupOwner({ name, index }: ResourceChange): ConfigOwner | undefined {
  if (name === SECURITY_GROUP_RULES_RESOURCE_NAME) return { name: `The security group rule from ${index}` };
  const group = /^ssh_(.+)/.exec(configKeyOf(name))?.[1];
  if (group) return { name: `SSH to node group ${group}`, section: ["nodeGroups", group, "ssh"] };
  if (name === "api") return { name: "The security group of the private endpoint", section: ["endpoint"] };
  if (name === "efa") return { name: "The security group of EFA" };
  if (name === "remote_pods") return { name: "The cluster's security group" };
  return /^endpoints(_pods)?$/.test(name) ? { name: "The security group of the VPC endpoints" } : undefined;
}

/** Whether a rule allows traffic that none of the old rules of its security group allowed. */
function ruleAllowsNewTraffic(
  _before: unknown,
  _after: unknown,
  { resource, changes, owner }: ResourceContext,
): boolean {
  if (owner && /^(endpoints|efa)/.test(resource.name)) return false;
  const rule = plannedValuesOf(resource.change);
  const oldRules = changes
    .filter(({ type }) => type === resource.type)
    .map(({ change }) => change.before)
    .filter((each) =>
      ["security_group_id", "type"].every((key) => each && attributeAt(each, key) === attributeAt(rule, key)),
    );
  return allowsMoreTraffic(oldRules, rule);
}

/** Removing a rule of the private endpoint locks its sources out, unless another rule lets them in. */
function ruleDeletionRisks({ resource, changes }: ResourceContext): Risk[] {
  if (resource.name !== "api" || resource.module_address) return [];
  const remainingRules = changes
    .filter(({ type, name, change }) => type === resource.type && name === resource.name && change.after)
    .map(({ change }) => change.after);
  return allowsMoreTraffic(remainingRules, resource.change.before) ? ["lockout"] : [];
}

const securityGroupRuleDescriptor: ResourceDescriptor = {
  owner: securityGroupOwner,
  deletionRisks: ruleDeletionRisks,
  appliesToUserResources: true,
  computed: "description security_group_rule_id",
  settings: [
    {
      key({ resource: { name, change } }) {
        if (name === SECURITY_GROUP_RULES_RESOURCE_NAME) return "securityGroupRules.from";
        if (name === "endpoints" || name === "efa") return "sources";
        if (name === "endpoints_pods") return "network.podCidr";
        if (name === "remote_pods") return "hybridNodes.remotePodNetworks";
        if (attributeAt(change.before ?? change.after, "description") === "From hybridNodes") return "hybridNodes";
        if (name === "api") return ".privateCidrs";
        return attributeAt(change.before ?? change.after, "referenced_security_group_id")
          ? ".securityGroups"
          : ".cidrs";
      },
      from: `cidr_ipv4 cidr_ipv6 cidr_blocks ipv6_cidr_blocks prefix_list_id prefix_list_ids self
        referenced_security_group_id source_security_group_id`,
      read: (_, attributes) => ruleSourcesOf(attributes as Record<string, unknown>),
      risk: ["exposure", ruleAllowsNewTraffic],
    },
    ...["from_port", "to_port", "ip_protocol", "protocol", "security_group_id"].map((from): SettingDescriptor => ({
      from,
      risk: ["exposure", (...edit) => isExistingResource(...edit) && ruleAllowsNewTraffic(...edit)],
    })),
  ],
};

const inlineRuleSettings = ["ingress", "egress"].map((from): SettingDescriptor => ({
  from,
  read: ignoreUnknown,
  risk: ["exposure", allowsMoreTraffic],
}));

const gatewaySetting = (from: string): SettingDescriptor => ({
  key: "hybridNodes.gatewayId",
  from,
  risk: ["exposure", () => true],
});

export const NETWORK_DESCRIPTORS: Record<string, ResourceDescriptor> = {
  aws_vpc: {
    computed: "ipv6_association_id ipv6_cidr_block ipv6_cidr_block_network_border_group",
    settings: [
      { key: "network.cidr", from: "cidr_block" },
      { key: "network.ipv6", from: "assign_generated_ipv6_cidr_block", read: (isOn) => isOn || undefined },
    ],
  },
  aws_vpc_ipv4_cidr_block_association: { settings: [{ key: "network.podCidr", from: "cidr_block" }] },
  aws_flow_log: {
    deletionRisks: () => ["audit"],
    computed: "vpc_id iam_role_arn log_destination_type",
    settings: [
      {
        key: "network.flowLogs.trafficType",
        from: "traffic_type",
        risk: ["audit", (before, after) => Boolean(before) && after !== "ALL"],
      },
      {
        key: "network.flowLogs.bucketArn",
        from: "log_destination",
        read: (arn, attributes) => (attributeAt(attributes, "log_destination_type") === "s3" ? arn : undefined),
        risk: ["exposure", (_, after) => Boolean(after)],
      },
    ],
  },
  aws_ec2_transit_gateway_vpc_attachment: { settings: [gatewaySetting("transit_gateway_id"), { from: "subnet_ids" }] },
  aws_vpn_gateway_attachment: { settings: [gatewaySetting("vpn_gateway_id")] },
  aws_placement_group: {
    owner: ({ name }, { changes }) =>
      changes.some((each) => each.type === "aws_launch_template" && each.name === name)
        ? { name: `The placement group of node group ${configKeyOf(name)}`, section: ["nodeGroups", configKeyOf(name)] }
        : undefined,
    settings: [{ key: ".placementGroup", from: "name" }],
  },
  aws_subnet: {
    computed: "vpc_id ipv6_cidr_block ipv6_cidr_block_association_id",
    settings: [
      zoneSetting,
      { from: "cidr_block" },
      { key: "network.hostnameType", from: "private_dns_hostname_type_on_launch", read: ignoreUnknown },
      { key: "network.ipv6", from: "assign_ipv6_address_on_creation", read: (isOn) => isOn || undefined },
      { from: "map_public_ip_on_launch", read: (isOn) => isOn || undefined, risk: ["exposure", (_, after) => after] },
    ],
  },
  aws_internet_gateway: { settings: [{ from: "vpc_id" }] },
  aws_egress_only_internet_gateway: { settings: [{ from: "vpc_id" }] },
  aws_eip: { settings: natSettings },
  aws_nat_gateway: { settings: natSettings },
  aws_route_table: { settings: [zoneSetting, { from: "vpc_id" }] },
  aws_route_table_association: {
    settings: [zoneSetting, { from: "route_table_id subnet_id", risk: ["exposure", isExistingResource] }],
  },
  aws_route: {
    computed: "route_table_id",
    settings: [
      { from: "destination_cidr_block destination_ipv6_cidr_block" },
      { from: "nat_gateway_id" },
      { from: "gateway_id", risk: ["exposure", (...edit) => isExistingResource(...edit) && Boolean(edit[1])] },
      { from: "egress_only_gateway_id" },
      { from: "transit_gateway_id" },
    ],
  },
  aws_vpc_endpoint: {
    owner({ name, change }) {
      const service = String(attributeAt(change.before ?? change.after, "service_name")).replace(/^.*?-\d\./, "");
      return service.replaceAll(".", "_") === name ? { name: `The VPC endpoint of ${service}` } : undefined;
    },
    computed: "dns_entry network_interface_ids subnet_configuration",
    settings: [
      { key: "network.endpoints", from: "service_name", read: (name: string) => name.replace(/^.*?-\d\./, "") },
      { from: "subnet_ids" },
      { from: "route_table_ids" },
    ],
  },
  aws_default_security_group: { settings: [{ from: "vpc_id" }, ...inlineRuleSettings] },
  aws_security_group: {
    owner: securityGroupOwner,
    appliesToUserResources: true,
    computed: "name name_prefix revoke_rules_on_delete",
    settings: [{ from: "description" }, ...inlineRuleSettings],
  },
  aws_vpc_security_group_ingress_rule: securityGroupRuleDescriptor,
  aws_vpc_security_group_egress_rule: securityGroupRuleDescriptor,
  aws_security_group_rule: securityGroupRuleDescriptor,
  aws_key_pair: {
    owner: securityGroupOwner,
    computed: "key_name key_name_prefix",
    settings: [{ key: ".publicKey", from: "public_key", risk: ["access", (_, after) => asList(after).length > 0] }],
  },
};
