import { isRecord } from "../../data/values";
import type { Explanation } from "./explain";
import type { ExplainedNetwork } from "./network";
import { conditionText, type ExplainedPolicy, type ExplainedRole } from "./roles";
import type { ExplainedSecurityGroup } from "./security-groups";
import { valueToStrings } from "./value";

const NO_REASON = "No reason is given. Give it a description in main.ts.";

/** Formats one item: its name, its reason, then its facts in two columns. A fact without lines is left out. */
function formatItem(
  title: string,
  address: string | undefined,
  reason: string,
  facts: Record<string, string[]> = {},
): string {
  const rows = Object.entries(facts).flatMap(([label, lines]) =>
    lines.map((line, index) => `    ${(index ? "" : label).padEnd(13)}${line}`),
  );
  return [`  ${title}${address ? `  (${address})` : ""}`, ...(reason ? [`    ${reason}`] : []), ...rows].join("\n");
}

const inOneLine = (names: string[]): string[] => (names.length ? [names.join(", ")] : []);
const withReason = (fact: string, reason: string): string => (reason ? `${fact}: ${reason}` : fact);

function roleText(role: ExplainedRole): string {
  return formatItem(role.name, role.address, role.reason || NO_REASON, {
    "assumed by": role.assumedBy,
    "used by": inOneLine(role.usedBy),
    boundary: valueToStrings(role.permissionsBoundary),
    policies: role.policies.length || !role.address ? role.policies.flatMap(policyLines) : ["none"],
    "in cluster": inOneLine(role.clusterAccess),
  });
}

function policyLines({ name, arn, reason, statements = [] }: ExplainedPolicy): string[] {
  // This policy has seven long statements from AWS's guide, which its reason summarizes. `--json` shows them.
  const visibleStatements = /^(ekstack-)?custom-tags$/.test(name) ? [] : statements;
  return [
    withReason(arn ? name : `${name} (inline)`, reason),
    ...visibleStatements.map((statement) => `  ${statementText(statement)}`),
  ];
}

function statementText(statement: unknown): string {
  if (!isRecord(statement)) return String(statement);
  const formatElement = (key: string): string =>
    statement[key]
      ? valueToStrings(statement[key]).join(", ")
      : `all but ${valueToStrings(statement[`Not${key}`]).join(", ")}`;
  return `${String(statement.Effect)} ${formatElement("Action")} on ${formatElement("Resource")}${conditionText(statement)}`;
}

function securityGroupText({ name, address, reason, attachedTo, rules, madeBy }: ExplainedSecurityGroup): string {
  const ruleLines = (direction: string, preposition: string): string[] => {
    const matchingRules = rules.filter((rule) => rule.direction === direction);
    const fallbackLines = madeBy === "stacks" ? ["nothing"] : [];
    return matchingRules.length
      ? matchingRules.map((rule) => withReason(`${rule.traffic} ${preposition} ${rule.peer}`, rule.reason))
      : fallbackLines;
  };
  return formatItem(name, address, reason || NO_REASON, {
    "attached to": [attachedTo.join(", ") || "nothing in the stacks"],
    "lets in": ruleLines("in", "from"),
    "lets out": ruleLines("out", "to"),
  });
}

function networkItems({ vpcs, subnets, gateways, notes }: ExplainedNetwork): string[] {
  const joinTitle = (...words: (string | undefined)[]): string => words.filter(Boolean).join("  ");
  return [
    ...vpcs.map(({ name, cidr, address, reason }) => formatItem(joinTitle(`VPC ${name}`, cidr), address, reason)),
    ...subnets.map(({ name, cidr, address, reason, usedBy, routes }) =>
      formatItem(joinTitle(name, cidr), address, reason, {
        "used by": inOneLine(usedBy),
        routes:
          routes.length || !address
            ? routes.map(({ destination, target }) => `${destination} to ${target}`)
            : ["none in the stacks"],
      }),
    ),
    ...gateways.map(({ name, address, reason, subnets: subnetNames }) =>
      formatItem(name, address, reason, { "stands in": inOneLine(subnetNames) }),
    ),
    ...notes.map((note) => `  ${note}`),
  ];
}

export function explanationText({ roles, securityGroups, network, addedByEks, unreadModules }: Explanation): string {
  const section = (title: string, items: string[]): string[] => (items.length ? [title, ...items] : []);
  return [
    ...section(`Roles (${roles.length})`, roles.map(roleText)),
    ...section(`Security groups (${securityGroups.length})`, securityGroups.map(securityGroupText)),
    ...section("Network", networkItems(network)),
    ...section(
      "What AWS adds by itself",
      addedByEks.map(({ what, reason }) => formatItem(what, undefined, reason)),
    ),
    ...unreadModules.map((name) => `Not shown: what is inside module.${name}.`),
  ].join("\n\n");
}
