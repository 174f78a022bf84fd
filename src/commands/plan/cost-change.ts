// Estimates how a plan changes the monthly cost. The old and the new cost are computed in the same way, from
// Terraform's before and after values.
import { isDeepStrictEqual } from "node:util";
import { sum } from "es-toolkit/math/sum";
import { isObjectChange, objectIn } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { zoneCount } from "../../config/network";
import { groupsOf } from "../../config/node-groups";
import type { Config } from "../../config/resolve";
import { isRecord, valueAt } from "../../data/values";
import { ADDRESS } from "../../eks/addresses";
import type { Volume } from "../../eks/ebs";
import { onDemandCount } from "../../eks/resolve-group";
import { cents, type Item, itemsOf, totalOf } from "../cost/items";
import { pricesFor } from "../cost/prices";
import { clusterUsage, groupUsage, isPublic, type Usage } from "../cost/usage";
import { isDue } from "./changes";
import { isGroup } from "./group-effects";
import { distributionIn } from "./resources/node-groups";
import { at } from "./resources/setting";

type Side = "before" | "after";

export interface CostChange {
  /** In USD. */
  monthly: number;
  /** Each item that differs, with the difference as its `monthly`. */
  items: Item[];
  origin: string;
}

/** Returns undefined if no cost item changes. */
export async function costChangeOf(
  all: readonly ResourceChange[],
  config: Config,
  today: string,
): Promise<CostChange | undefined> {
  const resources = all.filter(({ mode, deposed }) => mode === "managed" && !deposed);
  const [before = [], after = []] = (["before", "after"] as const).map((side) =>
    awsUsage(resources, side, config, today),
  );
  const objects = resources.filter(isObjectChange);
  if (isDeepStrictEqual(before, after) && !objects.some(isDue)) return undefined;

  const { prices, origin } = await pricesFor(config, today);
  const { objectUsage } = await import("../cost/cost");
  const itemsAt = (side: Side, usage: Usage[]): Map<string, Item> => {
    // A cluster that does not exist yet runs no add-ons.
    const isThere = resources.some(({ change }) => change[side]);
    const ofObjects = isThere
      ? objectUsage(
          config,
          objects.flatMap(({ change }) => [objectIn(change[side])].filter(isRecord)),
          prices,
        )
      : [];
    return new Map(itemsOf([...usage, ...ofObjects], prices).map((item) => [item.name, item]));
  };
  const [old, next] = [itemsAt("before", before), itemsAt("after", after)];
  const items = [...new Set([...next.keys(), ...old.keys()])].flatMap((name): Item | [] => {
    const [was, is] = [old.get(name), next.get(name)];
    if (isDeepStrictEqual(was, is)) return [];
    const isKnown = was?.monthly !== null && is?.monthly !== null;
    const monthly = isKnown ? cents((is?.monthly ?? 0) - (was?.monthly ?? 0)) : null;
    return monthly === 0 ? [] : { name, monthly, basis: is?.basis ?? "none is left" };
  });
  return items.length ? { monthly: totalOf(items), items, origin } : undefined;
}

function awsUsage(resources: readonly ResourceChange[], side: Side, config: Config, today: string): Usage[] {
  const ofType = (wanted: string): unknown[] =>
    resources.flatMap(({ type, change }) => (type === wanted && change[side]) || []);
  const cluster = resources.find(({ address }) => address === ADDRESS.cluster)?.change[side];
  const interfaces = ofType("aws_vpc_endpoint")
    .filter((each) => at(each, "vpc_endpoint_type") === "Interface")
    .map((each) => (at(each, "subnet_ids") as unknown[] | undefined)?.length ?? zoneCount(config));
  const counts = {
    version: at(cluster, "version") as string | undefined,
    isExtendable: at(cluster, "upgrade_policy.0.support_type") !== "STANDARD",
    ...{ natGateways: ofType("aws_nat_gateway").length, addresses: ofType("aws_eip").length },
    ...{ endpointInterfaces: sum(interfaces), keys: ofType("aws_kms_key").length },
    tier: at(cluster, "control_plane_scaling_config.0.tier") as string | undefined,
    capabilities: ofType("aws_eks_capability").length,
    transitAttachments: ofType("aws_ec2_transit_gateway_vpc_attachment").length,
  };
  const [configured, templates] = [groupsOf(config), ofType("aws_launch_template")];
  const groups = resources
    .filter((each) => isGroup(each) && each.change[side])
    .flatMap(({ index, change }) => {
      const [key, values] = [String(index), change[side]];
      const planned = configured.find((group) => group.key === key);
      const prefix = `${config.name}-${key}`.slice(0, 88);
      const template = templates.find((each) => String(at(each, "name_prefix")).replace(/-[^-]+-$/, "") === prefix);
      const mixed = at(values, "mixed_instances_policy.0");
      const size = at(values, "scaling_config.0.desired_size") ?? at(values, "desired_capacity");
      const type =
        at(values, "instance_types.0") ??
        at(mixed, "launch_template.0.override.0.instance_type") ??
        at(template, "instance_type");
      const diskSize = Number(at(values, "disk_size"));
      const count = Number(size ?? planned?.size.initial ?? 0);
      const capacityType = at(values, "capacity_type") === "SPOT" ? "spot" : "onDemand";
      return groupUsage({
        key,
        count,
        type: (type as string | undefined) || undefined,
        disk: template ? diskOf(template) : diskSize ? { type: "gp2", sizeGiB: diskSize } : undefined,
        spot: count - onDemandCount({ capacityType, instancesDistribution: distributionIn(values) }, count),
        isCapacityBlock: at(values, "capacity_type") === "CAPACITY_BLOCK",
        isWindows: planned?.os === "windows" || String(at(values, "ami_type")).startsWith("WINDOWS"),
        isPublic: planned ? isPublic(planned, config) : false,
      });
    });
  return [...clusterUsage(counts, today), ...groups];
}

/** The last block device is the disk that the config describes. */
function diskOf(template: unknown): Volume {
  const ebs = valueAt((at(template, "block_device_mappings") as unknown[] | undefined)?.at(-1), ["ebs", 0]);
  const [sizeGiB, iops, throughput] = ["volume_size", "iops", "throughput"].map(
    (key) => Number(at(ebs, key)) || undefined,
  );
  return { type: String(at(ebs, "volume_type")), sizeGiB, iops, throughput };
}
