// Estimates how a plan changes the monthly cost. The old and the new cost are computed in the same way, from
// Terraform's before and after values.
import { isDeepStrictEqual } from "node:util";
import { sum } from "es-toolkit/math/sum";
import { isObjectChange, kubeObjectIn } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { zoneCount } from "../../config/network";
import { nodeGroupsOf } from "../../config/node-groups";
import type { Config } from "../../config/resolve";
import { isRecord } from "../../data/values";
import { TERRAFORM_ADDRESS } from "../../eks/terraform-addresses";
import { roundToCents, type CostItem, costItemsOf, monthlyTotal } from "../cost/items";
import { loadPrices } from "../cost/prices";
import { type BillableNodeGroup, clusterUsage, nodeGroupUsage, isInPublicSubnets, type Usage } from "../cost/usage";
import { isChanging } from "./changes";
import { isNodeGroupChange, scaleDownOf } from "./node-group-effects";
import { withLaunchTemplate } from "./resources/launch-templates";
import { instancesDistributionOf, nodeGroupSettingOf } from "./resources/node-groups";
import { attributeAt } from "./resources/descriptor";

type ChangeSide = "before" | "after";

export interface CostChange {
  /** In USD. */
  monthly: number;
  /** Each item that differs, with the difference as its `monthly`. */
  items: CostItem[];
  origin: string;
  /** The region whose prices were used, if it is not the cluster's. */
  substituteRegion?: string;
}

/** Returns undefined if no cost item changes. */
export async function costChangeOf(
  changes: readonly ResourceChange[],
  config: Config,
  today: string,
): Promise<CostChange | undefined> {
  const resources = changes.filter(({ mode, deposed }) => mode === "managed" && !deposed);
  const [before = [], after = []] = (["before", "after"] as const).map((phase) =>
    awsUsage(resources, phase, config, today),
  );
  const objects = resources.filter(isObjectChange);
  if (isDeepStrictEqual(before, after) && !objects.some(isChanging)) return undefined;

  const { prices, origin } = await loadPrices(config, today);
  const { objectUsage } = await import("../cost/cost");
  const costItemsAt = (phase: ChangeSide, usage: Usage[]): Map<string, CostItem> => {
    // A cluster that does not exist yet runs no add-ons.
    const clusterExists = resources.some(({ change }) => change[phase]);
    const usageOfObjects = clusterExists
      ? objectUsage(
          config,
          objects.flatMap(({ change }) => [kubeObjectIn(change[phase])].filter(isRecord)),
          prices,
        )
      : [];
    return new Map(costItemsOf([...usage, ...usageOfObjects], prices).map((item) => [item.name, item]));
  };
  const itemsBefore = costItemsAt("before", before);
  const itemsAfter = costItemsAt("after", after);
  const items = [...new Set([...itemsAfter.keys(), ...itemsBefore.keys()])].flatMap((name): CostItem | [] => {
    const oldItem = itemsBefore.get(name);
    const newItem = itemsAfter.get(name);
    if (isDeepStrictEqual(oldItem, newItem)) return [];
    const isKnown = oldItem?.monthly !== null && newItem?.monthly !== null;
    const monthly = isKnown ? roundToCents((newItem?.monthly ?? 0) - (oldItem?.monthly ?? 0)) : null;
    return monthly === 0 ? [] : { name, monthly, basis: newItem?.basis ?? "none is left" };
  });
  const substituteRegion = prices.region === config.region ? undefined : prices.region;
  return items.length ? { monthly: monthlyTotal(items), items, origin, substituteRegion } : undefined;
}

function awsUsage(resources: readonly ResourceChange[], phase: ChangeSide, config: Config, today: string): Usage[] {
  const attributesOfType = (resourceType: string): unknown[] =>
    resources.flatMap(({ type, change }) => (type === resourceType && change[phase]) || []);
  const cluster = resources.find(({ address }) => address === TERRAFORM_ADDRESS.cluster)?.change[phase];
  const interfaceCounts = attributesOfType("aws_vpc_endpoint")
    .filter((each) => attributeAt(each, "vpc_endpoint_type") === "Interface")
    .map((each) => (attributeAt(each, "subnet_ids") as unknown[] | undefined)?.length ?? zoneCount(config));
  const counts = {
    version: attributeAt(cluster, "version") as string | undefined,
    allowsExtendedSupport: attributeAt(cluster, "upgrade_policy.0.support_type") !== "STANDARD",
    natGateways: attributesOfType("aws_nat_gateway").length,
    addresses: attributesOfType("aws_eip").length,
    endpointInterfaces: sum(interfaceCounts),
    keys: attributesOfType("aws_kms_key").length,
    tier: attributeAt(cluster, "control_plane_scaling_config.0.tier") as string | undefined,
    capabilities: attributesOfType("aws_eks_capability").length,
    transitAttachments: attributesOfType("aws_ec2_transit_gateway_vpc_attachment").length,
  };
  const groups = resources
    .filter((each) => isNodeGroupChange(each) && each.change[phase])
    .flatMap((group) => plannedGroupUsage(withLaunchTemplate(group, resources), phase, config));
  return [...clusterUsage(counts, today), ...groups];
}

/** Reads a group with the same readers that show its fields, so that its cost follows the values in the plan. */
function plannedGroupUsage({ index, change }: ResourceChange, phase: ChangeSide, config: Config): Usage[] {
  const configuredGroups = nodeGroupsOf(config).find(({ key }) => key === index);
  const read = (key: string): unknown => nodeGroupSettingOf(change[phase], key);
  const launchTemplate = read("launchTemplate");
  // Only the config knows the system of a new group, whose user data is unknown, or of the user's own template.
  const isOsFromConfig = phase === "after" || typeof launchTemplate === "object";
  const group = {
    key: String(index),
    instanceTypes: read("instanceTypes"),
    capacityType: read("capacityType"),
    instancesDistribution: instancesDistributionOf(change[phase]),
    os: isOsFromConfig && configuredGroups ? configuredGroups.os : read("os"),
    launchTemplate,
    disk: {
      type: read("disk.type"),
      sizeGiB: read("disk.sizeGiB"),
      iops: read("disk.iops"),
      throughput: read("disk.throughput"),
    },
  } as BillableNodeGroup;
  // The drain step scales a group down, so Terraform's plan still shows the old size.
  const drainedTo = phase === "after" ? scaleDownOf(change)?.to : undefined;
  const count = Number(drainedTo ?? read("size.desired") ?? configuredGroups?.size.initial ?? 0);
  return nodeGroupUsage(group, count, configuredGroups ? isInPublicSubnets(configuredGroups, config) : false);
}
