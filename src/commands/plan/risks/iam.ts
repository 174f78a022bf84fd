// Decides whether an IAM permissions or trust policy allows anything that it did not allow before. In case of doubt,
// the answer is yes.
import { isDeepStrictEqual } from "node:util";
import { escapeRegExp } from "es-toolkit/string/escapeRegExp";
import { isRecord, valueAt } from "../../../data/values";
import { containsUnknown, asList } from "../fields";

type Statement = Record<string, unknown>;

/** Parses the statements of a policy document. A document that is not known yet is returned unchanged. */
export function parsePolicyStatements(policy: unknown): unknown {
  const isJson = typeof policy === "string" && policy.trimStart().startsWith("{");
  return isJson ? asList(valueAt(JSON.parse(policy), ["Statement"])) : policy;
}

export function policyAllowsMore(before: unknown, after: unknown): boolean {
  if (containsUnknown(after)) return true;
  const statementsWithEffect = (statements: unknown, effect: string): Statement[] =>
    asList<Statement>(statements)
      .filter(({ Effect }) => Effect === effect)
      .flatMap(splitStatement);
  const hasUncoveredStatement = (candidates: Statement[], coveringStatements: Statement[]): boolean =>
    candidates.some((each) => !coveringStatements.some((other) => statementCovers(other, each)));
  return (
    hasUncoveredStatement(statementsWithEffect(after, "Allow"), statementsWithEffect(before, "Allow")) ||
    hasUncoveredStatement(statementsWithEffect(before, "Deny"), statementsWithEffect(after, "Deny"))
  );
}

/** Splits a statement into one for each action and resource, because several statements together may cover one. */
function splitStatement(statement: Statement): Statement[] {
  const valuesOf = (key: string): unknown[] => (key in statement ? asList(statement[key]) : [undefined]);
  return valuesOf("Action").flatMap((Action) =>
    valuesOf("Resource").map((Resource) => ({ ...statement, Action, Resource })),
  );
}

/** Whether the pattern `wide` matches everything that `narrow` matches. Both may contain `*` and `?`. */
export function patternCovers(wide: string, narrow: string): boolean {
  return new RegExp(`^${escapeRegExp(wide).replaceAll("\\*", ".*").replaceAll("\\?", "[^*]")}$`, "s").test(narrow);
}

function statementCovers(wide: Statement, narrow: Statement): boolean {
  const coversElement = (key: string, listOf: (value: unknown) => string[]): boolean => {
    const coversAll = (patterns: unknown, items: unknown): boolean =>
      listOf(items).every((item) => listOf(patterns).some((pattern) => patternCovers(pattern, item)));
    const wideExclusions = wide[`Not${key}`];
    const narrowExclusions = narrow[`Not${key}`];
    if (wideExclusions) return Boolean(narrowExclusions) && coversAll(narrowExclusions, wideExclusions);
    return coversAll(wide[key], narrowExclusions ? "*" : narrow[key]);
  };
  return (
    coversElement("Action", (value) => asList(value).map((action) => action.toLowerCase())) &&
    coversElement("Resource", asList) &&
    coversElement("Principal", principalsOf) &&
    isConditionAsStrict(narrow.Condition, wide.Condition)
  );
}

function principalsOf(value: unknown): string[] {
  if (!isRecord(value)) return asList(value);
  return Object.entries(value).flatMap(([type, names]) => asList(names).map((name) => `${type} ${name}`));
}

/** Whether `strict` has every condition of `other`, with no value that allows more. */
function isConditionAsStrict(strict: unknown, other: unknown): boolean {
  return Object.entries((other ?? {}) as Record<string, object>).every(([operator, tests]) =>
    Object.entries(tests).every(([key, values]) => {
      const strictValues = asList<unknown>(valueAt(strict, [operator, key]));
      const otherValues = asList<unknown>(values);
      const [subset, superset] = operator.includes("Not") ? [otherValues, strictValues] : [strictValues, otherValues];
      return (
        strictValues.length > 0 && subset.every((value) => superset.some((each) => isDeepStrictEqual(each, value)))
      );
    }),
  );
}
