import { valueAt } from "../../data/values";
import {
  CONTROL_PLANE_LABEL,
  nodeGroupDisplayName,
  resourceIdOf,
  type ResourceInventory,
  resourceNameOf,
  attributeAt,
} from "./inventory";
import type { EvaluatedResource } from "./resources";
import { toList, valueToString, valueToStrings } from "./value";

export interface ExplainedRule {
  direction: "in" | "out";
  /** `tcp 443`, or `all`. */
  traffic: string;
  peer: string;
  reason: string;
}

export interface ExplainedSecurityGroup {
  name: string;
  /** The Terraform address. It is absent unless the stacks manage the group. */
  address?: string;
  madeBy: "stacks" | "eks" | "you";
  reason: string;
  attachedTo: string[];
  rules: ExplainedRule[];
}

const SECURITY_GROUP_DEFINITION_TYPES = /^aws_(default_security_group|(vpc_)?security_group.*|ec2_tag)$/;
const SECURITY_GROUP_ATTRIBUTES = /(^|\.|vpc_)(security_groups|security_group_ids?|securityGroupSelectorTerms\.id)$/;

export function explainSecurityGroups(inventory: ResourceInventory): ExplainedSecurityGroup[] {
  const { cluster } = inventory;
  const groupReferences = inventory.references.filter(
    ({ referrer, attributePath }) =>
      !SECURITY_GROUP_DEFINITION_TYPES.test(referrer.type) && SECURITY_GROUP_ATTRIBUTES.test(attributePath),
  );
  const attachedTo = (id: string): string[] =>
    inventory.referrerNamesOf(groupReferences.filter(({ value }) => value === id));
  const groupResources = inventory.ofType("aws_security_group", "aws_default_security_group");
  const clusterGroupId = `(${cluster?.address}.vpc_config.0.cluster_security_group_id)`;
  const clusterGroupName = `eks-cluster-sg-${cluster && resourceNameOf(cluster)}-*`;
  const peerName = (peer: string): string => {
    const group = groupResources.find((each) => resourceIdOf(each) === peer);
    if (group) return resourceNameOf(group);
    if (peer === clusterGroupId) return clusterGroupName;
    return /^\(data\.aws_vpc\..*cidr_block\)$/.test(peer) ? "the VPC's range" : peer;
  };
  const rulesOf = (id: string, group?: EvaluatedResource): ExplainedRule[] => {
    const ruleResources = (type: string): EvaluatedResource[] =>
      inventory.ofType(type).filter(({ values }) => valueToString(values.security_group_id) === id);
    return (["ingress", "egress"] as const).flatMap((ruleType) =>
      [
        ...toList(group?.values[ruleType]),
        ...ruleResources(`aws_vpc_security_group_${ruleType}_rule`).map(({ values }) => values),
        ...ruleResources("aws_security_group_rule").flatMap(({ values }) => (values.type === ruleType ? [values] : [])),
      ].flatMap((rule) => explainRule(rule, ruleType === "ingress" ? "in" : "out", peerName)),
    );
  };

  // EKS attaches the cluster security group to a managed node group, unless a launch template names other groups.
  const managedNodeGroups = inventory.ofType("aws_eks_node_group");
  const nodeGroupsAttachedByEks = managedNodeGroups.flatMap((group) => {
    const template = attributeAt(group, "launch_template", "id");
    if (inventory.findByIdOrArn(template)) return [];
    return `${nodeGroupDisplayName(group)}${template ? " (unless its template names groups)" : ""}`;
  });
  const hasBuiltInPools = toList(attributeAt(cluster, "compute_config", "node_pools")).length > 0;
  const clusterGroup: ExplainedSecurityGroup = {
    name: clusterGroupName,
    madeBy: "eks",
    reason: "EKS creates it with the cluster. It lets the control plane and nodes of every kind reach each other.",
    attachedTo: [
      CONTROL_PLANE_LABEL,
      ...(hasBuiltInPools ? ["the built-in pools"] : []),
      ...nodeGroupsAttachedByEks,
      ...attachedTo(clusterGroupId),
    ],
    rules: [
      { direction: "in", traffic: "all", peer: "itself", reason: "EKS's default" },
      { direction: "out", traffic: "all", peer: "0.0.0.0/0", reason: "EKS's default" },
      ...rulesOf(clusterGroupId),
    ],
  };

  const createdGroups = groupResources.map((group): ExplainedSecurityGroup => ({
    name: resourceNameOf(group),
    address: group.address,
    madeBy: "stacks",
    reason: group.reason ?? valueToString(group.values.description) ?? "",
    attachedTo: attachedTo(resourceIdOf(group)),
    rules: rulesOf(resourceIdOf(group), group),
  }));
  const ruleReferences = inventory.references.filter(
    ({ referrer, attributePath }) => referrer.type.endsWith("_rule") && attributePath === "security_group_id",
  );
  const existingGroups = [...new Set([...groupReferences, ...ruleReferences].map(({ value }) => value))]
    .filter((id) => peerName(id) === id)
    .map((id): ExplainedSecurityGroup => ({
      name: id,
      madeBy: "you",
      reason: "Yours: it is only referred to, so its own rules are not known here.",
      attachedTo: attachedTo(id),
      rules: rulesOf(id),
    }));
  return [
    ...(cluster ? [clusterGroup] : []),
    ...createdGroups,
    ...managedNodeGroups.flatMap(explainRemoteAccessGroup),
    ...existingGroups,
  ];
}

function explainRule(
  rule: unknown,
  direction: ExplainedRule["direction"],
  peerName: (peer: string) => string,
): ExplainedRule[] {
  const stringsAt = (...keys: string[]): string[] => keys.flatMap((key) => valueToStrings(valueAt(rule, [key])));
  const [protocol = "-1"] = stringsAt("ip_protocol", "protocol");
  const ports = [...new Set(stringsAt("from_port", "to_port"))].join("-");
  const peers = [
    ...stringsAt("cidr_ipv4", "cidr_ipv6", "cidr_blocks", "ipv6_cidr_blocks", "prefix_list_id", "prefix_list_ids"),
    ...stringsAt("referenced_security_group_id", "source_security_group_id", "security_groups"),
    ...(valueAt(rule, ["self"]) === true ? ["itself"] : []),
  ];
  const traffic = ["-1", "all"].includes(protocol) ? "all" : `${protocol} ${ports}`.trim();
  const [reason = ""] = stringsAt("description");
  return [...new Set(peers)].map((peer) => ({ direction, traffic, peer: peerName(peer), reason }));
}

function explainRemoteAccessGroup(group: EvaluatedResource): ExplainedSecurityGroup[] {
  if (!attributeAt(group, "remote_access", "ec2_ssh_key")) return [];
  const sources = valueToStrings(attributeAt(group, "remote_access", "source_security_group_ids"));
  const reason = sources.length ? "ssh.securityGroups" : "EKS's default, while ssh.securityGroups is empty";
  return [
    {
      name: `eks-remoteAccess-* (${group.key})`,
      madeBy: "eks",
      reason: "EKS creates it for a managed group that has an SSH key and no launch template.",
      attachedTo: [nodeGroupDisplayName(group)],
      rules: (sources.length ? sources : ["0.0.0.0/0"]).map((peer) => ({
        direction: "in",
        traffic: "tcp 22",
        peer,
        reason,
      })),
    },
  ];
}
