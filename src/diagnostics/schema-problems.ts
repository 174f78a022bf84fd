import type { z } from "zod";
import { type KeyPath, formatKeyPath, valueAt } from "../data/values";
import { formatChoices } from "./wording";
import { MAX_FINDINGS } from "./finding";
import { suggestSpelling } from "./suggest";

/** A violation of a zod schema, in the user's terms. Unlike a `Finding`, it has a data path and no file or line. */
export interface SchemaProblem {
  /** `unquoted`: a number or boolean where text belongs. `misspelt`: an unknown key close to a known one. */
  kind: "missing" | "unknown" | "misspelt" | "unquoted" | "invalid";
  path: KeyPath;
  message: string;
  fix: string;
}

type Issue = z.core.$ZodIssue;

const TYPE_DESCRIPTIONS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping",
  record: "a mapping",
};

/** Parses `data`, which lies at `basePath` in its document, and explains whatever the schema refuses. */
export function parseWithSchema<T>(
  schema: z.ZodType<T>,
  data: unknown,
  basePath: KeyPath = [],
): { value?: T; problems: SchemaProblem[] } {
  const result = schema.safeParse(data, { error: describeIssue });
  if (result.success) return { value: result.data, problems: [] };
  const problems = result.error.issues
    .slice(0, MAX_FINDINGS + 1)
    .flatMap((issue) => closestBranchIssues(issue, data))
    .flatMap((issue) => explainIssue(issue, valueAt(data, issue.path), [...basePath, ...issue.path]));
  // A misspelt required key would be reported a second time, as missing.
  const suggestedPaths = new Set(problems.flatMap(({ meant: suggestedPaths }) => suggestedPaths ?? []));
  return {
    problems: problems.filter(({ kind, path }) => kind !== "missing" || !suggestedPaths.has(formatKeyPath(path))),
  };
}

/** Describes a valid value, to complete the sentence "write …". A schema's own message overrides this. */
function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  const describeLimit = (limit: unknown, comparison: string, origin: string): string =>
    origin === "array"
      ? `a list of ${comparison} ${limit}`
      : origin === "string"
        ? `text of ${comparison} ${limit} characters`
        : `a number of ${comparison} ${limit}`;
  switch (issue.code) {
    case "invalid_type":
      return TYPE_DESCRIPTIONS[issue.expected];
    case "invalid_value":
      return formatChoices(issue.values);
    case "too_small":
      return describeLimit(issue.minimum, "at least", issue.origin);
    case "too_big":
      return describeLimit(issue.maximum, "at most", issue.origin);
    case "invalid_format":
      return `text that matches ${issue.pattern ?? issue.format}`;
    case "invalid_union":
      return Array.isArray(issue.options) ? formatChoices(issue.options) : undefined;
    case "unrecognized_keys":
      // The object's schema is available only here, so its keys are passed to `explainIssue` in the message.
      return Object.keys((issue.inst as z.ZodObject).shape).join(",");
    default:
      return undefined;
  }
}

/**
 * Returns the issues of the union branch that best matches the type and keys that the user wrote. If no branch has the
 * right type, returns one issue that lists the allowed types.
 */
function closestBranchIssues(issue: Issue, data: unknown): Issue[] {
  if (issue.code !== "invalid_union" || issue.errors.length === 0) return [issue];
  const isOtherType = ({ path, code }: Issue): boolean =>
    path.length === 0 && (code === "invalid_type" || code === "invalid_value");
  const countUnknownKeys = (issues: Issue[]): number =>
    issues.flatMap((each) => (each.code === "unrecognized_keys" && !each.path.length ? each.keys : [])).length;
  // vpcId alone says which kind of network is meant.
  const lacksVpcId = (issues: Issue[]): number =>
    Number(issues.some((each) => each.code === "unrecognized_keys" && each.keys.includes("vpcId")));
  const [branch] = issue.errors
    .filter((issues) => !issues.some(isOtherType))
    .sort((a, b) => lacksVpcId(a) - lacksVpcId(b) || countUnknownKeys(a) - countUnknownKeys(b) || a.length - b.length);
  if (!branch) return [{ ...issue, message: [...new Set(issue.errors.flat().map((i) => i.message))].join(", or ") }];
  return branch.flatMap((inner) => closestBranchIssues({ ...inner, path: [...issue.path, ...inner.path] }, data));
}

function explainIssue(issue: Issue, actualValue: unknown, path: KeyPath): (SchemaProblem & { meant?: string })[] {
  const name = formatKeyPath(path) || "The document";
  if (issue.code === "unrecognized_keys") {
    const knownKeys = issue.message.split(",");
    return issue.keys.map((key) => {
      // A key that is already there cannot be the one that was meant.
      const suggestion = suggestSpelling(
        key,
        knownKeys.filter((name) => valueAt(actualValue, [name]) === undefined),
      );
      return {
        kind: suggestion ? "misspelt" : "unknown",
        path: [...path, key],
        meant: suggestion && formatKeyPath([...path, suggestion]),
        message: `${formatKeyPath([...path, key])} is not a known key.`,
        fix: suggestion
          ? `write "${suggestion}".`
          : `remove it, or check its indentation. Keys here: ${knownKeys.join(", ")}.`,
      };
    });
  }
  if (issue.code === "invalid_key") {
    return [
      { kind: "invalid", path, message: `${name} is not a valid name.`, fix: `write ${issue.issues[0]?.message}.` },
    ];
  }
  if (actualValue === undefined)
    return [{ kind: "missing", path, message: `${name} is missing.`, fix: `add it: ${issue.message}.` }];
  const message = `${name} is ${describeValue(actualValue)}.`;
  if (
    issue.code === "invalid_type" &&
    issue.expected === "string" &&
    ["number", "boolean"].includes(typeof actualValue)
  ) {
    return [{ kind: "unquoted", path, message: `${message} It must be text.`, fix: "put it in quotes." }];
  }
  return [{ kind: "invalid", path, message, fix: `write ${issue.message}.` }];
}

function describeValue(value: unknown): string {
  if (value === null) return "empty";
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (typeof value === "object") return "a mapping";
  const text = JSON.stringify(value);
  return text.length > 120 ? `${text.slice(0, 120)}…` : text;
}
