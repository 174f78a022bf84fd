// Rules for the tags and policies that IAM accepts, according to its API reference and its policy grammar.
import { addonsOf } from "../../config/addons";
import type { IamStatement } from "../../config/fields";
import type { Config } from "../../config/resolve";
import { hasToken } from "../../data/tokens";
import type { KeyPath } from "../../data/values";
import { findUnfilledPlaceholder } from "../../eks/policies";
import { configRule, type Violation, type Rule } from "../rule";

const MAX_POLICY_CHARACTERS = 10_240;
/** The default quota is ten managed policies per role. AWS raises it up to this number on request. */
const MAX_MANAGED_POLICIES = 25;
const INVALID_TAG_CHARACTER = /[^\p{L}\p{Z}\p{N}_.:/=+\-@]/u;
const ACTION_PATTERN = /^(\*|[\w*?-]+:[\w*?]+)$/;
const RESOURCE_PATTERN = /^(\*$|arn:)/;
const CONDITION_OPERATOR_PATTERN =
  /^(For(AllValues|AnyValue):)?((String(Not)?(Equals(IgnoreCase)?|Like)|(Numeric|Date)((Not)?Equals|(Less|Greater)Than(Equals)?)|Bool|BinaryEquals|(Not)?IpAddress|Arn(Not)?(Equals|Like))(IfExists)?|Null)$/;

interface ConfiguredRole {
  path: KeyPath;
  policies: readonly string[];
  statements: readonly IamStatement[];
}

function configuredRoles(config: Config): ConfiguredRole[] {
  return [
    ...(["nodeGroups", "serviceAccounts"] as const).flatMap((section) =>
      Object.entries<Omit<ConfiguredRole, "path">>(config[section]).map(([key, role]) => ({
        ...role,
        path: [section, key],
      })),
    ),
    ...addonsOf(config).flatMap(({ name, role }) =>
      role ? ({ ...role, path: ["addons", name, "role"] } as ConfiguredRole) : [],
    ),
  ];
}

const statementStrings = (statement: IamStatement, ...keys: (keyof IamStatement)[]): [string, string][] =>
  keys.flatMap((key) => [statement[key] ?? []].flat().map((text): [string, string] => [key, String(text)]));

function* statementViolations(
  statement: IamStatement,
  earlierStatements: readonly IamStatement[],
): Iterable<Violation> {
  const { Sid, Condition = {} } = statement;
  if (Sid && /[^\da-z]/i.test(Sid))
    yield { path: ["Sid"], message: `IAM refuses the Sid "${Sid}".`, fix: "use letters and digits only." };
  if (Sid && earlierStatements.some((other) => other.Sid === Sid))
    yield { path: ["Sid"], message: `Two statements have the Sid "${Sid}".`, fix: "rename one." };
  for (const [key, text] of statementStrings(statement, "Action", "NotAction")) {
    if (ACTION_PATTERN.test(text) || hasToken(text)) continue;
    yield { path: [key], message: `"${text}" is not an action.`, fix: "write SERVICE:ACTION, such as s3:GetObject." };
  }
  for (const [key, text] of statementStrings(statement, "Resource", "NotResource")) {
    if (hasToken(text)) continue;
    // IAM substitutes policy variables only after the fifth colon of an ARN.
    const placeholder = findUnfilledPlaceholder(text.split(":", 5).join(":"));
    const fix = "write the value, or ${region}, ${account_id}, ${partition} or one of your variables.";
    if (placeholder) yield { path: [key], message: `${placeholder} would reach IAM as it is, and match nothing.`, fix };
    else if (!RESOURCE_PATTERN.test(text))
      yield { path: [key], message: `"${text}" is not an ARN.`, fix: 'write an ARN, or "*".' };
  }
  for (const operator of Object.keys(Condition).filter((each) => !CONDITION_OPERATOR_PATTERN.test(each))) {
    const fix = "write one such as StringEquals or ArnLike.";
    yield { path: ["Condition", operator], message: `IAM has no condition operator ${operator}.`, fix };
  }
}

export const iamRules: Rule[] = [
  configRule({
    id: "tag-invalid",
    severity: "error",
    about:
      "IAM and EKS take only letters, digits, spaces and `_.:/=+-@` in a tag, and IAM no two keys that differ only in case.",
    *check({ tags, nodeGroups }) {
      const managedGroups = Object.entries(nodeGroups).filter(([, { type }]) => type === "managed");
      const tagSets = [
        [["tags"], tags] as const,
        ...managedGroups.map(([key, group]) => [["nodeGroups", key, "tags"], group.tags] as const),
      ];
      for (const [path, each] of tagSets) {
        for (const [key, value] of Object.entries(each)) {
          const [character] = hasToken(key + value) ? [] : (INVALID_TAG_CHARACTER.exec(key + value) ?? []);
          const fix = "use only letters, digits, spaces and _ . : / = + - @.";
          if (character)
            yield { path: [...path, key], message: `AWS refuses ${JSON.stringify(character)} in a tag.`, fix };
        }
      }
      for (const [index, key] of Object.keys(tags).entries()) {
        const duplicateKey = Object.keys(tags)
          .slice(0, index)
          .find((other) => other.toLowerCase() === key.toLowerCase());
        if (duplicateKey)
          yield {
            path: ["tags", key],
            message: `To IAM, ${duplicateKey} and ${key} are one tag, given twice.`,
            fix: "keep one.",
          };
      }
    },
  }),
  configRule({
    id: "policy-invalid",
    severity: "error",
    about: "Statements must keep to IAM's grammar, and a role's policies to its limits.",
    *check(config) {
      for (const { path, statements, policies } of configuredRoles(config)) {
        const statementsPath = [...path, "statements"];
        for (const [index, statement] of statements.entries()) {
          for (const violation of statementViolations(statement, statements.slice(0, index)))
            yield { ...violation, path: [...statementsPath, index, ...violation.path] };
        }
        const size = JSON.stringify({ Version: "2012-10-17", Statement: statements }).replace(/\s/g, "").length;
        if (size > MAX_POLICY_CHARACTERS) {
          const message = `The statements take ${size} characters, and a role holds ${MAX_POLICY_CHARACTERS}.`;
          yield {
            path: statementsPath,
            message,
            fix: "move some into a managed policy, and list that under policies.",
          };
        }
        if (new Set(policies).size > MAX_MANAGED_POLICIES) {
          const message = `A role takes ten managed policies, and at most ${MAX_MANAGED_POLICIES} with a raised quota.`;
          yield { path: [...path, "policies"], message, fix: "merge some." };
        }
      }
    },
  }),
  configRule({
    id: "policy-placeholder",
    severity: "warning",
    about: "Text such as `${BUCKET}` in a statement was meant to be filled in, and IAM would take it as it is.",
    *check(config) {
      for (const { path, statements } of configuredRoles(config)) {
        for (const [index, statement] of statements.entries()) {
          const { Resource, NotResource, Condition } = statement;
          const arnResourceParts = [Resource ?? NotResource ?? []]
            .flat()
            .map((arn) => arn.split(":").slice(5).join(":"));
          const text = findUnfilledPlaceholder(JSON.stringify([arnResourceParts, Condition]));
          const fix = "write the value, or define it under variables and write ${NAME}.";
          if (text) yield { path: [...path, "statements", index], message: `${text} would reach IAM as it is.`, fix };
        }
      }
    },
  }),
];
