import type { Explanation } from "./explain";
import type { ExplainedSubnet } from "./network";

/**
 * Builds a Mermaid label. Names come from the user, so special characters are written as entities, which cannot end the
 * label or start a tag.
 */
function mermaidLabel(...lines: (string | undefined)[]): string {
  const plain = (line: string): string =>
    line.replace(/[^\w .,:/*()-]/gu, (character) => `#${character.codePointAt(0)};`);
  return `"${lines.flatMap((line) => (line ? plain(line) : [])).join("<br>")}"`;
}

/** Returns a Mermaid flowchart that shows the role, the security groups and the subnets of each component. */
export function explanationDiagram({ roles, securityGroups, network }: Explanation): string {
  const ids = new Map<string, string>();
  const id = (kind: string, name: string): string => {
    const key = `${kind} ${name}`;
    if (!ids.has(key))
      ids.set(key, `${kind}${[...ids.keys()].filter((other) => other.startsWith(`${kind} `)).length + 1}`);
    return ids.get(key) ?? "";
  };

  // To keep the diagram readable, the subnets of one Terraform block share a box, and VPC endpoints are not drawn as
  // gateways. The text output lists them.
  const tiers = new Map<string, ExplainedSubnet[]>();
  for (const subnet of network.subnets) {
    const tier = subnet.address?.replace(/^aws_subnet\.|\[.*/g, "") ?? "existing";
    tiers.set(tier, [...(tiers.get(tier) ?? []), subnet]);
  }
  const isDrawn = (name: string): boolean => !name.startsWith("endpoint ");
  const gateways = network.gateways.filter(({ name }) => isDrawn(name));
  const users = [
    ...roles.flatMap(({ usedBy }) => usedBy),
    ...securityGroups.flatMap(({ attachedTo }) => attachedTo),
  ].map(boxNameOf);
  const subnetUsers = network.subnets.flatMap(({ usedBy }) => usedBy);
  const [vpc] = network.vpcs;

  const lines = [
    ...[...users, ...subnetUsers].map((name) => `${id("user", name)}[${mermaidLabel(name)}]`),
    ...roles.map(({ name }) => `${id("role", name)}([${mermaidLabel("role", name)}])`),
    `subgraph vpc[${mermaidLabel(["VPC", vpc?.name, vpc?.cidr].filter(Boolean).join(" "))}]`,
    ...securityGroups.map(({ name }) => `  ${id("group", name)}{{${mermaidLabel("security group", name)}}}`),
    ...[...tiers].map(
      ([tier, subnets]) =>
        `  ${id("subnets", tier)}[${mermaidLabel(`${tier} subnets`, ...subnets.map(({ cidr, name }) => cidr ?? name))}]`,
    ),
    ...gateways.map(({ name }) => `  ${id("gateway", name)}(${mermaidLabel(name)})`),
    "end",
    ...roles.flatMap(({ name, usedBy }) =>
      usedBy.map((user) => `${id("role", name)} -. "assumed by" .-> ${id("user", user)}`),
    ),
    ...securityGroups.flatMap(({ name, attachedTo }) =>
      attachedTo.map((user) => `${id("user", boxNameOf(user))} --- ${id("group", name)}`),
    ),
    ...[...tiers].flatMap(([tier, subnets]) =>
      subnets.flatMap(({ name, usedBy, routes }) => [
        ...usedBy.map((user) => `${id("user", user)} --> ${id("subnets", tier)}`),
        ...routes
          .filter(({ target }) => gateways.some((gateway) => gateway.name === target))
          .map(
            ({ destination, target }) =>
              `${id("subnets", tier)} -- ${mermaidLabel(destination)} --> ${id("gateway", target)}`,
          ),
        ...gateways
          .filter((gateway) => gateway.subnets.includes(name))
          .map((gateway) => `${id("gateway", gateway.name)} -- "stands in" --> ${id("subnets", tier)}`),
      ]),
    ),
  ];
  return ["flowchart LR", ...[...new Set(lines)].map((line) => `  ${line}`)].join("\n");
}

/**
 * Returns the name of a box. VPC endpoints share one box, and a remark after a name appears only in the text output.
 */
function boxNameOf(user: string): string {
  return user.startsWith("endpoint ") ? "VPC endpoints" : user.replace(/ \(unless .*/, "");
}
