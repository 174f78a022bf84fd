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
import { describeGroups } from "../../../clients/aws/groups";
import { policiesOf } from "../../../clients/aws/role-policies";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { valueAt } from "../../../data/values";
import { ADDRESS, GROUP_TYPES } from "../../../eks/addresses";
import { BUILT_IN_ROLE_DESCRIPTION } from "../../../eks/names";
import { itemsOf } from "../fields";
import type { Field, Risk } from "../label";
import { policyNameIn } from "../resources/access";
import { securityGroupOwner } from "../resources/network";
import { statementsIn } from "../risks/iam";

/** A resource that exists in AWS but is not in the config. A waiver names it as `KIND/NAME`. */
export interface Unmanaged {
  kind: string;
  name: string;
  title: string;
  fields: Field[];
}

/** Returns the values of an attribute among the managed resources of a type. */
type Held = (type: string, attribute: string, where?: Record<string, string>) => string[];

const added = (key: string, after: unknown, risk: Risk): Field => ({ path: [key], before: null, after, risks: [risk] });

export async function unmanagedIn(aws: Aws, resources: readonly ResourceChange[]): Promise<Unmanaged[]> {
  const held: Held = (type, attribute, where = {}) =>
    resources
      .filter((each) => each.type === type && each.mode === "managed")
      .map(({ change }) => change.before ?? change.after)
      .filter((side) => Object.entries(where).every(([key, value]) => valueAt(side, [key]) === value))
      .flatMap((side) => itemsOf(valueAt(side, [attribute])));
  // The owner of an existing cluster has access entries, node groups and add-ons of their own.
  const isOurs = resources.some(({ address }) => address === ADDRESS.cluster);
  const ownRoles = resources.filter((each) => each.type === "aws_iam_role" && each.change.before && each.change.after);
  // A security group that the user's app adds may have inline rules, which Terraform compares itself.
  const ownGroups = resources.filter(
    (each) => each.type === "aws_security_group" && each.change.before && securityGroupOwner(each),
  );
  return [
    ...(await access(aws, held, isOurs)),
    ...(await rolePolicies(
      aws,
      held,
      ownRoles.map(({ change }) => String(valueAt(change.before, ["name"]))),
    )),
    ...(await openings(
      aws,
      held,
      ownGroups.map(({ change }) => String(valueAt(change.before, ["id"]))),
      isOurs,
    )),
    ...(isOurs ? await attachments(aws, held) : []),
  ];
}

async function access(aws: Aws, held: Held, isOurs: boolean): Promise<Unmanaged[]> {
  const [client, clusterName] = [aws.eks, aws.target.name];
  const { computeConfig } = await aws.cluster();
  const byEks = [
    computeConfig?.nodeRoleArn,
    ...held("aws_iam_role", "arn", { description: BUILT_IN_ROLE_DESCRIPTION }),
    ...held(GROUP_TYPES.managed, "node_role_arn"),
  ];
  const found: Unmanaged[] = [];
  for (const principalArn of await allPages(
    paginateListAccessEntries({ client }, { clusterName }),
    (page) => page.accessEntries,
  )) {
    const isHeld = held("aws_eks_access_entry", "principal_arn").includes(principalArn);
    if ((!isHeld && !isOurs) || principalArn.includes(":role/aws-service-role/")) continue;
    const pages = paginateListAssociatedAccessPolicies({ client }, { clusterName, principalArn });
    const ours = held("aws_eks_access_policy_association", "policy_arn", { principal_arn: principalArn });
    const isNodes = byEks.includes(principalArn);
    const policies = (await allPages(pages, (page) => page.associatedAccessPolicies))
      .filter(
        ({ policyArn = "" }) =>
          !ours.includes(policyArn) && !(isNodes && policyArn.endsWith("/AmazonEKSAutoNodePolicy")),
      )
      .map(({ policyArn, accessScope }) =>
        added("policy", [policyNameIn(policyArn), ...(accessScope?.namespaces ?? [])].join(" "), "access"),
      );
    const entry =
      isHeld || isNodes ? undefined : (await client.describeAccessEntry({ clusterName, principalArn })).accessEntry;
    const groups = entry?.kubernetesGroups?.length ? [added("groups", entry.kubernetesGroups, "access")] : [];
    const fields = [...(entry ? [added("principal", principalArn, "access")] : []), ...policies, ...groups];
    if (fields.length)
      found.push({ kind: "AccessEntry", name: principalArn, title: `Access of ${principalArn}`, fields });
  }
  return found;
}

async function rolePolicies(aws: Aws, held: Held, roles: string[]): Promise<Unmanaged[]> {
  const found: Unmanaged[] = [];
  for (const role of roles) {
    const { attached, inline } = await policiesOf(aws, role);
    const note = (name: string, field: Field): number =>
      found.push({ kind: "Policy", name: `${role}/${name}`, title: `Role ${role}`, fields: [field] });
    for (const arn of attached.filter(
      (each) => !held("aws_iam_role_policy_attachment", "policy_arn", { role }).includes(each),
    ))
      note(arn.replace(/.*\//, ""), added("policies", arn, "access"));
    for (const name of inline.filter((each) => !held("aws_iam_role_policy", "name", { role }).includes(each))) {
      const { PolicyDocument = "" } = await aws.client(IAM).getRolePolicy({ RoleName: role, PolicyName: name });
      note(name, added("statements", statementsIn(decodeURIComponent(PolicyDocument)), "access"));
    }
  }
  return found;
}

/**
 * Finds unmanaged ingress rules for address ranges. Controllers maintain rules for their load balancers and mark them
 * in the description, so those are skipped.
 */
async function openings(aws: Aws, held: Held, groups: string[], isOurs: boolean): Promise<Unmanaged[]> {
  const ofCluster = isOurs && (await aws.cluster()).resourcesVpcConfig?.clusterSecurityGroupId;
  const Values = [...groups, ...(ofCluster ? [ofCluster] : [])];
  if (Values.length === 0) return [];
  const pages = paginateDescribeSecurityGroupRules(
    { client: aws.client(EC2) },
    { Filters: [{ Name: "group-id", Values }] },
  );
  const ours = ["aws_vpc_security_group_ingress_rule", "aws_security_group_rule"].flatMap((type) =>
    held(type, "security_group_rule_id"),
  );
  return (await allPages(pages, (page) => page.SecurityGroupRules))
    .filter(
      (rule) =>
        !rule.IsEgress &&
        (rule.CidrIpv4 ?? rule.CidrIpv6 ?? rule.PrefixListId) &&
        !ours.includes(rule.SecurityGroupRuleId ?? ""),
    )
    .filter(({ Description = "" }) => !/^(elbv2\.k8s\.aws|kubernetes\.io|eks\.amazonaws\.com)\//.test(Description))
    .map(({ SecurityGroupRuleId = "", GroupId, IpProtocol, FromPort, ToPort, CidrIpv4, CidrIpv6, PrefixListId }) => {
      const ports =
        IpProtocol === "-1" ? "everything" : `${IpProtocol} ${FromPort}${FromPort === ToPort ? "" : `-${ToPort}`}`;
      const fields = [added("ingress", `${ports} from ${CidrIpv4 ?? CidrIpv6 ?? PrefixListId}`, "exposure")];
      return { kind: "SecurityGroupRule", name: SecurityGroupRuleId, title: `Security group ${GroupId}`, fields };
    });
}

async function attachments(aws: Aws, held: Held): Promise<Unmanaged[]> {
  const pages = paginateListPodIdentityAssociations({ client: aws.eks }, { clusterName: aws.target.name });
  const [addons, groups, identities] = await Promise.all([
    describeAddons(aws),
    describeGroups(aws),
    allPages(pages, (page) => page.associations),
  ]);
  const groupNames = [...held(GROUP_TYPES.managed, "node_group_name"), ...held(GROUP_TYPES.selfManaged, "name")];
  return [
    ...addons
      .filter(({ addonName = "" }) => !held("aws_eks_addon", "addon_name").includes(addonName))
      .map(({ addonName: name = "", addonVersion }) => ({
        kind: "Addon",
        name,
        title: `Add-on ${name}`,
        fields: [added("version", addonVersion, "unknown")],
      })),
    ...groups
      .filter(({ name }) => !groupNames.includes(name))
      .map(({ name, scaling }) => ({
        kind: "NodeGroup",
        name,
        title: `Node group ${name}`,
        fields: [added("size", scaling?.DesiredCapacity ?? 0, "unknown")],
      })),
    ...identities
      .filter(
        ({ associationId = "", ownerArn }) =>
          !ownerArn && !held("aws_eks_pod_identity_association", "association_id").includes(associationId),
      )
      .map(({ namespace, serviceAccount }) => {
        const name = `${namespace}/${serviceAccount}`;
        return {
          kind: "PodIdentity",
          name,
          title: `Pod Identity of ${name}`,
          fields: [added("serviceAccounts", name, "access")],
        };
      }),
  ];
}
