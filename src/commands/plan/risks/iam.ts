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
  const having = (all: unknown, effect: string): Statement[] =>
    asList<Statement>(all)
      .filter(({ Effect }) => Effect === effect)
      .flatMap(splitStatement);
  const exceeds = (some: Statement[], others: Statement[]): boolean =>
    some.some((each) => !others.some((other) => statementCovers(other, each)));
  return (
    exceeds(having(after, "Allow"), having(before, "Allow")) || exceeds(having(before, "Deny"), having(after, "Deny"))
  );
}

/** Splits a statement into one for each action and resource, because several statements together may cover one. */
function splitStatement(statement: Statement): Statement[] {
  const each = (key: string): unknown[] => (key in statement ? asList(statement[key]) : [undefined]);
  return each("Action").flatMap((Action) => each("Resource").map((Resource) => ({ ...statement, Action, Resource })));
}

/** Whether the pattern `wide` matches everything that `narrow` matches. Both may contain `*` and `?`. */
export function patternCovers(wide: string, narrow: string): boolean {
  return new RegExp(`^${escapeRegExp(wide).replaceAll("\\*", ".*").replaceAll("\\?", "[^*]")}$`, "s").test(narrow);
}

function statementCovers(wide: Statement, narrow: Statement): boolean {
  const within = (key: string, listOf: (value: unknown) => string[]): boolean => {
    const all = (patterns: unknown, items: unknown): boolean =>
      listOf(items).every((item) => listOf(patterns).some((pattern) => patternCovers(pattern, item)));
    const not = wide[`Not${key}`];
    const alsoNot = narrow[`Not${key}`];
    if (not) return Boolean(alsoNot) && all(alsoNot, not);
    return all(wide[key], alsoNot ? "*" : narrow[key]);
  };
  return (
    within("Action", (value) => asList(value).map((action) => action.toLowerCase())) &&
    within("Resource", asList) &&
    within("Principal", principalsOf) &&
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
      const own = asList<unknown>(valueAt(strict, [operator, key]));
      const theirs = asList<unknown>(values);
      const [some, all] = operator.includes("Not") ? [theirs, own] : [own, theirs];
      return own.length > 0 && some.every((value) => all.some((each) => isDeepStrictEqual(each, value)));
    }),
  );
}
