import type { Construct } from "constructs";
import { NODE_GROUP_RESOURCE_TYPES } from "../../../src/eks/terraform-addresses";
import { CLUSTER_OWNER_TAG } from "../../../src/eks/tags";
import { type Block, type Expr, tf } from "../../hcl/expression";
import type { NodeGroupContext } from "./context";
import {
  type GroupResourceInstance,
  declareNodeGroupResource,
  type NodeGroupResource,
  type PlannedNodeGroup,
  eachValueAttributes,
  eachValueDynamicBlock,
} from "./group-resource";
import { nodeGroupSizingOf } from "./sizing";

/** Declares the self-managed node groups. */
export function declareSelfManagedGroups(
  scope: Construct,
  context: NodeGroupContext,
  groups: PlannedNodeGroup[],
  dependsOn: Block[],
): NodeGroupResource {
  const instances = groups.map((plannedGroup) => selfManagedGroupInstance(context, plannedGroup));
  const attributes = {
    ...eachValueAttributes("name_prefix", "vpc_zone_identifier", "min_size", "max_size", "desired_capacity"),
    // Rebalancing would terminate nodes without draining them.
    suspended_processes: ["AZRebalance"],
    mixed_instances_policy: {
      instances_distribution: {
        ...eachValueAttributes("on_demand_base_capacity", "on_demand_percentage_above_base_capacity"),
        ...eachValueAttributes("spot_allocation_strategy", "spot_instance_pools", "spot_max_price"),
      },
      launch_template: {
        launch_template_specification: eachValueAttributes("launch_template_id", "version"),
        dynamic: eachValueDynamicBlock("override", "instance_type"),
      },
    },
    dynamic: eachValueDynamicBlock("tag", "key", "value", "propagate_at_launch"),
  };
  return declareNodeGroupResource(scope, NODE_GROUP_RESOURCE_TYPES.selfManaged, instances, attributes, { dependsOn });
}

function selfManagedGroupInstance(
  { cluster, tags }: NodeGroupContext,
  plannedGroup: PlannedNodeGroup,
): GroupResourceInstance {
  const { group, template, placement, live: liveGroups } = plannedGroup;
  const { key, size, instanceTypes, capacityType, instancesDistribution: distribution } = group;
  // An Auto Scaling group accepts any change in place and leaves its instances as they are. So the settings that must
  // reach the instances are hashed into the name, and a change of name creates a new group.
  const launchSettings = [
    template?.fingerprint,
    placement.subnetIds,
    instanceTypes,
    capacityType,
    ...(distribution ? [distribution] : []),
  ];
  // The provider's default tags do not apply to Auto Scaling groups.
  const instanceTags = {
    Name: `${cluster.name}-${key}`,
    ...tags,
    ...group.tags,
    [`kubernetes.io/cluster/${cluster.name}`]: "owned",
  };
  const groupTags = {
    [CLUSTER_OWNER_TAG]: cluster.name,
    "k8s.io/cluster-autoscaler/enabled": "true",
    [`k8s.io/cluster-autoscaler/${cluster.name}`]: "owned",
  };
  const prefix = tf`format("%s-%.8s-", ${`${cluster.name}-${key}`}, sha256(jsonencode(${launchSettings})))`;
  const sizing = nodeGroupSizingOf(
    plannedGroup,
    liveGroups.groupLocal("replaces", key, tf`!startswith(try(${liveGroups.groupFor(key)}.name, ""), ${prefix})`),
  );
  const toTagBlocks = (tagMap: unknown, propagate: boolean): Expr =>
    tf`{for key, value in ${tagMap} : key => {key = key, value = value, propagate_at_launch = ${propagate}}}`;
  const settings = {
    name_prefix: prefix,
    vpc_zone_identifier: placement.subnetIds,
    min_size: size.min,
    max_size: sizing.max,
    desired_capacity: sizing.desired,
    on_demand_base_capacity: distribution?.onDemandBaseCapacity ?? null,
    on_demand_percentage_above_base_capacity:
      distribution?.onDemandPercentageAboveBaseCapacity ?? (capacityType === "spot" ? 0 : 100),
    spot_allocation_strategy: distribution?.spotAllocationStrategy ?? "price-capacity-optimized",
    spot_instance_pools: distribution?.spotInstancePools ?? null,
    spot_max_price: distribution?.spotMaxPrice?.toString() ?? null,
    launch_template_id: template?.id,
    version: template?.version,
    override: instanceTypes.map((instance_type) => ({ instance_type })),
    tag: tf`values(merge(${toTagBlocks(instanceTags, true)}, ${toTagBlocks(sizing.identityTags, false)}, ${toTagBlocks(groupTags, false)}))`,
  };
  const drainWork = { shrink: sizing.shrink, roll: tf`null` };
  return {
    key,
    settings,
    errorMessages: [placement.errorMessage, sizing.errorMessage],
    drainWork,
    triggers: [sizing.trigger],
  };
}
