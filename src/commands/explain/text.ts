import { isRecord } from "../../data/values";
import type { Explanation } from "./explain";
import type { Network } from "./network";
import { conditionText, type Policy, type Role } from "./roles";
import type { SecurityGroup } from "./security-groups";
import { textsOf } from "./value";

const NO_REASON = "No reason is given. Give it a description in main.ts.";

/** Formats one item: its name, its reason, then its facts in two columns. A fact without lines is left out. */
function item(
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

function roleText(role: Role): string {
  return item(role.name, role.address, role.reason || NO_REASON, {
    "assumed by": role.assumedBy,
    "used by": inOneLine(role.usedBy),
    boundary: textsOf(role.permissionsBoundary),
    policies: role.policies.length || !role.address ? role.policies.flatMap(policyLines) : ["none"],
    "in cluster": inOneLine(role.clusterAccess),
  });
}

function policyLines({ name, arn, reason, statements = [] }: Policy): string[] {
  // This policy has seven long statements from AWS's guide, which its reason summarizes. `--json` shows them.
  const shown = /^(ekstack-)?custom-tags$/.test(name) ? [] : statements;
  return [
    withReason(arn ? name : `${name} (inline)`, reason),
    ...shown.map((statement) => `  ${statementText(statement)}`),
  ];
}

function statementText(statement: unknown): string {
  if (!isRecord(statement)) return String(statement);
  const list = (key: string): string =>
    statement[key] ? textsOf(statement[key]).join(", ") : `all but ${textsOf(statement[`Not${key}`]).join(", ")}`;
  return `${String(statement.Effect)} ${list("Action")} on ${list("Resource")}${conditionText(statement)}`;
}

function groupText({ name, address, reason, attachedTo, rules, madeBy }: SecurityGroup): string {
  const lines = (direction: string, word: string): string[] => {
    const found = rules.filter((rule) => rule.direction === direction);
    const none = madeBy === "stacks" ? ["nothing"] : [];
    return found.length ? found.map((rule) => withReason(`${rule.traffic} ${word} ${rule.peer}`, rule.reason)) : none;
  };
  return item(name, address, reason || NO_REASON, {
    "attached to": [attachedTo.join(", ") || "nothing in the stacks"],
    "lets in": lines("in", "from"),
    "lets out": lines("out", "to"),
  });
}

function networkItems({ vpcs, subnets, gateways, notes }: Network): string[] {
  const titled = (...words: (string | undefined)[]): string => words.filter(Boolean).join("  ");
  return [
    ...vpcs.map(({ name, cidr, address, reason }) => item(titled(`VPC ${name}`, cidr), address, reason)),
    ...subnets.map(({ name, cidr, address, reason, usedBy, routes }) =>
      item(titled(name, cidr), address, reason, {
        "used by": inOneLine(usedBy),
        routes:
          routes.length || !address
            ? routes.map(({ destination, target }) => `${destination} to ${target}`)
            : ["none in the stacks"],
      }),
    ),
    ...gateways.map(({ name, address, reason, subnets: places }) =>
      item(name, address, reason, { "stands in": inOneLine(places) }),
    ),
    ...notes.map((note) => `  ${note}`),
  ];
}

export function explanationText({ roles, securityGroups, network, addedByEks, unreadModules }: Explanation): string {
  const section = (title: string, items: string[]): string[] => (items.length ? [title, ...items] : []);
  return [
    ...section(`Roles (${roles.length})`, roles.map(roleText)),
    ...section(`Security groups (${securityGroups.length})`, securityGroups.map(groupText)),
    ...section("Network", networkItems(network)),
    ...section(
      "What AWS adds by itself",
      addedByEks.map(({ what, reason }) => item(what, undefined, reason)),
    ),
    ...unreadModules.map((name) => `Not shown: what is inside module.${name}.`),
  ].join("\n\n");
}
