import type { Construct } from "constructs";
import { valueAt } from "../../../src/data/values";
import { NODE_GROUP_RESOURCE_TYPES } from "../../../src/eks/terraform-addresses";
import { amiTypeOf, CAPACITY_TYPES, TAINT_EFFECTS } from "../../../src/eks/node-groups";
import { requireNewerAwsProvider } from "../../aws-provider";
import { rawDataSource, terraformName } from "../../hcl/blocks";
import { type Block, type Expr, tf } from "../../hcl/expression";
import { sortedUnique } from "../../hcl/sets";
import { capacityBlockErrorMessage } from "./capacity-block";
import type { NodeGroupContext } from "./context";
import {
  type GroupResourceInstance,
  declareNodeGroupResource,
  type NodeGroupResource,
  type PlannedNodeGroup,
  eachValueAttributes,
  eachValueDynamicBlock,
} from "./group-resource";
import { planHeldVersion } from "./held-version";
import { nodeGroupSizingOf } from "./sizing";

const REPAIR_LIMIT_ATTRIBUTES = {
  maxUnhealthyNodeThresholdCount: "max_unhealthy_node_threshold_count",
  maxUnhealthyNodeThresholdPercentage: "max_unhealthy_node_threshold_percentage",
  maxParallelNodesRepairedCount: "max_parallel_nodes_repaired_count",
  maxParallelNodesRepairedPercentage: "max_parallel_nodes_repaired_percentage",
};
const REPAIR_OVERRIDE_ATTRIBUTES = {
  nodeMonitoringCondition: "node_monitoring_condition",
  nodeUnhealthyReason: "node_unhealthy_reason",
  minRepairWaitTimeMins: "min_repair_wait_time_mins",
  repairAction: "repair_action",
};

function toTerraformAttributes(options: object, names: Record<string, string>): object {
  return Object.fromEntries(Object.entries(names).map(([key, name]) => [name, valueAt(options, [key]) ?? null]));
}

/** Declares the managed node groups. */
export function declareManagedGroups(
  scope: Construct,
  context: NodeGroupContext,
  groups: PlannedNodeGroup[],
  dependsOn: Block[],
): NodeGroupResource {
  requireNewerAwsProvider(scope);
  const instances = groups.map((plannedGroup) => managedGroupInstance(scope, context, plannedGroup));
  const attributes = {
    ...eachValueAttributes("cluster_name", "node_group_name_prefix", "node_role_arn", "subnet_ids", "capacity_type"),
    ...eachValueAttributes("instance_types", "ami_type", "version", "release_version", "disk_size"),
    ...eachValueAttributes("labels", "tags", "force_update_version"),
    scaling_config: eachValueAttributes("min_size", "max_size", "desired_size"),
    update_config: eachValueAttributes("max_unavailable", "max_unavailable_percentage", "update_strategy"),
    node_repair_config: {
      enabled: tf`each.value.node_repair`,
      ...eachValueAttributes(...Object.values(REPAIR_LIMIT_ATTRIBUTES)),
      dynamic: eachValueDynamicBlock("node_repair_config_overrides", ...Object.values(REPAIR_OVERRIDE_ATTRIBUTES)),
    },
    // A rolling update takes about five minutes per node, and the provider would time out after an hour. EKS itself
    // ends an update that is stuck.
    timeouts: { update: "48h" },
    dynamic: {
      ...eachValueDynamicBlock("launch_template", "id", "version"),
      ...eachValueDynamicBlock("remote_access", "ec2_ssh_key", "source_security_group_ids"),
      ...eachValueDynamicBlock("taint", "key", "value", "effect"),
    },
  };
  // An adopted group keeps its name until it is replaced.
  const ignoreChanges = ["node_group_name", "node_group_name_prefix"];
  return declareNodeGroupResource(scope, NODE_GROUP_RESOURCE_TYPES.managed, instances, attributes, {
    dependsOn,
    ignoreChanges,
  });
}

function managedGroupInstance(
  scope: Construct,
  { cluster: { cluster } }: NodeGroupContext,
  plannedGroup: PlannedNodeGroup,
): GroupResourceInstance {
  const { group, template, placement, live: liveGroups } = plannedGroup;
  const { key, size, update, launchTemplate, ssh } = group;

  let templateHasInstanceType = tf`${template?.hasInstanceType ?? false}`;
  let hasImage = tf`${Boolean(group.ami)}`;
  if (typeof launchTemplate === "object") {
    const userTemplate = rawDataSource(scope, "aws_launch_template", terraformName(key), { id: launchTemplate.id });
    templateHasInstanceType = tf`${userTemplate}.instance_type != ""`;
    hasImage = tf`${userTemplate}.image_id != ""`;
  }
  const nullIf = (condition: Expr, setting: unknown): Expr => tf`(${condition} ? null : ${setting})`;
  const effectiveTemplate = template ?? (typeof launchTemplate === "object" ? launchTemplate : undefined);
  const immutableSettings = {
    subnet_ids: placement.subnetIds,
    capacity_type: CAPACITY_TYPES[group.capacityType],
    instance_types: nullIf(templateHasInstanceType, group.instanceTypes),
    ami_type: nullIf(hasImage, group.amiType ?? amiTypeOf(group.image)),
    disk_size: effectiveTemplate ? null : group.disk.sizeGiB,
  };
  const isReplaced = liveGroups.groupLocal("replaces", key, needsNewGroup(plannedGroup, immutableSettings));
  const sizing = nodeGroupSizingOf(plannedGroup, isReplaced);
  // If omitted, the AMI release stays as it is. Pinning one would undo each newer release that EKS applies in a roll.
  const release = plannedGroup.newestRelease
    ? tf`(${liveGroups.isAmiRefreshRequested(group)} ? ${plannedGroup.newestRelease} : null)`
    : tf`null`;
  const clusterVersion = tf`${cluster}.version`;
  const versionPlan = planHeldVersion(plannedGroup, {
    clusterVersion,
    hasImage,
    isReplaced,
    release,
    templateVersion: effectiveTemplate?.version,
  });
  const version = nullIf(hasImage, group.version ?? clusterVersion);
  const capacityBlockError = capacityBlockErrorMessage(plannedGroup, { isReplaced, version, release });

  // EKS reports a strategy for some groups that never set one. Omitting it would then plan an update at every deploy.
  const liveUpdateStrategy = tf`${liveGroups.groupFor(key)}.managed.update_config[0].update_strategy`;
  const repair = typeof group.nodeRepair === "object" ? group.nodeRepair : {};
  const settings = {
    ...immutableSettings,
    cluster_name: tf`${cluster}.name`,
    // The provider adds 26 characters, and EKS allows 63.
    node_group_name_prefix: `${key.slice(0, 36)}-`,
    node_role_arn: plannedGroup.role.arn,
    version,
    release_version: versionPlan.release,
    launch_template: effectiveTemplate ? [{ id: effectiveTemplate.id, version: versionPlan.templateVersion }] : [],
    remote_access:
      ssh && !effectiveTemplate
        ? [{ ec2_ssh_key: ssh.keyName, source_security_group_ids: sortedUnique(ssh.securityGroups) }]
        : [],
    labels: group.labels,
    taint: group.taints.map((taint) => ({
      key: taint.key,
      value: taint.value ?? null,
      effect: TAINT_EFFECTS[taint.effect],
    })),
    tags: tf`merge(${group.tags}, ${sizing.identityTags})`,
    min_size: size.min,
    max_size: sizing.max,
    desired_size: sizing.desired,
    max_unavailable: update?.maxUnavailablePercentage ? null : (update?.maxUnavailable ?? 1),
    max_unavailable_percentage: update?.maxUnavailablePercentage ?? null,
    update_strategy: update?.updateStrategy ?? tf`try(coalesce(${liveUpdateStrategy}), null)`,
    force_update_version: update?.force ?? false,
    node_repair: Boolean(group.nodeRepair),
    ...toTerraformAttributes(repair, REPAIR_LIMIT_ATTRIBUTES),
    node_repair_config_overrides: (repair.nodeRepairConfigOverrides ?? []).map((each) =>
      toTerraformAttributes(each, REPAIR_OVERRIDE_ATTRIBUTES),
    ),
  };
  return {
    key,
    settings,
    errorMessages: [placement.errorMessage, sizing.errorMessage, versionPlan.errorMessage, capacityBlockError],
    drainWork: { shrink: sizing.shrink, roll: versionPlan.roll },
    triggers: [sizing.trigger, versionPlan.trigger],
  };
}

/** Whether the group does not exist yet, or has a different value for a setting that EKS cannot change. */
function needsNewGroup(
  { group, template, live: liveGroups }: PlannedNodeGroup,
  immutableSettings: Record<string, unknown>,
): Expr {
  const liveGroup = tf`${liveGroups.groupFor(group.key)}.managed`;
  const { subnet_ids, ...settings } = immutableSettings;
  const differences = Object.entries(settings).map(
    ([name, desiredValue]) =>
      tf`!contains(["null", jsonencode(try(${liveGroup}[${name}], null))], jsonencode(${desiredValue}))`,
  );
  const roleArnSuffix = `/${group.roleName ?? group.roleArn?.replace(/.*\//, "")}`;
  const { launchTemplate } = group;
  const hasSameTemplate = template
    ? tf`startswith(try(${liveGroup}.launch_template[0].name, ""), ${template.namePrefix})`
    : tf`try(${liveGroup}.launch_template[0].id, "") == ${typeof launchTemplate === "object" ? launchTemplate.id : ""}`;
  return tf`anytrue(${[
    ...differences,
    liveGroups.isRenamed(group.key),
    tf`!(${hasSameTemplate})`,
    tf`!endswith(try(${liveGroup}.node_role_arn, ""), ${roleArnSuffix})`,
    tf`join(",", sort(try(${liveGroup}.subnet_ids, []))) != join(",", sort(${subnet_ids}))`,
  ]})`;
}
