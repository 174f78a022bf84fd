import type { Explanation } from "./explain";
import type { ExplainedSubnet } from "./network";

/**
 * Builds a Mermaid label. Names come from the user, so special characters are written as entities, which cannot end the
 * label or start a tag.
 */
function mermaidLabel(...lines: (string | undefined)[]): string {
  const escapeLine = (line: string): string =>
    line.replace(/[^\w .,:/*()-]/gu, (character) => `#${character.codePointAt(0)};`);
  return `"${lines.flatMap((line) => (line ? escapeLine(line) : [])).join("<br>")}"`;
}

/** Returns a Mermaid flowchart that shows the role, the security groups and the subnets of each component. */
export function explanationDiagram({ roles, securityGroups, network }: Explanation): string {
  const boxIds = new Map<string, string>();
  const boxIdOf = (kind: string, name: string): string => {
    const key = `${kind} ${name}`;
    if (!boxIds.has(key))
      boxIds.set(key, `${kind}${[...boxIds.keys()].filter((other) => other.startsWith(`${kind} `)).length + 1}`);
    return boxIds.get(key) ?? "";
  };

  // To keep the diagram readable, the subnets of one Terraform block share a box, and VPC endpoints are not drawn as
  // gateways. The text output lists them.
  const subnetsByTier = new Map<string, ExplainedSubnet[]>();
  for (const subnet of network.subnets) {
    const tier = subnet.address?.replace(/^aws_subnet\.|\[.*/g, "") ?? "existing";
    subnetsByTier.set(tier, [...(subnetsByTier.get(tier) ?? []), subnet]);
  }
  const isDrawn = (name: string): boolean => !name.startsWith("endpoint ");
  const gateways = network.gateways.filter(({ name }) => isDrawn(name));
  const components = [
    ...roles.flatMap(({ usedBy }) => usedBy),
    ...securityGroups.flatMap(({ attachedTo }) => attachedTo),
  ].map(boxNameOf);
  const subnetComponents = network.subnets.flatMap(({ usedBy }) => usedBy);
  const [vpc] = network.vpcs;

  const lines = [
    ...[...components, ...subnetComponents].map((name) => `${boxIdOf("user", name)}[${mermaidLabel(name)}]`),
    ...roles.map(({ name }) => `${boxIdOf("role", name)}([${mermaidLabel("role", name)}])`),
    `subgraph vpc[${mermaidLabel(["VPC", vpc?.name, vpc?.cidr].filter(Boolean).join(" "))}]`,
    ...securityGroups.map(({ name }) => `  ${boxIdOf("group", name)}{{${mermaidLabel("security group", name)}}}`),
    ...[...subnetsByTier].map(
      ([tier, subnets]) =>
        `  ${boxIdOf("subnets", tier)}[${mermaidLabel(`${tier} subnets`, ...subnets.map(({ cidr, name }) => cidr ?? name))}]`,
    ),
    ...gateways.map(({ name }) => `  ${boxIdOf("gateway", name)}(${mermaidLabel(name)})`),
    "end",
    ...roles.flatMap(({ name, usedBy }) =>
      usedBy.map((component) => `${boxIdOf("role", name)} -. "assumed by" .-> ${boxIdOf("user", component)}`),
    ),
    ...securityGroups.flatMap(({ name, attachedTo }) =>
      attachedTo.map((component) => `${boxIdOf("user", boxNameOf(component))} --- ${boxIdOf("group", name)}`),
    ),
    ...[...subnetsByTier].flatMap(([tier, subnets]) =>
      subnets.flatMap(({ name, usedBy, routes }) => [
        ...usedBy.map((component) => `${boxIdOf("user", component)} --> ${boxIdOf("subnets", tier)}`),
        ...routes
          .filter(({ target }) => gateways.some((gateway) => gateway.name === target))
          .map(
            ({ destination, target }) =>
              `${boxIdOf("subnets", tier)} -- ${mermaidLabel(destination)} --> ${boxIdOf("gateway", target)}`,
          ),
        ...gateways
          .filter((gateway) => gateway.subnets.includes(name))
          .map((gateway) => `${boxIdOf("gateway", gateway.name)} -- "stands in" --> ${boxIdOf("subnets", tier)}`),
      ]),
    ),
  ];
  return ["flowchart LR", ...[...new Set(lines)].map((line) => `  ${line}`)].join("\n");
}

/**
 * Returns the name of a box. VPC endpoints share one box, and a remark after a name appears only in the text output.
 */
function boxNameOf(component: string): string {
  return component.startsWith("endpoint ") ? "VPC endpoints" : component.replace(/ \(unless .*/, "");
}
