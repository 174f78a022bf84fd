import { isRecord } from "../../../data/values";
import { awsManagedPolicyArn, NODE_POLICIES, SSM_POLICY, findUnfilledPlaceholder } from "../../../eks/policies";
import type { OutputDraft } from "../output-draft";
import type { InputValue } from "../input-value";
import { type EksctlImportContext, EKSCTL_DEFAULT_COMMENT } from "./context";
import { ADDON_POLICIES, type WellKnownPolicy, WELL_KNOWN_POLICIES } from "./well-known-policies";

/** The three ways in which eksctl grants permissions to a role. Their keys differ between sections of the file. */
export interface EksctlPermissions {
  arns: InputValue;
  document: InputValue;
  named: InputValue;
}

export function permissionsAt(input: InputValue, kind: "attach" | "permission"): EksctlPermissions {
  return {
    arns: input.at(`${kind}PolicyARNs`),
    document: input.at(`${kind}Policy`),
    named: input.at("wellKnownPolicies"),
  };
}

export function hasPermissions({ arns, document, named: wellKnownPolicies }: EksctlPermissions): boolean {
  return arns.items().length > 0 || document.isSet || wellKnownPolicies.entries().some(({ value }) => value === true);
}

/** Fills `policies` and `statements` of `role`. */
export function importPermissions(
  { arns, document, named: wellKnownPolicies }: EksctlPermissions,
  role: OutputDraft,
  partition: string,
  policiesByName: Record<string, WellKnownPolicy> = WELL_KNOWN_POLICIES,
): void {
  for (const arn of arns.items()) role.appendIfValid("policies", arn.text(), arn);
  for (const [name, policy] of Object.entries(policiesByName)) {
    const input = wellKnownPolicies.at(name);
    if (!input.flag()) continue;
    input.markMapped(policy.managed ? policy.managed.replace(/.*\//, "") : "statements");
    if (policy.managed) role.appendIfValid("policies", awsManagedPolicyArn(partition, policy.managed), input);
    for (const [index, statement] of (policy.statements?.(partition) ?? []).entries()) {
      role.appendIfValid("statements", { Sid: `${policy.title}${index + 1}`, ...statement }, input);
    }
  }
  if (document.entries().length === 0) return;
  document.at("Version").markMapped();
  document.at("Id").markChanged("An inline policy needs no id.");
  const statements = document.at("Statement");
  for (const statement of isRecord(statements.value) ? [statements] : statements.items()) {
    const isAdded = role.appendIfValid("statements", statement.value, statement);
    const placeholder = isAdded && findUnfilledPlaceholder(JSON.stringify(statement.value));
    if (placeholder) statement.markUnsupported(`It holds ${placeholder}, which is written as it is. Fill it in.`);
    if (isAdded || statement.at("Effect").value !== "Deny") continue;
    // Keep an invalid Deny statement, so that `check` refuses it. Leaving it out would widen the role's permissions.
    role.set(["statements", role.list("statements").length], statement.markMapped().value);
  }
}

/**
 * Reports the permissions of a role that is given by its ARN as unsupported. `newRoleSettings` are settings that apply
 * only to a new role.
 */
export function reportUnusedPermissions(
  { arns, document, named: wellKnownPolicies }: EksctlPermissions,
  ...newRoleSettings: InputValue[]
): void {
  for (const input of [arns, document, ...wellKnownPolicies.entries(), ...newRoleSettings])
    input.markUnsupportedIfUsed("The role exists, and is never changed.");
}

export function importNodeRole(input: InputValue, group: OutputDraft, { partition }: EksctlImportContext): void {
  const iam = input.at("iam");
  const permissions = { ...permissionsAt(iam, "attach"), named: iam.at("withAddonPolicies") };
  const arn = iam.at("instanceRoleARN");
  const name = iam.at("instanceRoleName");
  const profile = iam.at("instanceProfileARN");
  const ssm = input.at("ssh", "enableSsm");
  if (group.setIfValid("roleArn", arn.text(), arn)) {
    profile.markChanged("ekstack creates an instance profile for the role.");
    return reportUnusedPermissions(permissions, name, ssm);
  }
  profile.markUnsupportedIfUsed(
    "ekstack creates the profile and its role. To use your own role, give its ARN as roleArn.",
  );
  group.setIfValid("roleName", name.text(), name);
  // eksctl attaches Session Manager's policy unless the file lists policies.
  if (permissions.arns.items().length === 0) group.set("ssm", true, EKSCTL_DEFAULT_COMMENT);
  importPermissions(permissions, group, partition, ADDON_POLICIES);

  const policyArns = group.list<string>("policies");
  if (ssm.flag() || policyArns.includes(awsManagedPolicyArn(partition, SSM_POLICY))) group.set("ssm", true);
  const builtInPolicies = [...NODE_POLICIES, SSM_POLICY].map((policy) => awsManagedPolicyArn(partition, policy));
  group.data.policies = policyArns.filter((policy) => !builtInPolicies.includes(policy));
  if (group.list("policies").length === 0) delete group.data.policies;
}

/** eksctl has a permissions boundary for each role, whereas ekstack has one boundary for all roles. */
export function importPermissionsBoundary({ inputRoot, config }: EksctlImportContext): void {
  const iam = inputRoot.at("iam");
  const groups = [...inputRoot.at("managedNodeGroups").items(), ...inputRoot.at("nodeGroups").items()];
  const associations = [iam, ...inputRoot.at("addons").items()].flatMap((each) =>
    each.at("podIdentityAssociations").items(),
  );
  const boundaries = [
    iam.at("serviceRolePermissionsBoundary"),
    iam.at("fargatePodExecutionRolePermissionsBoundary"),
    inputRoot.at("autoModeConfig", "permissionsBoundaryARN"),
    ...groups.map((group) => group.at("iam", "instanceRolePermissionsBoundary")),
    ...[...iam.at("serviceAccounts").items(), ...inputRoot.at("addons").items()].map((each) =>
      each.at("permissionsBoundary"),
    ),
    ...associations.map((association) => association.at("permissionsBoundaryARN")),
  ].filter((boundary) => boundary.text());
  const arn = boundaries[0]?.text();
  // Not validated here: if a wrong ARN were left out, the roles would have no boundary.
  config.set("iam.permissionsBoundary", arn);
  for (const boundary of boundaries) {
    if (boundary.text() === arn)
      boundary.markChanged("It is the boundary of every role that ekstack creates. Check that it suits them all.");
    else boundary.markUnsupported(`All roles have one boundary, which is ${arn}.`);
  }
}
