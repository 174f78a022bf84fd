// Finds resources that were added in AWS next to those that the stacks manage. Terraform does not look for them.
import { EC2, paginateDescribeSecurityGroupRules } from "@aws-sdk/client-ec2";
import {
  paginateListAccessEntries,
  paginateListAssociatedAccessPolicies,
  paginateListPodIdentityAssociations,
} from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { describeAddons } from "../../../clients/aws/addons";
import { allPages, type Aws } from "../../../clients/aws/aws";
import { describeNodeGroups } from "../../../clients/aws/node-groups";
import { listRolePolicies } from "../../../clients/aws/role-policies";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { valueAt } from "../../../data/values";
import { TERRAFORM_ADDRESS, NODE_GROUP_RESOURCE_TYPES } from "../../../eks/terraform-addresses";
import { BUILT_IN_ROLE_DESCRIPTION } from "../../../eks/names";
import { asList } from "../fields";
import type { FieldChange, Risk } from "../label";
import { accessPolicyNameOf } from "../resources/access";
import { securityGroupOwner } from "../resources/network";
import { parsePolicyStatements } from "../risks/iam";

/** A resource that exists in AWS but is not in the config. A waiver names it as `KIND/NAME`. */
export interface UnmanagedResource {
  kind: string;
  name: string;
  title: string;
  fields: FieldChange[];
}

/** Returns the values of an attribute among the managed resources of a type. */
type ManagedValuesLookup = (type: string, attribute: string, where?: Record<string, string>) => string[];

const addedField = (key: string, after: unknown, risk: Risk): FieldChange => ({
  path: [key],
  before: null,
  after,
  risks: [risk],
});

export async function findUnmanagedResources(
  aws: Aws,
  resources: readonly ResourceChange[],
): Promise<UnmanagedResource[]> {
  const managedValues: ManagedValuesLookup = (type, attribute, where = {}) =>
    resources
      .filter((each) => each.type === type && each.mode === "managed")
      .map(({ change }) => change.before ?? change.after)
      .filter((attributes) => Object.entries(where).every(([key, value]) => valueAt(attributes, [key]) === value))
      .flatMap((attributes) => asList(valueAt(attributes, [attribute])));
  // The owner of an existing cluster has access entries, node groups and add-ons of their own.
  const ownsCluster = resources.some(({ address }) => address === TERRAFORM_ADDRESS.cluster);
  const managedRoles = resources.filter(
    (each) => each.type === "aws_iam_role" && each.change.before && each.change.after,
  );
  // A security group that the user's app adds may have inline rules, which Terraform compares itself.
  const managedSecurityGroups = resources.filter(
    (each) => each.type === "aws_security_group" && each.change.before && securityGroupOwner(each),
  );
  return [
    ...(await unmanagedAccess(aws, managedValues, ownsCluster)),
    ...(await unmanagedRolePolicies(
      aws,
      managedValues,
      managedRoles.map(({ change }) => String(valueAt(change.before, ["name"]))),
    )),
    ...(await unmanagedIngressRules(
      aws,
      managedValues,
      managedSecurityGroups.map(({ change }) => String(valueAt(change.before, ["id"]))),
      ownsCluster,
    )),
    ...(ownsCluster ? await unmanagedClusterResources(aws, managedValues) : []),
  ];
}

async function unmanagedAccess(
  aws: Aws,
  managedValues: ManagedValuesLookup,
  ownsCluster: boolean,
): Promise<UnmanagedResource[]> {
  const client = aws.eks;
  const clusterName = aws.target.name;
  const { computeConfig } = await aws.cluster();
  const nodeRoleArns = [
    computeConfig?.nodeRoleArn,
    ...managedValues("aws_iam_role", "arn", { description: BUILT_IN_ROLE_DESCRIPTION }),
    ...managedValues(NODE_GROUP_RESOURCE_TYPES.managed, "node_role_arn"),
  ];
  const unmanagedResources: UnmanagedResource[] = [];
  for (const principalArn of await allPages(
    paginateListAccessEntries({ client }, { clusterName }),
    (page) => page.accessEntries,
  )) {
    const isManagedEntry = managedValues("aws_eks_access_entry", "principal_arn").includes(principalArn);
    if ((!isManagedEntry && !ownsCluster) || principalArn.includes(":role/aws-service-role/")) continue;
    const pages = paginateListAssociatedAccessPolicies({ client }, { clusterName, principalArn });
    const managedPolicyArns = managedValues("aws_eks_access_policy_association", "policy_arn", {
      principal_arn: principalArn,
    });
    const isNodeRole = nodeRoleArns.includes(principalArn);
    const policies = (await allPages(pages, (page) => page.associatedAccessPolicies))
      .filter(
        ({ policyArn = "" }) =>
          !managedPolicyArns.includes(policyArn) && !(isNodeRole && policyArn.endsWith("/AmazonEKSAutoNodePolicy")),
      )
      .map(({ policyArn, accessScope }) =>
        addedField("policy", [accessPolicyNameOf(policyArn), ...(accessScope?.namespaces ?? [])].join(" "), "access"),
      );
    const entry =
      isManagedEntry || isNodeRole
        ? undefined
        : (await client.describeAccessEntry({ clusterName, principalArn })).accessEntry;
    const groups = entry?.kubernetesGroups?.length ? [addedField("groups", entry.kubernetesGroups, "access")] : [];
    const fields = [...(entry ? [addedField("principal", principalArn, "access")] : []), ...policies, ...groups];
    if (fields.length)
      unmanagedResources.push({ kind: "AccessEntry", name: principalArn, title: `Access of ${principalArn}`, fields });
  }
  return unmanagedResources;
}

async function unmanagedRolePolicies(
  aws: Aws,
  managedValues: ManagedValuesLookup,
  roles: string[],
): Promise<UnmanagedResource[]> {
  const unmanagedResources: UnmanagedResource[] = [];
  for (const role of roles) {
    const { attached: attachedArns, inline: inlinePolicyNames } = await listRolePolicies(aws, role);
    const addUnmanagedPolicy = (name: string, field: FieldChange): number =>
      unmanagedResources.push({ kind: "Policy", name: `${role}/${name}`, title: `Role ${role}`, fields: [field] });
    for (const arn of attachedArns.filter(
      (each) => !managedValues("aws_iam_role_policy_attachment", "policy_arn", { role }).includes(each),
    ))
      addUnmanagedPolicy(arn.replace(/.*\//, ""), addedField("policies", arn, "access"));
    for (const name of inlinePolicyNames.filter(
      (each) => !managedValues("aws_iam_role_policy", "name", { role }).includes(each),
    )) {
      const { PolicyDocument = "" } = await aws.client(IAM).getRolePolicy({ RoleName: role, PolicyName: name });
      addUnmanagedPolicy(
        name,
        addedField("statements", parsePolicyStatements(decodeURIComponent(PolicyDocument)), "access"),
      );
    }
  }
  return unmanagedResources;
}

/**
 * Finds unmanaged ingress rules for address ranges. Controllers maintain rules for their load balancers and mark them
 * in the description, so those are skipped.
 */
async function unmanagedIngressRules(
  aws: Aws,
  managedValues: ManagedValuesLookup,
  securityGroupIds: string[],
  ownsCluster: boolean,
): Promise<UnmanagedResource[]> {
  const clusterSecurityGroupId = ownsCluster && (await aws.cluster()).resourcesVpcConfig?.clusterSecurityGroupId;
  const Values = [...securityGroupIds, ...(clusterSecurityGroupId ? [clusterSecurityGroupId] : [])];
  if (Values.length === 0) return [];
  const pages = paginateDescribeSecurityGroupRules(
    { client: aws.client(EC2) },
    { Filters: [{ Name: "group-id", Values }] },
  );
  const managedRuleIds = ["aws_vpc_security_group_ingress_rule", "aws_security_group_rule"].flatMap((type) =>
    managedValues(type, "security_group_rule_id"),
  );
  return (await allPages(pages, (page) => page.SecurityGroupRules))
    .filter(
      (rule) =>
        !rule.IsEgress &&
        (rule.CidrIpv4 ?? rule.CidrIpv6 ?? rule.PrefixListId) &&
        !managedRuleIds.includes(rule.SecurityGroupRuleId ?? ""),
    )
    .filter(({ Description = "" }) => !/^(elbv2\.k8s\.aws|kubernetes\.io|eks\.amazonaws\.com)\//.test(Description))
    .map(({ SecurityGroupRuleId = "", GroupId, IpProtocol, FromPort, ToPort, CidrIpv4, CidrIpv6, PrefixListId }) => {
      const ports =
        IpProtocol === "-1" ? "everything" : `${IpProtocol} ${FromPort}${FromPort === ToPort ? "" : `-${ToPort}`}`;
      const fields = [addedField("ingress", `${ports} from ${CidrIpv4 ?? CidrIpv6 ?? PrefixListId}`, "exposure")];
      return { kind: "SecurityGroupRule", name: SecurityGroupRuleId, title: `Security group ${GroupId}`, fields };
    });
}

async function unmanagedClusterResources(aws: Aws, managedValues: ManagedValuesLookup): Promise<UnmanagedResource[]> {
  const pages = paginateListPodIdentityAssociations({ client: aws.eks }, { clusterName: aws.target.name });
  const [addons, groups, identities] = await Promise.all([
    describeAddons(aws),
    describeNodeGroups(aws),
    allPages(pages, (page) => page.associations),
  ]);
  const groupNames = [
    ...managedValues(NODE_GROUP_RESOURCE_TYPES.managed, "node_group_name"),
    ...managedValues(NODE_GROUP_RESOURCE_TYPES.selfManaged, "name"),
  ];
  return [
    ...addons
      .filter(({ addonName = "" }) => !managedValues("aws_eks_addon", "addon_name").includes(addonName))
      .map(({ addonName: name = "", addonVersion }) => ({
        kind: "Addon",
        name,
        title: `Add-on ${name}`,
        fields: [addedField("version", addonVersion, "unknown")],
      })),
    ...groups
      .filter(({ name }) => !groupNames.includes(name))
      .map(({ name, autoScalingGroup }) => ({
        kind: "NodeGroup",
        name,
        title: `Node group ${name}`,
        fields: [addedField("size", autoScalingGroup?.DesiredCapacity ?? 0, "unknown")],
      })),
    ...identities
      .filter(
        ({ associationId = "", ownerArn }) =>
          !ownerArn && !managedValues("aws_eks_pod_identity_association", "association_id").includes(associationId),
      )
      .map(({ namespace, serviceAccount }) => {
        const name = `${namespace}/${serviceAccount}`;
        return {
          kind: "PodIdentity",
          name,
          title: `Pod Identity of ${name}`,
          fields: [addedField("serviceAccounts", name, "access")],
        };
      }),
  ];
}
