import { isRecord, valueAt } from "../../data/values";
import { type Inventory, nameOf } from "./inventory";
import { policyReason } from "./reasons";
import type { Resource } from "./resources";
import { listOf, textOf, textsOf } from "./value";

export interface Policy {
  name: string;
  /** Absent for an inline policy. */
  arn?: string;
  reason: string;
  /** The policy's statements, if the stacks define them. */
  statements?: unknown[];
}

export interface Role {
  name: string;
  /** The Terraform address. It is absent for a role that the stacks only reference. */
  address?: string;
  /** Empty if the role has neither a description nor a comment. */
  reason: string;
  assumedBy: string[];
  usedBy: string[];
  permissionsBoundary?: string;
  policies: Policy[];
  /** The role's EKS access entries and their access policies. */
  clusterAccess: string[];
}

const ABOUT_ROLES = /^aws_(iam_role|iam_role_policy|iam_role_policy_attachment|iam_policy.*|eks_access_.*)$/;

export function rolesOf(inventory: Inventory): Role[] {
  const uses = inventory.mentions.filter(
    ({ by, where }) => !ABOUT_ROLES.test(by.type) && /role(s|_name|[_-]arn)?$/.test(where),
  );
  const named = (name: string, value: unknown): boolean => textOf(value)?.replace(/^arn:.*\//, "") === name;
  const common = (name: string): Pick<Role, "usedBy" | "clusterAccess"> => ({
    usedBy: inventory.usersOf(uses.filter(({ value }) => named(name, value))),
    clusterAccess: inventory
      .ofType("aws_eks_access_entry", "aws_eks_access_policy_association")
      .filter(({ values }) => named(name, values.principal_arn))
      .map(
        ({ values }) =>
          textOf(values.policy_arn)?.replace(/.*\//, "") ?? `an entry of type ${textOf(values.type) ?? "STANDARD"}`,
      ),
  });
  const attachedTo = (name: string): Policy[] => {
    const own = (type: string): Resource[] =>
      inventory
        .ofType(type)
        .filter(({ values }) => listOf(values.role ?? values.roles).some((role) => named(name, role)));
    return [
      ...[...own("aws_iam_role_policy_attachment"), ...own("aws_iam_policy_attachment")].map((each) =>
        managed(inventory, each.values.policy_arn, each.reason),
      ),
      ...own("aws_iam_role_policy").map((each) => inline(nameOf(each), each.values.policy, each.reason)),
    ];
  };

  const made = inventory.ofType("aws_iam_role").map((role): Role => {
    const [name, { values }] = [nameOf(role), role];
    return {
      name,
      address: role.address,
      reason: role.reason ?? textOf(values.description) ?? "",
      assumedBy: statementsOf(values.assume_role_policy).flatMap(principalsOf),
      ...common(name),
      permissionsBoundary: textOf(values.permissions_boundary),
      policies: [
        ...listOf(values.managed_policy_arns).map((arn) => managed(inventory, arn)),
        ...listOf(values.inline_policy).map((each) =>
          inline(textOf(valueAt(each, ["name"])) ?? "", valueAt(each, ["policy"])),
        ),
        ...attachedTo(name),
      ],
    };
  });
  const given = [...new Set(uses.map(({ value }) => value.replace(/^arn:.*\//, "")))]
    .filter((name) => !made.some((role) => role.name === name))
    .map((name): Role => ({ name, reason: GIVEN, assumedBy: [], ...common(name), policies: attachedTo(name) }));
  return [...made, ...given];
}

const GIVEN = "Yours: it is only referred to, so its trust and its own policies are not known here.";

function managed(inventory: Inventory, given: unknown, reason?: string): Policy {
  const [arn = "", policy] = [textOf(given), inventory.withId(given)];
  const name = policy ? nameOf(policy) : arn.replace(/^arn:.*\//, "");
  const described = reason ?? policy?.reason ?? textOf(policy?.values.description);
  return {
    name,
    arn,
    reason: described ?? policyReason(name),
    statements: policy && statementsOf(policy.values.policy),
  };
}

function inline(name: string, document: unknown, reason?: string): Policy {
  return { name, reason: reason ?? policyReason(name.replace(/^ekstack-/, "")), statements: statementsOf(document) };
}

/** Returns the statements of a policy document. A document that cannot be parsed yet is returned as one statement. */
function statementsOf(document: unknown): unknown[] {
  try {
    return listOf(valueAt(JSON.parse(String(document)), ["Statement"]));
  } catch {
    return textsOf(document);
  }
}

function principalsOf(statement: unknown): string[] {
  if (!isRecord(statement)) return textsOf(statement);
  const { Principal, Effect } = statement;
  const principals = isRecord(Principal) ? Object.values(Principal).flatMap(textsOf) : textsOf(Principal);
  return principals.map(
    (name) => `${Effect === "Deny" ? "never " : ""}${name === "*" ? "anyone" : name}${conditionText(statement)}`,
  );
}

/** Formats a statement's conditions as `, if KEY StringEquals VALUE`. Returns "" if there are none. */
export function conditionText({ Condition }: Record<string, unknown>): string {
  const tests = Object.entries(isRecord(Condition) ? Condition : {}).flatMap(([test, keys]) =>
    Object.entries(isRecord(keys) ? keys : {}).map(([key, value]) => `${key} ${test} ${textsOf(value).join(" or ")}`),
  );
  return tests.length ? `, if ${tests.join(" and ")}` : "";
}
