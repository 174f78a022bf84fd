// Estimates how a plan changes the monthly cost. The old and the new cost are computed in the same way, from
// Terraform's before and after values.
import { isDeepStrictEqual } from "node:util";
import { sum } from "es-toolkit/math/sum";
import { isObjectChange, kubeObjectIn } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { zoneCount } from "../../config/network";
import { nodeGroupsOf } from "../../config/node-groups";
import type { Config } from "../../config/resolve";
import { isRecord, valueAt } from "../../data/values";
import { TERRAFORM_ADDRESS } from "../../eks/terraform-addresses";
import type { EbsVolume } from "../../eks/ebs";
import { onDemandCount } from "../../eks/resolve-node-group";
import { roundToCents, type CostItem, costItemsOf, monthlyTotal } from "../cost/items";
import { loadPrices } from "../cost/prices";
import { clusterUsage, nodeGroupUsage, isInPublicSubnets, type Usage } from "../cost/usage";
import { isChanging } from "./changes";
import { isNodeGroupChange } from "./node-group-effects";
import { instancesDistributionOf } from "./resources/node-groups";
import { attributeAt } from "./resources/descriptor";

type ChangeSide = "before" | "after";

export interface CostChange {
  /** In USD. */
  monthly: number;
  /** Each item that differs, with the difference as its `monthly`. */
  items: CostItem[];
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
  if (isDeepStrictEqual(before, after) && !objects.some(isChanging)) return undefined;

  const { prices, origin } = await loadPrices(config, today);
  const { objectUsage } = await import("../cost/cost");
  const itemsAt = (side: ChangeSide, usage: Usage[]): Map<string, CostItem> => {
    // A cluster that does not exist yet runs no add-ons.
    const isThere = resources.some(({ change }) => change[side]);
    const ofObjects = isThere
      ? objectUsage(
          config,
          objects.flatMap(({ change }) => [kubeObjectIn(change[side])].filter(isRecord)),
          prices,
        )
      : [];
    return new Map(costItemsOf([...usage, ...ofObjects], prices).map((item) => [item.name, item]));
  };
  const old = itemsAt("before", before);
  const next = itemsAt("after", after);
  const items = [...new Set([...next.keys(), ...old.keys()])].flatMap((name): CostItem | [] => {
    const was = old.get(name);
    const is = next.get(name);
    if (isDeepStrictEqual(was, is)) return [];
    const isKnown = was?.monthly !== null && is?.monthly !== null;
    const monthly = isKnown ? roundToCents((is?.monthly ?? 0) - (was?.monthly ?? 0)) : null;
    return monthly === 0 ? [] : { name, monthly, basis: is?.basis ?? "none is left" };
  });
  return items.length ? { monthly: monthlyTotal(items), items, origin } : undefined;
}

function awsUsage(resources: readonly ResourceChange[], side: ChangeSide, config: Config, today: string): Usage[] {
  const ofType = (wanted: string): unknown[] =>
    resources.flatMap(({ type, change }) => (type === wanted && change[side]) || []);
  const cluster = resources.find(({ address }) => address === TERRAFORM_ADDRESS.cluster)?.change[side];
  const interfaces = ofType("aws_vpc_endpoint")
    .filter((each) => attributeAt(each, "vpc_endpoint_type") === "Interface")
    .map((each) => (attributeAt(each, "subnet_ids") as unknown[] | undefined)?.length ?? zoneCount(config));
  const counts = {
    version: attributeAt(cluster, "version") as string | undefined,
    allowsExtendedSupport: attributeAt(cluster, "upgrade_policy.0.support_type") !== "STANDARD",
    natGateways: ofType("aws_nat_gateway").length,
    addresses: ofType("aws_eip").length,
    endpointInterfaces: sum(interfaces),
    keys: ofType("aws_kms_key").length,
    tier: attributeAt(cluster, "control_plane_scaling_config.0.tier") as string | undefined,
    capabilities: ofType("aws_eks_capability").length,
    transitAttachments: ofType("aws_ec2_transit_gateway_vpc_attachment").length,
  };
  const configured = nodeGroupsOf(config);
  const templates = ofType("aws_launch_template");
  const groups = resources
    .filter((each) => isNodeGroupChange(each) && each.change[side])
    .flatMap(({ index, change }) => {
      const key = String(index);
      const values = change[side];
      const planned = configured.find((group) => group.key === key);
      const prefix = `${config.name}-${key}`.slice(0, 88);
      const template = templates.find(
        (each) => String(attributeAt(each, "name_prefix")).replace(/-[^-]+-$/, "") === prefix,
      );
      const mixed = attributeAt(values, "mixed_instances_policy.0");
      const size = attributeAt(values, "scaling_config.0.desired_size") ?? attributeAt(values, "desired_capacity");
      const type =
        attributeAt(values, "instance_types.0") ??
        attributeAt(mixed, "launch_template.0.override.0.instance_type") ??
        attributeAt(template, "instance_type");
      const diskSize = Number(attributeAt(values, "disk_size"));
      const count = Number(size ?? planned?.size.initial ?? 0);
      const capacityType = attributeAt(values, "capacity_type") === "SPOT" ? "spot" : "onDemand";
      return nodeGroupUsage({
        key,
        count,
        type: (type as string | undefined) || undefined,
        disk: template ? diskOf(template) : diskSize ? { type: "gp2", sizeGiB: diskSize } : undefined,
        spot: count - onDemandCount({ capacityType, instancesDistribution: instancesDistributionOf(values) }, count),
        isCapacityBlock: attributeAt(values, "capacity_type") === "CAPACITY_BLOCK",
        isWindows: planned?.os === "windows" || String(attributeAt(values, "ami_type")).startsWith("WINDOWS"),
        isPublic: planned ? isInPublicSubnets(planned, config) : false,
      });
    });
  return [...clusterUsage(counts, today), ...groups];
}

/** The last block device is the disk that the config describes. */
function diskOf(template: unknown): EbsVolume {
  const ebs = valueAt((attributeAt(template, "block_device_mappings") as unknown[] | undefined)?.at(-1), ["ebs", 0]);
  const [sizeGiB, iops, throughput] = ["volume_size", "iops", "throughput"].map(
    (key) => Number(attributeAt(ebs, key)) || undefined,
  );
  return { type: String(attributeAt(ebs, "volume_type")), sizeGiB, iops, throughput };
}
