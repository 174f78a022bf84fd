import { groupBy } from "es-toolkit/array/groupBy";
import { INSTANCE_TYPES, findInstanceType, parseInstanceTypeName } from "../../eks/instance-types";
import { compareByPrice, type Prices } from "../../eks/prices";
import { NEWEST_VERSION } from "../../eks/versions";
import { roundToCents, type CostItem, costItemsOf, monthlyTotal } from "./items";
import type { InstanceUsage, Usage } from "./usage";

type NodeUsage = Usage & InstanceUsage;

/** Returns the possible savings, largest first. Each is calculated as if it were the only change. */
export function possibleSavings(usage: readonly Usage[], prices: Prices): CostItem[] {
  const saving = (
    name: string,
    basis: string,
    currentUsage: readonly Usage[],
    proposedUsage: readonly Usage[],
  ): CostItem => ({
    name,
    monthly: roundToCents(
      monthlyTotal(costItemsOf(currentUsage, prices)) - monthlyTotal(costItemsOf(proposedUsage, prices)),
    ),
    basis,
  });
  const natUsage = usage.filter(
    ({ kind, name }) => kind === "natGateway" || (kind === "publicIpv4" && name.endsWith("NAT")),
  );
  const gravitonTypes = INSTANCE_TYPES.filter(
    ({ arch, name }) => arch === "arm64" && prices.instances[name] && parseInstanceTypeName(name).family !== "a1",
  ).sort(compareByPrice(prices));
  const switchToGraviton = (nodes: NodeUsage): NodeUsage => {
    const type = findInstanceType(nodes.type);
    if (type?.arch !== "amd64" || (type.gpus ?? type.accelerators) || nodes.needsArch || nodes.isWindows) return nodes;
    const { category } = parseInstanceTypeName(type.name);
    const gravitonType = gravitonTypes.find(
      ({ name, cpus, memoryMiB }) =>
        parseInstanceTypeName(name).category === category && cpus >= type.cpus && memoryMiB >= type.memoryMiB,
    );
    return gravitonType ? { ...nodes, type: gravitonType.name } : nodes;
  };
  const usageByNodeSource = groupBy(
    usage.filter((each): each is NodeUsage => each.kind === "instances"),
    ({ owner }) => owner,
  );
  return [
    saving(
      "Leave extended support",
      `upgrade, towards ${NEWEST_VERSION}`,
      usage.filter(({ kind }) => kind === "extendedSupport"),
      [],
    ),
    saving(
      "One NAT gateway",
      "network.nat: single. If its zone fails, every zone loses internet access",
      natUsage,
      natUsage.map((each) => ({ ...each, count: 1 })),
    ),
    ...Object.entries(usageByNodeSource).flatMap(([owner, nodes]) => {
      const gravitonUsage = nodes.map(switchToGraviton);
      const exampleType = gravitonUsage.find((each, index) => each !== nodes[index])?.type;
      const spotUsage = nodes.map((each) => (each.needsCapacityType ? each : { ...each, isSpot: true }));
      return [
        saving(
          `${owner} on arm64`,
          `on a type such as ${exampleType}, if the images are built for it`,
          nodes,
          gravitonUsage,
        ),
        saving(`${owner} on spot`, "an estimate, if its pods may be interrupted", nodes, spotUsage),
      ];
    }),
  ]
    .filter(({ monthly }) => (monthly ?? 0) > 0)
    .sort((a, b) => (b.monthly ?? 0) - (a.monthly ?? 0));
}
