// To the user, a node group and its launch template are one thing, so the template's values are shown with the group.
import { mapKeys } from "es-toolkit/object/mapKeys";
import { omitBy } from "es-toolkit/object/omitBy";
import { camelCase } from "es-toolkit/string/camelCase";
import type { Change, ResourceChange } from "../../../clients/terraform/plan-json";
import { groupsOf } from "../../../config/node-groups";
import { GROUP_TYPES } from "../../../eks/addresses";
import { instanceType } from "../../../eks/instance-types";
import type { Taint } from "../../../eks/kubernetes/requirements";
import type { InstancesDistribution } from "../../../eks/node-group-options";
import { GROUP_LABELS, GROUP_TAGS, TAINT_EFFECTS } from "../../../eks/node-groups";
import { gains, isEmpty, itemsOf, UNKNOWN } from "../fields";
import { groupTagsIn, isGroup, shrinkingIn } from "../group-effects";
import { at, falls, ifSet, isEdited, keyIn, type ResourceType, type Setting } from "./setting";
import { userTagsIn } from "./group-tags";
import { type UserData, userDataIn } from "./user-data";

const TEMPLATE = "aws_launch_template";

export function isTemplateOf(template: ResourceChange, group: ResourceChange): boolean {
  return (
    template.type === TEMPLATE &&
    template.mode === "managed" &&
    !template.deposed &&
    isGroup(group) &&
    keyIn(template.name) === group.index
  );
}

/** Returns the group's change, with its launch template under `template` in both the before and the after value. */
export function withTemplate(group: ResourceChange, changes: readonly ResourceChange[]): ResourceChange {
  const template = changes.find((each) => isTemplateOf(each, group))?.change;
  const sides = ["before", "after", "after_unknown", "before_sensitive", "after_sensitive"] as const;
  const joined = sides.map((side) => {
    const own = group.change[side];
    return [side, own && { ...(own as object), template: template?.[side] || undefined }];
  });
  return { ...group, change: { ...group.change, ...(Object.fromEntries(joined) as Partial<Change>) } };
}

const isManaged = (side: unknown): boolean => at(side, "scaling_config") !== undefined;
const userData = (side: unknown): UserData => userDataIn(at(side, "template.user_data"));
const known = (side: unknown, attribute: string): unknown => ifSet(at(side, attribute)) || undefined;
const POLICY = "mixed_instances_policy.0";

/** Returns the mix of On-Demand and Spot Instances of a self-managed group. */
export function distributionIn(side: unknown): InstancesDistribution | undefined {
  const given = at(side, `${POLICY}.instances_distribution.0`);
  if (!given) return undefined;
  const entries = Object.entries({
    onDemandBaseCapacity: "on_demand_base_capacity",
    onDemandPercentageAboveBaseCapacity: "on_demand_percentage_above_base_capacity",
    ...{ spotAllocationStrategy: "spot_allocation_strategy", spotInstancePools: "spot_instance_pools" },
    spotMaxPrice: "spot_max_price",
  });
  return Object.fromEntries(entries.map(([key, attribute]) => [key, ifSet(at(given, attribute)) ?? undefined]));
}

/** The distribution values that follow from `capacityType` alone, which are not shown. */
const USUAL_DISTRIBUTION: unknown[] = [undefined, "", 0, 100, "price-capacity-optimized"];

/** Reads an attribute of the disk that holds images and logs, which is the last block device. */
const disk = (side: unknown, attribute: string): unknown =>
  known(itemsOf(at(side, "template.block_device_mappings")).at(-1), `ebs.0.${attribute}`);

const size = (key: "min" | "max" | "desired", ofScalingGroup: string): Setting => ({
  key: `.size.${key}`,
  from: `scaling_config.0.${key}_size ${ofScalingGroup}`,
  read: (value, side) => value ?? at(side, ofScalingGroup),
  // The drain step scales a group down, so Terraform's plan still shows the old size.
  both({ resource, sources }, [before, after]) {
    const to = shrinkingIn(resource.change)?.to;
    const group = sources && groupsOf(sources.config).find((each) => each.key === resource.index);
    return [before, to === undefined || key === "min" ? after : key === "max" ? (group?.size.max ?? after) : to];
  },
  risk: ["capacity", falls],
});

function isSmaller(before: unknown, after: unknown): boolean {
  const least = (names: unknown, trait: "cpus" | "memoryMiB"): number =>
    Math.min(...itemsOf(names).map((name) => instanceType(name)?.[trait] ?? NaN));
  return (
    !isEmpty(before) && (["cpus", "memoryMiB"] as const).some((trait) => least(after, trait) < least(before, trait))
  );
}

const settings: Setting[] = [
  { key: ".type", from: "scaling_config.0.type", read: (_, side) => (isManaged(side) ? "managed" : "selfManaged") },
  {
    key: ".instanceTypes",
    from: `instance_types template.instance_type ${POLICY}.launch_template.0.override`,
    read(types, side) {
      const overrides = itemsOf(at(side, `${POLICY}.launch_template.0.override`)).map((each) =>
        at(each, "instance_type"),
      );
      return overrides.length ? overrides : itemsOf(known(side, "template.instance_type") ?? types);
    },
    risk: ["capacity", isSmaller],
  },
  {
    key: ".capacityType",
    from: `capacity_type template.instance_market_options ${POLICY}.instances_distribution`,
    read(type, side) {
      if (type === "CAPACITY_BLOCK") return "capacityBlock";
      return type === "SPOT" || distributionIn(side)?.onDemandPercentageAboveBaseCapacity === 0 ? "spot" : "onDemand";
    },
    risk: ["capacity", (before, after) => before === "onDemand" && after !== "onDemand"],
  },
  {
    key: ".instancesDistribution",
    from: `${POLICY}.instances_distribution`,
    read: (_, side) => omitBy(distributionIn(side) ?? {}, (value) => USUAL_DISTRIBUTION.includes(value)),
    risk: ["capacity", isEdited],
  },
  {
    key: ".capacityReservation",
    from: "template.capacity_reservation_specification",
    read: (given) =>
      known(given, "0.capacity_reservation_target.0.capacity_reservation_id") ??
      known(given, "0.capacity_reservation_target.0.capacity_reservation_resource_group_arn") ??
      known(given, "0.capacity_reservation_preference"),
    risk: ["capacity", (before) => Boolean(before)],
  },
  {
    key: ".efa",
    from: "template.network_interfaces",
    read: (all) => itemsOf(all).some((each) => String(at(each, "interface_type")).startsWith("efa")) || undefined,
    risk: ["capacity", (before) => Boolean(before)],
  },
  { key: ".placementGroup", from: "template.placement", read: (placement) => at(placement, "0.group_name") },
  {
    key: ".localNvme",
    from: "template.user_data",
    read: (_, side) => userData(side).localNvme,
    risk: ["capacity", (before) => Boolean(before)],
  },
  { key: "network.podCidr", from: "template.description", read: (text?: string) => text?.replace("Pods in ", "") },
  size("min", "min_size"),
  size("max", "max_size"),
  size("desired", "desired_capacity"),
  { key: ".version", from: "version" },
  { key: ".amiType", from: "ami_type", read: ifSet },
  { key: ".ami", from: "template.image_id" },
  { from: "release_version" },
  { key: ".amiRefresh", from: "tags", read: (_, side) => groupTagsIn(side)[GROUP_TAGS.amiRefresh] },
  {
    key: ".os",
    from: "template.block_device_mappings",
    read: (disks, side) =>
      userData(side).isWindows || String(at(side, "ami_type")).startsWith("WINDOWS")
        ? "windows"
        : [undefined, "al2023", "bottlerocket"][itemsOf(disks).length],
  },
  {
    key: ".subnets",
    from: "subnet_ids vpc_zone_identifier availability_zones template.network_interfaces.0.associate_public_ip_address",
    read: (ids, side) => ids ?? at(side, "vpc_zone_identifier"),
    risk: [
      "exposure",
      (before, after, { resource, sources }) =>
        gains(before, after) &&
        (sources?.config.nodeGroups[String(resource.index)]?.subnets ?? "private") !== "private",
    ],
  },
  {
    key: ".disk.sizeGiB",
    from: "disk_size",
    read: (size, side) => disk(side, "volume_size") ?? ifSet(size),
    risk: ["capacity", falls],
  },
  ...Object.entries({ type: "volume_type", iops: "iops", throughput: "throughput", kmsKeyArn: "kms_key_id" }).map(
    ([key, attribute]): Setting => ({
      key: `.disk.${key}`,
      from: "template.block_device_mappings",
      read: (_, side) => disk(side, attribute),
    }),
  ),
  {
    key: ".labels",
    from: "labels",
    read: (labels, side) =>
      labels === UNKNOWN
        ? UNKNOWN
        : omitBy({ ...(labels as object), ...userData(side).labels }, (_, key) => key === GROUP_LABELS.key),
  },
  {
    key: ".taints",
    from: "taint",
    read: (taints, side) =>
      [...itemsOf<Taint>(taints), ...(userData(side).taints ?? [])].map(({ key, value, effect }) => ({
        key,
        ...(value && { value }),
        effect: Object.entries(TAINT_EFFECTS).find(([, name]) => name === effect)?.[0] ?? effect,
      })),
    risk: ["capacity", (...edit) => isEdited(...edit) && gains(edit[0], edit[1])],
  },
  {
    key: ".maxPods",
    from: "template.user_data",
    read: (_, side) => userData(side).maxPods,
    risk: ["capacity", (...edit) => isEdited(...edit) && falls(edit[0] ?? Infinity, edit[1])],
  },
  {
    key: ".kubelet",
    from: "template.user_data",
    read: (_, side) => userData(side).kubelet,
    risk: ["unknown", () => true],
  },
  // User data runs as root on every node.
  {
    key: ".userData",
    from: "template.user_data",
    read: (_, side) => userData(side).userData,
    risk: ["unknown", () => true],
  },
  {
    key: ".bootstrapCommand",
    from: "template.user_data",
    read: (_, side) => userData(side).bootstrapCommand,
    risk: ["unknown", () => true],
  },
  {
    key: ".roleArn",
    from: "node_role_arn template.iam_instance_profile",
    read: (arn, side) => arn ?? at(side, "template.iam_instance_profile.0.arn"),
    risk: [
      "access",
      (_before, _after, { resource, sources }) => Boolean(sources?.config.nodeGroups[String(resource.index)]?.roleArn),
    ],
  },
  {
    key: ".securityGroups",
    from: "template.network_interfaces.0.security_groups",
    risk: [
      "exposure",
      (before, after, { resource, sources }) => {
        const { efa, securityGroups = [], ssh } = sources?.config.nodeGroups[String(resource.index)] ?? {};
        // The EFA security group admits only its own nodes.
        if (efa && !securityGroups.length && !ssh) return false;
        return before ? gains(before, after) : itemsOf(after).length > 1;
      },
    ],
  },
  {
    key: ".metadataHopLimit",
    from: "template.metadata_options.0.http_put_response_hop_limit",
    risk: ["access", (before, after) => falls(after, before ?? 1)],
  },
  {
    key: ".ssh.keyName",
    from: "template.key_name remote_access",
    read: (name, side) => name || at(side, "remote_access.0.ec2_ssh_key"),
    risk: ["access", gains],
  },
  { key: ".update.maxUnavailable", from: "update_config.0.max_unavailable", read: (count) => count || undefined },
  {
    key: ".update.maxUnavailablePercentage",
    from: "update_config.0.max_unavailable_percentage",
    read: (share) => share || undefined,
  },
  {
    key: ".update.force",
    from: "force_update_version",
    read: Boolean,
    risk: ["protection", (_, after) => after],
  },
  {
    key: ".nodeRepair",
    from: "node_repair_config",
    read(config) {
      const { enabled, ...limits } = (at(config, "0") ?? {}) as Record<string, unknown>;
      const given = omitBy(limits, (value) => !value || isEmpty(value));
      return enabled && !isEmpty(given) ? mapKeys(given, (_, key) => camelCase(key)) : Boolean(enabled);
    },
    risk: ["protection", (before) => Boolean(before)],
  },
  {
    key: ".launchTemplate",
    from: "launch_template",
    read(used, side) {
      if (!isManaged(side) || at(side, "template")) return true;
      return !isEmpty(used) && { id: at(used, "0.id"), version: Number(at(used, "0.version")) || UNKNOWN };
    },
    // The contents of a launch template that the user supplies are unknown.
    risk: ["unknown", (_, after) => typeof after === "object"],
  },
  {
    key: ".tags",
    from: "tag template.tag_specifications template.tags template.tags_all",
    read: (_, side) => userTagsIn(side),
  },
];

const group: ResourceType = {
  owner: (resource) =>
    isGroup(resource)
      ? { name: `Node group ${resource.index}`, section: ["nodeGroups", String(resource.index)] }
      : undefined,
  settings,
  computed: `name name_prefix node_group_name node_group_name_prefix resources status tags_all
    ${POLICY}.launch_template.0.launch_template_specification template.id template.arn template.name
    template.name_prefix template.latest_version template.default_version`,
  loss: ({ resource, changes }) =>
    changes.some((each) => isGroup(each) && each.index === resource.index && each.change.after) ? [] : ["capacity"],
};

export const NODE_GROUPS: Record<string, ResourceType> = {
  [GROUP_TYPES.managed]: group,
  [GROUP_TYPES.selfManaged]: group,
};
