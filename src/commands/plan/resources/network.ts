import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { afterOf, itemsOf } from "../fields";
import type { Risk } from "../label";
import { opensMore, sourcesOf } from "../risks/ranges";
import {
  at,
  ifSet,
  isEdited,
  keyIn,
  named,
  type Owner,
  type ResourceType,
  type Setting,
  type Subject,
} from "./setting";

/** The setting that shows the zone of a resource of which each availability zone has one. */
const zone: Setting = {
  key: "network.zones",
  from: "availability_zone",
  both: ({ resource: { index, change } }) => [change.before && index, change.after && index],
};

function natModes({ changes }: Subject): [unknown, unknown] {
  const gateways = changes.filter(({ type, name }) => type === "aws_nat_gateway" && name === "this");
  const isNew = changes.some(({ type, name, change }) => type === "aws_vpc" && name === "this" && !change.before);
  const mode = (side: "before" | "after"): string =>
    ["none", "single"][gateways.filter(({ change }) => change[side]).length] ?? "perZone";
  return [isNew ? null : mode("before"), mode("after")];
}

/** The settings of a NAT gateway or its Elastic IP. The zone is shown only if the NAT mode does not change. */
const nat: Setting[] = [
  { key: "network.nat", from: "allocation_id subnet_id domain", both: natModes },
  {
    ...zone,
    both: (subject, sides) => (new Set(natModes(subject)).size === 1 && zone.both?.(subject, sides)) || [null, null],
  },
];

export function securityGroupOwner({ name }: ResourceChange): Owner | undefined {
  const group = /^ssh_(.+)/.exec(keyIn(name))?.[1];
  if (group) return { name: `SSH to node group ${group}`, section: ["nodeGroups", group, "ssh"] };
  if (name === "api") return { name: "The security group of the private endpoint", section: ["endpoint"] };
  if (name === "efa") return { name: "The security group of EFA" };
  if (name === "remote_pods") return { name: "The cluster's security group" };
  return /^endpoints(_pods)?$/.test(name) ? { name: "The security group of the VPC endpoints" } : undefined;
}

/** Whether a rule allows traffic that none of the old rules of its security group allowed. */
function ruleOpensMore(_before: unknown, _after: unknown, { resource, changes, owner }: Subject): boolean {
  if (owner && /^(endpoints|efa)/.test(resource.name)) return false;
  const rule = afterOf(resource.change);
  const old = changes
    .filter(({ type }) => type === resource.type)
    .map(({ change }) => change.before)
    .filter((each) => ["security_group_id", "type"].every((key) => each && at(each, key) === at(rule, key)));
  return opensMore(old, rule);
}

/** Removing a rule of the private endpoint locks its sources out, unless another rule lets them in. */
function lossOfRule({ resource, changes }: Subject): Risk[] {
  if (resource.name !== "api" || resource.module_address) return [];
  const remaining = changes
    .filter(({ type, name, change }) => type === resource.type && name === resource.name && change.after)
    .map(({ change }) => change.after);
  return opensMore(remaining, resource.change.before) ? ["lockout"] : [];
}

const rule: ResourceType = {
  owner: securityGroupOwner,
  loss: lossOfRule,
  judgesAny: true,
  computed: "description security_group_rule_id",
  settings: [
    {
      key({ resource: { name, change } }) {
        if (name === "endpoints" || name === "efa") return "sources";
        if (name === "endpoints_pods") return "network.podCidr";
        if (name === "remote_pods") return "hybridNodes.remotePodNetworks";
        if (at(change.before ?? change.after, "description") === "From hybridNodes") return "hybridNodes";
        if (name === "api") return ".privateCidrs";
        return at(change.before ?? change.after, "referenced_security_group_id") ? ".securityGroups" : ".cidrs";
      },
      from: `cidr_ipv4 cidr_ipv6 cidr_blocks ipv6_cidr_blocks prefix_list_id prefix_list_ids self
        referenced_security_group_id source_security_group_id`,
      read: (_, side) => sourcesOf(side as Record<string, unknown>),
      risk: ["exposure", ruleOpensMore],
    },
    ...["from_port", "to_port", "ip_protocol", "protocol", "security_group_id"].map((from): Setting => ({
      from,
      risk: ["exposure", (...edit) => isEdited(...edit) && ruleOpensMore(...edit)],
    })),
  ],
};

const inlineRules = ["ingress", "egress"].map((from): Setting => ({
  from,
  read: ifSet,
  risk: ["exposure", opensMore],
}));

const gateway = (from: string): Setting => ({ key: "hybridNodes.gatewayId", from, risk: ["exposure", () => true] });

export const NETWORK: Record<string, ResourceType> = {
  aws_vpc: {
    owner: named({ this: "The VPC" }),
    computed: "ipv6_association_id ipv6_cidr_block ipv6_cidr_block_network_border_group",
    settings: [
      { key: "network.cidr", from: "cidr_block" },
      { key: "network.ipv6", from: "assign_generated_ipv6_cidr_block", read: (isOn) => isOn || undefined },
    ],
  },
  aws_vpc_ipv4_cidr_block_association: {
    owner: named({ pods: "The VPC's range for pods" }),
    settings: [{ key: "network.podCidr", from: "cidr_block" }],
  },
  aws_flow_log: {
    owner: named({ this: "The VPC's flow log" }),
    loss: () => ["audit"],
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
        read: (arn, side) => (at(side, "log_destination_type") === "s3" ? arn : undefined),
        risk: ["exposure", (_, after) => Boolean(after)],
      },
    ],
  },
  aws_ec2_transit_gateway_vpc_attachment: {
    owner: named({ remote: "The attachment of the transit gateway" }),
    settings: [gateway("transit_gateway_id"), { from: "subnet_ids" }],
  },
  aws_vpn_gateway_attachment: {
    owner: named({ remote: "The attachment of the virtual private gateway" }),
    settings: [gateway("vpn_gateway_id")],
  },
  aws_placement_group: {
    owner: ({ name }, { changes }) =>
      changes.some((each) => each.type === "aws_launch_template" && each.name === name)
        ? { name: `The placement group of node group ${keyIn(name)}`, section: ["nodeGroups", keyIn(name)] }
        : undefined,
    settings: [{ key: ".placementGroup", from: "name" }],
  },
  aws_subnet: {
    owner: named({ private: "The private subnet", public: "The public subnet", pods: "The subnet of pods" }),
    computed: "vpc_id ipv6_cidr_block ipv6_cidr_block_association_id",
    settings: [
      zone,
      { from: "cidr_block" },
      { key: "network.hostnameType", from: "private_dns_hostname_type_on_launch", read: ifSet },
      { key: "network.ipv6", from: "assign_ipv6_address_on_creation", read: (isOn) => isOn || undefined },
      { from: "map_public_ip_on_launch", read: (isOn) => isOn || undefined, risk: ["exposure", (_, after) => after] },
    ],
  },
  aws_internet_gateway: { owner: named({ this: "The internet gateway" }), settings: [{ from: "vpc_id" }] },
  aws_egress_only_internet_gateway: {
    owner: named({ this: "The egress-only gateway" }),
    settings: [{ from: "vpc_id" }],
  },
  aws_eip: { owner: named({ nat: "The address of the NAT gateway" }), settings: nat },
  aws_nat_gateway: { owner: named({ this: "The NAT gateway" }), settings: nat },
  aws_route_table: {
    owner: named({ private: "The private route table", public: "The public route table" }),
    settings: [zone, { from: "vpc_id" }],
  },
  aws_route_table_association: {
    owner: named({
      private: "The routing of the private subnet",
      public: "The routing of the public subnet",
      pods: "The routing of the subnet of pods",
    }),
    settings: [zone, { from: "route_table_id subnet_id", risk: ["exposure", isEdited] }],
  },
  aws_route: {
    owner: named({
      ...{ private: "The private route to the internet", private_ipv6: "The private IPv6 route to the internet" },
      ...{ public: "The public route to the internet", public_ipv6: "The public IPv6 route to the internet" },
      remote: "The route to hybrid nodes",
    }),
    computed: "route_table_id",
    settings: [
      { from: "destination_cidr_block destination_ipv6_cidr_block" },
      { from: "nat_gateway_id" },
      { from: "gateway_id", risk: ["exposure", (...edit) => isEdited(...edit) && Boolean(edit[1])] },
      { from: "egress_only_gateway_id" },
      { from: "transit_gateway_id" },
    ],
  },
  aws_vpc_endpoint: {
    owner({ name, change }) {
      const service = String(at(change.before ?? change.after, "service_name")).replace(/^.*?-\d\./, "");
      return service.replaceAll(".", "_") === name ? { name: `The VPC endpoint of ${service}` } : undefined;
    },
    computed: "dns_entry network_interface_ids subnet_configuration",
    settings: [
      { key: "network.endpoints", from: "service_name", read: (name: string) => name.replace(/^.*?-\d\./, "") },
      { from: "subnet_ids" },
      { from: "route_table_ids" },
    ],
  },
  aws_default_security_group: {
    owner: named({ unused: "The VPC's default security group" }),
    settings: [{ from: "vpc_id" }, ...inlineRules],
  },
  aws_security_group: {
    owner: securityGroupOwner,
    judgesAny: true,
    computed: "name name_prefix revoke_rules_on_delete",
    settings: [{ from: "description" }, ...inlineRules],
  },
  aws_vpc_security_group_ingress_rule: rule,
  aws_vpc_security_group_egress_rule: rule,
  aws_security_group_rule: rule,
  aws_key_pair: {
    owner: securityGroupOwner,
    computed: "key_name key_name_prefix",
    settings: [{ key: ".publicKey", from: "public_key", risk: ["access", (_, after) => itemsOf(after).length > 0] }],
  },
};
