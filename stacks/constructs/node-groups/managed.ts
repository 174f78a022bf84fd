import type { Construct } from "constructs";
import { valueAt } from "../../../src/data/values";
import { GROUP_TYPES } from "../../../src/eks/addresses";
import { amiTypeOf, CAPACITY_TYPES, TAINT_EFFECTS } from "../../../src/eks/node-groups";
import { plainData, terraformName } from "../../hcl/blocks";
import { type Block, type Expr, tf } from "../../hcl/expression";
import { sorted } from "../../hcl/sets";
import type { GroupContext } from "./context";
import { type GroupInstance, groupResource, type Groups, type PlannedGroup, value, valueBlock } from "./group-resource";
import { holdOf } from "./held-version";
import { sizingOf } from "./sizing";

const REPAIR_LIMITS = {
  maxUnhealthyNodeThresholdCount: "max_unhealthy_node_threshold_count",
  maxUnhealthyNodeThresholdPercentage: "max_unhealthy_node_threshold_percentage",
  maxParallelNodesRepairedCount: "max_parallel_nodes_repaired_count",
  maxParallelNodesRepairedPercentage: "max_parallel_nodes_repaired_percentage",
};
const REPAIR_OVERRIDE = {
  nodeMonitoringCondition: "node_monitoring_condition",
  nodeUnhealthyReason: "node_unhealthy_reason",
  minRepairWaitTimeMins: "min_repair_wait_time_mins",
  repairAction: "repair_action",
};

function renamed(given: object, names: Record<string, string>): object {
  return Object.fromEntries(Object.entries(names).map(([key, name]) => [name, valueAt(given, [key]) ?? null]));
}

/** Declares the managed node groups. */
export function managedGroups(
  scope: Construct,
  context: GroupContext,
  groups: PlannedGroup[],
  dependsOn: Block[],
): Groups {
  const instances = groups.map((planned) => instanceOf(scope, context, planned));
  const attributes = {
    ...value("cluster_name", "node_group_name_prefix", "node_role_arn", "subnet_ids", "capacity_type"),
    ...value("instance_types", "ami_type", "version", "release_version", "disk_size"),
    ...value("labels", "tags", "force_update_version"),
    scaling_config: value("min_size", "max_size", "desired_size"),
    update_config: value("max_unavailable", "max_unavailable_percentage"),
    node_repair_config: {
      enabled: tf`each.value.node_repair`,
      ...value(...Object.values(REPAIR_LIMITS)),
      dynamic: valueBlock("node_repair_config_overrides", ...Object.values(REPAIR_OVERRIDE)),
    },
    // A rolling update takes about five minutes per node, and the provider would time out after an hour. EKS itself
    // ends an update that is stuck.
    timeouts: { update: "48h" },
    dynamic: {
      ...valueBlock("launch_template", "id", "version"),
      ...valueBlock("remote_access", "ec2_ssh_key", "source_security_group_ids"),
      ...valueBlock("taint", "key", "value", "effect"),
    },
  };
  // An adopted group keeps its name until it is replaced.
  const ignoreChanges = ["node_group_name", "node_group_name_prefix"];
  return groupResource(scope, GROUP_TYPES.managed, instances, attributes, { dependsOn, ignoreChanges });
}

function instanceOf(scope: Construct, { cluster: { cluster } }: GroupContext, planned: PlannedGroup): GroupInstance {
  const { group, template, placement, live } = planned;
  const { key, size, update, launchTemplate, ssh } = group;

  let [hasType, hasImage] = [tf`${template?.hasType ?? false}`, tf`${Boolean(group.ami)}`];
  if (typeof launchTemplate === "object") {
    const own = plainData(scope, "aws_launch_template", terraformName(key), { id: launchTemplate.id });
    [hasType, hasImage] = [tf`${own}.instance_type != ""`, tf`${own}.image_id != ""`];
  }
  const unless = (condition: Expr, setting: unknown): Expr => tf`${condition} ? null : ${setting}`;
  const used = template ?? (typeof launchTemplate === "object" ? launchTemplate : undefined);
  const fixed = {
    subnet_ids: placement.subnetIds,
    capacity_type: CAPACITY_TYPES[group.capacityType],
    instance_types: unless(hasType, group.instanceTypes),
    ami_type: unless(hasImage, group.amiType ?? amiTypeOf(group.image)),
    disk_size: used ? null : group.disk.sizeGiB,
  };
  const isReplaced = live.named("replaces", key, needsNewGroup(planned, fixed));
  const sizing = sizingOf(planned, isReplaced);
  // If omitted, the AMI release stays as it is. Pinning one would undo each newer release that EKS applies in a roll.
  const release = planned.newestRelease
    ? tf`(${live.isRefreshAsked(group)} ? ${planned.newestRelease} : null)`
    : tf`null`;
  const clusterVersion = tf`${cluster}.version`;
  const hold = holdOf(planned, { clusterVersion, hasImage, isReplaced, release, templateVersion: used?.version });

  const repair = typeof group.nodeRepair === "object" ? group.nodeRepair : {};
  const settings = {
    ...fixed,
    cluster_name: tf`${cluster}.name`,
    // The provider adds 26 characters, and EKS allows 63.
    node_group_name_prefix: `${key.slice(0, 36)}-`,
    node_role_arn: planned.role.arn,
    version: unless(hasImage, group.version ?? clusterVersion),
    release_version: hold.release,
    launch_template: used ? [{ id: used.id, version: hold.templateVersion }] : [],
    remote_access:
      ssh && !used ? [{ ec2_ssh_key: ssh.keyName, source_security_group_ids: sorted(ssh.securityGroups) }] : [],
    labels: group.labels,
    taint: group.taints.map((taint) => ({
      key: taint.key,
      value: taint.value ?? null,
      effect: TAINT_EFFECTS[taint.effect],
    })),
    tags: tf`merge(${group.tags}, ${sizing.marks})`,
    min_size: size.min,
    max_size: sizing.max,
    desired_size: sizing.desired,
    max_unavailable: update?.maxUnavailablePercentage ? null : (update?.maxUnavailable ?? 1),
    max_unavailable_percentage: update?.maxUnavailablePercentage ?? null,
    force_update_version: update?.force ?? false,
    node_repair: Boolean(group.nodeRepair),
    ...renamed(repair, REPAIR_LIMITS),
    node_repair_config_overrides: (repair.nodeRepairConfigOverrides ?? []).map((each) =>
      renamed(each, REPAIR_OVERRIDE),
    ),
  };
  return {
    key,
    settings,
    faults: [placement.fault, sizing.fault, hold.fault],
    work: { shrink: sizing.shrink, roll: hold.roll },
    triggers: [sizing.trigger, hold.trigger],
  };
}

/** Whether the group does not exist yet, or has a different value for a setting that EKS cannot change. */
function needsNewGroup({ group, template, live }: PlannedGroup, fixed: Record<string, unknown>): Expr {
  const running = tf`${live.of(group.key)}.managed`;
  const { subnet_ids, ...settings } = fixed;
  const differs = Object.entries(settings).map(
    ([name, wanted]) => tf`!contains(["null", jsonencode(try(${running}[${name}], null))], jsonencode(${wanted}))`,
  );
  const role = `/${group.roleName ?? group.roleArn?.replace(/.*\//, "")}`;
  const { launchTemplate } = group;
  const hasTemplate = template
    ? tf`startswith(try(${running}.launch_template[0].name, ""), ${template.namePrefix})`
    : tf`try(${running}.launch_template[0].id, "") == ${typeof launchTemplate === "object" ? launchTemplate.id : ""}`;
  return tf`anytrue(${[
    ...differs,
    live.isRenamed(group.key),
    tf`!(${hasTemplate})`,
    tf`!endswith(try(${running}.node_role_arn, ""), ${role})`,
    tf`join(",", sort(try(${running}.subnet_ids, []))) != join(",", sort(${subnet_ids}))`,
  ]})`;
}
