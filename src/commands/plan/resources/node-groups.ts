// Reads a node group's settings, as the config would write them, from the attributes of the group and its template.
import { mapKeys } from "es-toolkit/object/mapKeys";
import { omitBy } from "es-toolkit/object/omitBy";
import { camelCase } from "es-toolkit/string/camelCase";
import { nodeGroupsOf } from "../../../config/node-groups";
import { isRecord } from "../../../data/values";
import { NODE_GROUP_RESOURCE_TYPES } from "../../../eks/terraform-addresses";
import { findInstanceType } from "../../../eks/instance-types";
import type { Taint } from "../../../eks/kubernetes/requirements";
import type { InstancesDistribution } from "../../../eks/node-group-options";
import { NODE_GROUP_LABELS, NODE_GROUP_TAGS, TAINT_EFFECTS } from "../../../eks/node-groups";
import { gainsItems, isEmptyValue, asList, UNKNOWN_VALUE } from "../fields";
import { nodeGroupTagsOf, isNodeGroupChange, scaleDownOf } from "../node-group-effects";
import {
  attributeAt,
  decreases,
  ignoreUnknown,
  isExistingResource,
  type ResourceDescriptor,
  type SettingDescriptor,
} from "./descriptor";
import { userTagsIn } from "./group-tags";
import { describeTrustBundle, type UserDataSettings, parseUserData } from "./user-data";

const isManagedNodeGroup = (attributes: unknown): boolean => attributeAt(attributes, "scaling_config") !== undefined;
const userDataOf = (attributes: unknown): UserDataSettings =>
  parseUserData(attributeAt(attributes, "template.user_data"));
const knownAttribute = (attributes: unknown, attribute: string): unknown =>
  ignoreUnknown(attributeAt(attributes, attribute)) || undefined;
const MIXED_INSTANCES_POLICY = "mixed_instances_policy.0";

/** Returns the mix of On-Demand and Spot Instances of a self-managed group. */
export function instancesDistributionOf(attributes: unknown): InstancesDistribution | undefined {
  const distribution = attributeAt(attributes, `${MIXED_INSTANCES_POLICY}.instances_distribution.0`);
  if (!distribution) return undefined;
  const entries = Object.entries({
    onDemandBaseCapacity: "on_demand_base_capacity",
    onDemandPercentageAboveBaseCapacity: "on_demand_percentage_above_base_capacity",
    spotAllocationStrategy: "spot_allocation_strategy",
    spotInstancePools: "spot_instance_pools",
    spotMaxPrice: "spot_max_price",
  });
  return Object.fromEntries(
    entries.map(([key, attribute]) => [key, ignoreUnknown(attributeAt(distribution, attribute)) ?? undefined]),
  );
}

/** The distribution values that follow from `capacityType` alone, which are not shown. */
const DEFAULT_DISTRIBUTION_VALUES: unknown[] = [undefined, "", 0, 100, "price-capacity-optimized"];

/** Reads an attribute of the disk that holds images and logs, which is the last block device. */
const dataDiskAttribute = (attributes: unknown, attribute: string): unknown =>
  knownAttribute(asList(attributeAt(attributes, "template.block_device_mappings")).at(-1), `ebs.0.${attribute}`);

const sizeSetting = (key: "min" | "max" | "desired", autoScalingAttribute: string): SettingDescriptor => ({
  key: `.size.${key}`,
  from: `scaling_config.0.${key}_size ${autoScalingAttribute}`,
  read: (value, attributes) => value ?? attributeAt(attributes, autoScalingAttribute),
  // The drain step scales a group down, so Terraform's plan still shows the old size.
  readBoth({ resource, sources }, [before, after]) {
    const targetSize = scaleDownOf(resource.change)?.to;
    const group = sources && nodeGroupsOf(sources.config).find((each) => each.key === resource.index);
    return [
      before,
      targetSize === undefined || key === "min" ? after : key === "max" ? (group?.size.max ?? after) : targetSize,
    ];
  },
  risk: ["capacity", decreases],
});

function hasSmallerInstances(before: unknown, after: unknown): boolean {
  const minimumOf = (names: unknown, dimension: "cpus" | "memoryMiB"): number =>
    Math.min(...asList(names).map((name) => findInstanceType(name)?.[dimension] ?? NaN));
  return (
    !isEmptyValue(before) &&
    (["cpus", "memoryMiB"] as const).some((dimension) => minimumOf(after, dimension) < minimumOf(before, dimension))
  );
}

const nodeGroupSettings: SettingDescriptor[] = [
  {
    key: ".type",
    from: "scaling_config.0.type",
    read: (_, attributes) => (isManagedNodeGroup(attributes) ? "managed" : "selfManaged"),
  },
  {
    key: ".instanceTypes",
    from: `instance_types template.instance_type ${MIXED_INSTANCES_POLICY}.launch_template.0.override`,
    read(types, attributes) {
      const overrides = asList(attributeAt(attributes, `${MIXED_INSTANCES_POLICY}.launch_template.0.override`)).map(
        (each) => attributeAt(each, "instance_type"),
      );
      return overrides.length ? overrides : asList(knownAttribute(attributes, "template.instance_type") ?? types);
    },
    risk: ["capacity", hasSmallerInstances],
  },
  {
    key: ".capacityType",
    from: `capacity_type template.instance_market_options ${MIXED_INSTANCES_POLICY}.instances_distribution`,
    read(type, attributes) {
      if (type === "CAPACITY_BLOCK") return "capacityBlock";
      return type === "SPOT" || instancesDistributionOf(attributes)?.onDemandPercentageAboveBaseCapacity === 0
        ? "spot"
        : "onDemand";
    },
    risk: ["capacity", (before, after) => before === "onDemand" && after !== "onDemand"],
  },
  {
    key: ".instancesDistribution",
    from: `${MIXED_INSTANCES_POLICY}.instances_distribution`,
    read: (_, attributes) =>
      omitBy(instancesDistributionOf(attributes) ?? {}, (value) => DEFAULT_DISTRIBUTION_VALUES.includes(value)),
    risk: ["capacity", isExistingResource],
  },
  {
    key: ".capacityReservation",
    from: "template.capacity_reservation_specification",
    read: (configuredValues) =>
      knownAttribute(configuredValues, "0.capacity_reservation_target.0.capacity_reservation_id") ??
      knownAttribute(configuredValues, "0.capacity_reservation_target.0.capacity_reservation_resource_group_arn") ??
      knownAttribute(configuredValues, "0.capacity_reservation_preference"),
    risk: ["capacity", (before) => Boolean(before)],
  },
  {
    key: ".efa",
    from: "template.network_interfaces",
    read: (interfaces) =>
      asList(interfaces).some((each) => String(attributeAt(each, "interface_type")).startsWith("efa")) || undefined,
    risk: ["capacity", (before) => Boolean(before)],
  },
  { key: ".placementGroup", from: "template.placement", read: (placement) => attributeAt(placement, "0.group_name") },
  {
    key: ".localNvme",
    from: "template.user_data",
    read: (_, attributes) => userDataOf(attributes).localNvme,
    risk: ["capacity", (before) => Boolean(before)],
  },
  {
    key: "certificateAuthority",
    from: "template.user_data",
    read: describeTrustBundle,
    // It explains why nodes are replaced without an edit. For a new or a deleted group it says nothing.
    readBoth: (_, bundles) => (bundles.every(Boolean) ? bundles : [undefined, undefined]),
  },
  { key: "network.podCidr", from: "template.description", read: (text?: string) => text?.replace("Pods in ", "") },
  sizeSetting("min", "min_size"),
  sizeSetting("max", "max_size"),
  sizeSetting("desired", "desired_capacity"),
  { key: ".version", from: "version" },
  { key: ".amiType", from: "ami_type", read: ignoreUnknown },
  { key: ".ami", from: "template.image_id" },
  { from: "release_version" },
  {
    key: ".amiRefresh",
    from: "tags",
    read: (_, attributes) => nodeGroupTagsOf(attributes)[NODE_GROUP_TAGS.amiRefresh],
  },
  {
    key: ".os",
    from: "template.block_device_mappings",
    read: (disks, attributes) =>
      userDataOf(attributes).isWindows || String(attributeAt(attributes, "ami_type")).startsWith("WINDOWS")
        ? "windows"
        : [undefined, "al2023", "bottlerocket"][asList(disks).length],
  },
  {
    key: ".subnets",
    from: "subnet_ids vpc_zone_identifier availability_zones template.network_interfaces.0.associate_public_ip_address",
    read: (ids, attributes) => ids ?? attributeAt(attributes, "vpc_zone_identifier"),
    risk: [
      "exposure",
      (before, after, { resource, sources }) =>
        gainsItems(before, after) &&
        (sources?.config.nodeGroups[String(resource.index)]?.subnets ?? "private") !== "private",
    ],
  },
  {
    key: ".disk.sizeGiB",
    from: "disk_size",
    read: (size, attributes) => dataDiskAttribute(attributes, "volume_size") ?? (ignoreUnknown(size) || undefined),
    risk: ["capacity", decreases],
  },
  ...Object.entries({ type: "volume_type", iops: "iops", throughput: "throughput", kmsKeyArn: "kms_key_id" }).map(
    ([key, attribute]): SettingDescriptor => ({
      key: `.disk.${key}`,
      from: "template.block_device_mappings",
      read: (_, attributes) => dataDiskAttribute(attributes, attribute),
    }),
  ),
  {
    key: ".labels",
    from: "labels",
    read: (labels, attributes) =>
      labels === UNKNOWN_VALUE
        ? UNKNOWN_VALUE
        : omitBy(
            { ...(labels as object), ...userDataOf(attributes).labels },
            (_, key) => key === NODE_GROUP_LABELS.key,
          ),
  },
  {
    key: ".taints",
    from: "taint",
    read: (taints, attributes) =>
      [...asList<Taint>(taints), ...(userDataOf(attributes).taints ?? [])].map(({ key, value, effect }) => ({
        key,
        ...(value && { value }),
        effect: Object.entries(TAINT_EFFECTS).find(([, name]) => name === effect)?.[0] ?? effect,
      })),
    risk: ["capacity", (...edit) => isExistingResource(...edit) && gainsItems(edit[0], edit[1])],
  },
  {
    key: ".maxPods",
    from: "template.user_data",
    read: (_, attributes) => userDataOf(attributes).maxPods,
    risk: ["capacity", (...edit) => isExistingResource(...edit) && decreases(edit[0] ?? Infinity, edit[1])],
  },
  {
    key: ".kubelet",
    from: "template.user_data",
    read: (_, attributes) => userDataOf(attributes).kubelet,
    risk: ["unknown", () => true],
  },
  // User data runs as root on every node.
  {
    key: ".userData",
    from: "template.user_data",
    read: (_, attributes) => userDataOf(attributes).userData,
    risk: ["unknown", () => true],
  },
  {
    key: ".bootstrapCommand",
    from: "template.user_data",
    read: (_, attributes) => userDataOf(attributes).bootstrapCommand,
    risk: ["unknown", () => true],
  },
  {
    key: ".roleArn",
    from: "node_role_arn template.iam_instance_profile",
    read: (arn, attributes) => arn ?? attributeAt(attributes, "template.iam_instance_profile.0.arn"),
    risk: [
      "access",
      (_before, _after, { resource, sources }) => Boolean(sources?.config.nodeGroups[String(resource.index)]?.roleArn),
    ],
  },
  {
    key: ".securityGroups",
    from: "template.network_interfaces.0.security_groups template.vpc_security_group_ids",
    read: (groupIds, attributes) => groupIds ?? attributeAt(attributes, "template.vpc_security_group_ids"),
    risk: [
      "exposure",
      (before, after, { resource, sources }) => {
        const { efa, securityGroups = [], ssh } = sources?.config.nodeGroups[String(resource.index)] ?? {};
        // The EFA security group admits only its own nodes.
        if (efa && !securityGroups.length && !ssh) return false;
        return before ? gainsItems(before, after) : asList(after).length > 1;
      },
    ],
  },
  {
    key: ".metadataHopLimit",
    from: "template.metadata_options.0.http_put_response_hop_limit",
    risk: ["access", (before, after) => decreases(after, before ?? 1)],
  },
  {
    key: ".ssh.keyName",
    from: "template.key_name remote_access",
    read: (name, attributes) => name || attributeAt(attributes, "remote_access.0.ec2_ssh_key"),
    risk: ["access", gainsItems],
  },
  { key: ".update.maxUnavailable", from: "update_config.0.max_unavailable", read: (count) => count || undefined },
  {
    key: ".update.maxUnavailablePercentage",
    from: "update_config.0.max_unavailable_percentage",
    read: (percentage) => percentage || undefined,
  },
  {
    key: ".update.updateStrategy",
    from: "update_config.0.update_strategy",
    risk: ["capacity", (_, after) => after === "MINIMAL"],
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
      const { enabled, ...limits } = (attributeAt(config, "0") ?? {}) as Record<string, unknown>;
      const configuredValues = omitBy(limits, (value) => !value || isEmptyValue(value));
      return enabled && !isEmptyValue(configuredValues)
        ? mapKeys(configuredValues, (_, key) => camelCase(key))
        : Boolean(enabled);
    },
    risk: ["protection", (before) => Boolean(before)],
  },
  {
    key: ".launchTemplate",
    from: "launch_template",
    read(templateRef, attributes) {
      if (!isManagedNodeGroup(attributes) || attributeAt(attributes, "template")) return true;
      return (
        !isEmptyValue(templateRef) && {
          id: attributeAt(templateRef, "0.id"),
          version: Number(attributeAt(templateRef, "0.version")) || UNKNOWN_VALUE,
        }
      );
    },
    // The contents of a launch template that the user supplies are unknown.
    risk: ["unknown", (before, after) => [before, after].some(isRecord)],
  },
  {
    key: ".tags",
    from: "tag template.tag_specifications template.tags template.tags_all",
    read: (_, attributes) => userTagsIn(attributes),
  },
];

/** Reads a setting, such as `disk.type`, as the config would write it, from one side of `withLaunchTemplate`. */
export function nodeGroupSettingOf(attributes: unknown, key: string): unknown {
  const setting = nodeGroupSettings.find((each) => each.key === `.${key}`);
  const [attribute = ""] = setting?.from.split(" ") ?? [];
  return setting?.read?.(attributeAt(attributes, attribute) as never, attributes) ?? undefined;
}

const nodeGroupDescriptor: ResourceDescriptor = {
  owner: (resource) =>
    isNodeGroupChange(resource)
      ? { name: `Node group ${resource.index}`, section: ["nodeGroups", String(resource.index)] }
      : undefined,
  settings: nodeGroupSettings,
  computed: `name name_prefix node_group_name node_group_name_prefix resources status tags_all
    ${MIXED_INSTANCES_POLICY}.launch_template.0.launch_template_specification template.id template.arn template.name
    template.name_prefix template.latest_version template.default_version`,
  deletionRisks: ({ resource, changes }) =>
    changes.some((each) => isNodeGroupChange(each) && each.index === resource.index && each.change.after)
      ? []
      : ["capacity"],
};

export const NODE_GROUP_DESCRIPTORS: Record<string, ResourceDescriptor> = {
  [NODE_GROUP_RESOURCE_TYPES.managed]: nodeGroupDescriptor,
  [NODE_GROUP_RESOURCE_TYPES.selfManaged]: nodeGroupDescriptor,
};
