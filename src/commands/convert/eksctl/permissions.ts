import { isRecord } from "../../../data/values";
import { awsPolicy, NODE_POLICIES, SSM_POLICY, unfilledIn } from "../../../eks/policies";
import type { Draft } from "../draft";
import type { Input } from "../input";
import { type Context, EKSCTL_DEFAULT } from "./context";
import { ADDON_POLICIES, type NamedPolicy, WELL_KNOWN_POLICIES } from "./well-known-policies";

/** The three ways in which eksctl grants permissions to a role. Their keys differ between sections of the file. */
export interface Permissions {
  arns: Input;
  document: Input;
  named: Input;
}

export function permissionsAt(input: Input, kind: "attach" | "permission"): Permissions {
  return {
    arns: input.at(`${kind}PolicyARNs`),
    document: input.at(`${kind}Policy`),
    named: input.at("wellKnownPolicies"),
  };
}

export function isGiven({ arns, document, named }: Permissions): boolean {
  return arns.items().length > 0 || document.isSet || named.entries().some(({ value }) => value === true);
}

/** Fills `policies` and `statements` of `role`. */
export function importPermissions(
  { arns, document, named }: Permissions,
  role: Draft,
  partition: string,
  table: Record<string, NamedPolicy> = WELL_KNOWN_POLICIES,
): void {
  for (const arn of arns.items()) role.add("policies", arn.text(), arn);
  for (const [name, policy] of Object.entries(table)) {
    const input = named.at(name);
    if (!input.flag()) continue;
    input.mapped(policy.managed ? policy.managed.replace(/.*\//, "") : "statements");
    if (policy.managed) role.add("policies", awsPolicy(partition, policy.managed), input);
    for (const [index, statement] of (policy.statements?.(partition) ?? []).entries()) {
      role.add("statements", { Sid: `${policy.title}${index + 1}`, ...statement }, input);
    }
  }
  if (document.entries().length === 0) return;
  document.at("Version").mapped();
  document.at("Id").changed("An inline policy needs no id.");
  const statements = document.at("Statement");
  for (const statement of isRecord(statements.value) ? [statements] : statements.items()) {
    const isAdded = role.add("statements", statement.value, statement);
    const unfilled = isAdded && unfilledIn(JSON.stringify(statement.value));
    if (unfilled) statement.unsupported(`It holds ${unfilled}, which is written as it is. Fill it in.`);
    if (isAdded || statement.at("Effect").value !== "Deny") continue;
    // Keep an invalid Deny statement, so that `check` refuses it. Leaving it out would widen the role's permissions.
    role.set(["statements", role.list("statements").length], statement.mapped().value);
  }
}

/**
 * Reports the permissions of a role that is given by its ARN as unsupported. `others` are further settings that apply
 * only to a new role.
 */
export function refusePermissions({ arns, document, named }: Permissions, ...others: Input[]): void {
  for (const input of [arns, document, ...named.entries(), ...others])
    input.lacking("The role exists, and is never changed.");
}

export function importNodeRole(input: Input, group: Draft, { partition }: Context): void {
  const iam = input.at("iam");
  const permissions = { ...permissionsAt(iam, "attach"), named: iam.at("withAddonPolicies") };
  const [arn, name, profile] = [iam.at("instanceRoleARN"), iam.at("instanceRoleName"), iam.at("instanceProfileARN")];
  const ssm = input.at("ssh", "enableSsm");
  if (group.put("roleArn", arn.text(), arn)) {
    profile.changed("ekstack creates an instance profile for the role.");
    return refusePermissions(permissions, name, ssm);
  }
  profile.lacking("ekstack creates the profile and its role. To use your own role, give its ARN as roleArn.");
  group.put("roleName", name.text(), name);
  // eksctl attaches Session Manager's policy unless the file lists policies.
  if (permissions.arns.items().length === 0) group.set("ssm", true, EKSCTL_DEFAULT);
  importPermissions(permissions, group, partition, ADDON_POLICIES);

  const listed = group.list<string>("policies");
  if (ssm.flag() || listed.includes(awsPolicy(partition, SSM_POLICY))) group.set("ssm", true);
  const builtIn = [...NODE_POLICIES, SSM_POLICY].map((policy) => awsPolicy(partition, policy));
  group.data.policies = listed.filter((policy) => !builtIn.includes(policy));
  if (group.list("policies").length === 0) delete group.data.policies;
}

/** eksctl has a permissions boundary for each role, whereas ekstack has one boundary for all roles. */
export function importBoundary({ root, config }: Context): void {
  const iam = root.at("iam");
  const groups = [...root.at("managedNodeGroups").items(), ...root.at("nodeGroups").items()];
  const associations = [iam, ...root.at("addons").items()].flatMap((each) =>
    each.at("podIdentityAssociations").items(),
  );
  const boundaries = [
    iam.at("serviceRolePermissionsBoundary"),
    iam.at("fargatePodExecutionRolePermissionsBoundary"),
    root.at("autoModeConfig", "permissionsBoundaryARN"),
    ...groups.map((group) => group.at("iam", "instanceRolePermissionsBoundary")),
    ...[...iam.at("serviceAccounts").items(), ...root.at("addons").items()].map((each) =>
      each.at("permissionsBoundary"),
    ),
    ...associations.map((association) => association.at("permissionsBoundaryARN")),
  ].filter((boundary) => boundary.text());
  const arn = boundaries[0]?.text();
  // Not validated here: if a wrong ARN were left out, the roles would have no boundary.
  config.set("iam.permissionsBoundary", arn);
  for (const boundary of boundaries) {
    if (boundary.text() === arn)
      boundary.changed("It is the boundary of every role that ekstack creates. Check that it suits them all.");
    else boundary.unsupported(`All roles have one boundary, which is ${arn}.`);
  }
}
