// IAM's policy evaluation for one request, against a principal's identity-based policies and permissions boundary.
import { matchesWildcard, matchesAction } from "../wildcard";

type StringOrList = string | string[];

export interface PolicyStatement {
  Effect?: string;
  Action?: StringOrList;
  NotAction?: StringOrList;
  Resource?: StringOrList;
  NotResource?: StringOrList;
  Condition?: Record<string, Record<string, unknown>>;
}

/** One of the permissions that a call requires. */
export interface Permission {
  action: string;
  /** The resource's ARN. Without it, only a statement for every resource applies. */
  resource?: string;
  /** Condition keys, in lower case. */
  context?: Record<string, string>;
}

export interface PrincipalPolicies {
  statements: PolicyStatement[];
  boundary?: PolicyStatement[];
}

function isConditionMet(operator: string, expectedValues: unknown, actual: string | undefined): boolean {
  const values = [expectedValues].flat().map(String);
  if (operator === "Null") return values.includes(String(actual === undefined));
  const isNegated = operator.includes("Not");
  if (actual === undefined) return isNegated || /IfExists$|^ForAllValues:/.test(operator);
  const matches = (value: string): boolean =>
    /Like|Arn/.test(operator)
      ? matchesWildcard(value, actual)
      : operator.includes("IgnoreCase")
        ? value.toLowerCase() === actual.toLowerCase()
        : value === actual;
  return values.some(matches) !== isNegated;
}

function statementApplies(statement: PolicyStatement, { action, resource = "*", context = {} }: Permission): boolean {
  const { Action, NotAction, Resource, NotResource, Condition = {} } = statement;
  const matchesResource = (patterns: StringOrList = []): boolean =>
    [patterns].flat().some((each) => matchesWildcard(each, resource));
  return (
    (NotAction ? !matchesAction(NotAction, action) : matchesAction(Action, action)) &&
    (NotResource ? !matchesResource(NotResource) : matchesResource(Resource)) &&
    Object.entries(Condition).every(([operator, tests]) =>
      Object.entries(tests).every(([key, expectedValues]) =>
        isConditionMet(operator, expectedValues, context[key.toLowerCase()]),
      ),
    )
  );
}

/** Returns the reason that ends AWS's access-denied message, or undefined if the request is allowed. */
export function whyDenied({ statements, boundary }: PrincipalPolicies, permission: Permission): string | undefined {
  const hasMatchingStatement = (effect: string, candidateStatements: PolicyStatement[]): boolean =>
    candidateStatements.some((statement) => statement.Effect === effect && statementApplies(statement, permission));
  if (hasMatchingStatement("Deny", statements)) return "with an explicit deny in an identity-based policy";
  if (hasMatchingStatement("Deny", boundary ?? [])) return "with an explicit deny in a permissions boundary";
  const policyTypeWithoutAllow = !hasMatchingStatement("Allow", statements)
    ? "identity-based policy"
    : boundary && !hasMatchingStatement("Allow", boundary) && "permissions boundary";
  return policyTypeWithoutAllow
    ? `because no ${policyTypeWithoutAllow} allows the ${permission.action} action`
    : undefined;
}
