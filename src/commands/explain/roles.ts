import { isRecord, valueAt } from "../../data/values";
import { type ResourceInventory, resourceNameOf } from "./inventory";
import { policyReason } from "./policy-reasons";
import type { EvaluatedResource } from "./resources";
import { toList, valueToString, valueToStrings } from "./value";

export interface ExplainedPolicy {
  name: string;
  /** Absent for an inline policy. */
  arn?: string;
  reason: string;
  /** The policy's statements, if the stacks define them. */
  statements?: unknown[];
}

export interface ExplainedRole {
  name: string;
  /** The Terraform address. It is absent for a role that the stacks only reference. */
  address?: string;
  /** Empty if the role has neither a description nor a comment. */
  reason: string;
  assumedBy: string[];
  usedBy: string[];
  permissionsBoundary?: string;
  policies: ExplainedPolicy[];
  /** The role's EKS access entries and their access policies. */
  clusterAccess: string[];
}

const ROLE_DEFINITION_TYPES = /^aws_(iam_role|iam_role_policy|iam_role_policy_attachment|iam_policy.*|eks_access_.*)$/;

export function explainRoles(inventory: ResourceInventory): ExplainedRole[] {
  const roleReferences = inventory.references.filter(
    ({ referrer, attributePath }) =>
      !ROLE_DEFINITION_TYPES.test(referrer.type) && /role(s|_name|[_-]arn)?$/.test(attributePath),
  );
  const refersToRole = (name: string, value: unknown): boolean =>
    valueToString(value)?.replace(/^arn:.*\//, "") === name;
  const usageOf = (name: string): Pick<ExplainedRole, "usedBy" | "clusterAccess"> => ({
    usedBy: inventory.referrerNamesOf(roleReferences.filter(({ value }) => refersToRole(name, value))),
    clusterAccess: inventory
      .ofType("aws_eks_access_entry", "aws_eks_access_policy_association")
      .filter(({ values }) => refersToRole(name, values.principal_arn))
      .map(
        ({ values }) =>
          valueToString(values.policy_arn)?.replace(/.*\//, "") ??
          `an entry of type ${valueToString(values.type) ?? "STANDARD"}`,
      ),
  });
  const policiesAttachedTo = (name: string): ExplainedPolicy[] => {
    const roleResourcesOfType = (type: string): EvaluatedResource[] =>
      inventory
        .ofType(type)
        .filter(({ values }) => toList(values.role ?? values.roles).some((role) => refersToRole(name, role)));
    return [
      ...[
        ...roleResourcesOfType("aws_iam_role_policy_attachment"),
        ...roleResourcesOfType("aws_iam_policy_attachment"),
      ].map((each) => explainManagedPolicy(inventory, each.values.policy_arn, each.reason)),
      ...roleResourcesOfType("aws_iam_role_policy").map((each) =>
        explainInlinePolicy(resourceNameOf(each), each.values.policy, each.reason),
      ),
    ];
  };

  const createdRoles = inventory.ofType("aws_iam_role").map((role): ExplainedRole => {
    const name = resourceNameOf(role);
    const { values } = role;
    return {
      name,
      address: role.address,
      reason: role.reason ?? valueToString(values.description) ?? "",
      assumedBy: statementsOf(values.assume_role_policy).flatMap(principalsOf),
      ...usageOf(name),
      permissionsBoundary: valueToString(values.permissions_boundary),
      policies: [
        ...toList(values.managed_policy_arns).map((arn) => explainManagedPolicy(inventory, arn)),
        ...toList(values.inline_policy).map((each) =>
          explainInlinePolicy(valueToString(valueAt(each, ["name"])) ?? "", valueAt(each, ["policy"])),
        ),
        ...policiesAttachedTo(name),
      ],
    };
  });
  const existingRoles = [...new Set(roleReferences.map(({ value }) => value.replace(/^arn:.*\//, "")))]
    .filter((name) => !createdRoles.some((role) => role.name === name))
    .map((name): ExplainedRole => ({
      name,
      reason: EXISTING_ROLE_REASON,
      assumedBy: [],
      ...usageOf(name),
      policies: policiesAttachedTo(name),
    }));
  return [...createdRoles, ...existingRoles];
}

const EXISTING_ROLE_REASON = "Yours: it is only referred to, so its trust and its own policies are not known here.";

function explainManagedPolicy(inventory: ResourceInventory, policyArn: unknown, reason?: string): ExplainedPolicy {
  const arn = valueToString(policyArn) ?? "";
  const policy = inventory.findByIdOrArn(policyArn);
  const name = policy ? resourceNameOf(policy) : arn.replace(/^arn:.*\//, "");
  const description = reason ?? policy?.reason ?? valueToString(policy?.values.description);
  return {
    name,
    arn,
    reason: description ?? policyReason(name),
    statements: policy && statementsOf(policy.values.policy),
  };
}

function explainInlinePolicy(name: string, document: unknown, reason?: string): ExplainedPolicy {
  return { name, reason: reason ?? policyReason(name.replace(/^ekstack-/, "")), statements: statementsOf(document) };
}

/** Returns the statements of a policy document. A document that cannot be parsed yet is returned as one statement. */
function statementsOf(document: unknown): unknown[] {
  try {
    return toList(valueAt(JSON.parse(String(document)), ["Statement"]));
  } catch {
    return valueToStrings(document);
  }
}

function principalsOf(statement: unknown): string[] {
  if (!isRecord(statement)) return valueToStrings(statement);
  const { Principal, Effect } = statement;
  const principals = isRecord(Principal) ? Object.values(Principal).flatMap(valueToStrings) : valueToStrings(Principal);
  return principals.map(
    (name) => `${Effect === "Deny" ? "never " : ""}${name === "*" ? "anyone" : name}${conditionText(statement)}`,
  );
}

/** Formats a statement's conditions as `, if KEY StringEquals VALUE`. Returns "" if there are none. */
export function conditionText({ Condition }: Record<string, unknown>): string {
  const conditions = Object.entries(isRecord(Condition) ? Condition : {}).flatMap(([operator, keys]) =>
    Object.entries(isRecord(keys) ? keys : {}).map(
      ([key, value]) => `${key} ${operator} ${valueToStrings(value).join(" or ")}`,
    ),
  );
  return conditions.length ? `, if ${conditions.join(" and ")}` : "";
}
