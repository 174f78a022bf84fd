import { AutoScaling, type Instance } from "@aws-sdk/client-auto-scaling";
import { groupBy } from "es-toolkit/array/groupBy";
import type { Aws } from "../../clients/aws/aws";
import { type LiveNodeGroup, listLiveNodeGroups } from "../../clients/aws/live-node-groups";
import { instanceIdOf, type Node, NODES, type Pod, PODS, podsOnNodes } from "../../clients/kubernetes/objects";
import type { ScaleDown } from "../../eks/drain-step";
import { type DrainContext, drainGroups } from "./drain";
import { needsEviction } from "./evictions";
import { updateManagedNodeGroup } from "./managed-updates";

/**
 * Scales node groups down by draining the surplus instances and terminating exactly those. Those in `oldGroupNames` are
 * drained at the same time, so that no pod moves twice.
 */
export async function shrinkGroups(
  drain: DrainContext,
  sizes: ReadonlyMap<string, ScaleDown>,
  oldGroupNames: string[] = [],
): Promise<void> {
  const { aws, kube, log } = drain;
  const listGroupsToShrink = async (): Promise<[LiveNodeGroup, ScaleDown][]> =>
    (await listLiveNodeGroups(aws)).flatMap((group) => {
      const size = sizes.get(group.name);
      return size ? [[group, size]] : [];
    });

  // This repeats until there is no surplus, because an autoscaler may add an instance meanwhile.
  for (let isFirst = true; ; isFirst = false) {
    const [groups, nodes, pods] = await Promise.all([
      listGroupsToShrink(),
      kube.list<Node>(NODES),
      kube.list<Pod>(PODS),
    ]);
    const surplusInstanceIds = groups.flatMap(([group, { desired }]) =>
      selectSurplusInstances(group, desired, nodes, pods),
    );
    if (surplusInstanceIds.length || (isFirst && oldGroupNames.length))
      await drainGroups(drain, oldGroupNames, surplusInstanceIds);
    if (surplusInstanceIds.length === 0) break;
    for (const [group, { desired }] of groups) {
      if ((group.awsDescription.autoScalingGroup?.MinSize ?? 0) > desired)
        await resizeGroup(aws, group, { min: desired });
    }
    for (const InstanceId of surplusInstanceIds) {
      await aws
        .client(AutoScaling)
        .terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity: true });
      log(`Terminated ${InstanceId}`);
    }
  }
  for (const [group, size] of await listGroupsToShrink()) {
    await resizeGroup(aws, group, {
      ...size,
      min: Math.min(size.desired, group.awsDescription.autoScalingGroup?.MinSize ?? 0),
    });
    await tagGroup(aws, group, size.tags ?? {});
  }
}

/**
 * Chooses the instances to terminate, each from the zone that has the most. Otherwise Auto Scaling would rebalance the
 * zones by terminating another instance, which has not been drained.
 */
export function selectSurplusInstances(
  group: LiveNodeGroup,
  desired: number,
  nodes: readonly Node[],
  pods: readonly Pod[],
): string[] {
  const activeInstances = (group.awsDescription.autoScalingGroup?.Instances ?? []).filter(
    ({ LifecycleState }) => !LifecycleState?.startsWith("Terminat"),
  );
  const disruptionCostOf = ({ InstanceId }: Instance): number => {
    const node = nodes.find((each) => instanceIdOf(each) === InstanceId);
    if (!node || node.spec?.unschedulable) return -1;
    const podsToMove = podsOnNodes(pods, [node]).filter(needsEviction);
    // A volume ties its pod to a zone.
    return (
      podsToMove.length +
      1000 * podsToMove.filter(({ spec }) => spec.volumes?.some((each) => each.persistentVolumeClaim)).length
    );
  };
  const costs = new Map(activeInstances.map((instance) => [instance, disruptionCostOf(instance)]));
  const instancesByZone = Object.values(groupBy(activeInstances, ({ AvailabilityZone = "" }) => AvailabilityZone));
  // An instance's rank is the number of instances that its zone has left once it is terminated.
  const rankedInstances = instancesByZone.flatMap((zoneInstances) =>
    zoneInstances
      .toSorted((a, b) => Number(costs.get(b)) - Number(costs.get(a)))
      .map((instance, rank) => ({ instance, rank })),
  );
  return rankedInstances
    .sort((a, b) => b.rank - a.rank || Number(costs.get(a.instance)) - Number(costs.get(b.instance)))
    .slice(0, Math.max(0, activeInstances.length - desired))
    .map(({ instance }) => instance.InstanceId ?? "");
}

async function resizeGroup(
  aws: Aws,
  group: LiveNodeGroup,
  size: { min: number; desired?: number; max?: number },
): Promise<void> {
  const { name, awsDescription } = group;
  const {
    min,
    desired = awsDescription.autoScalingGroup?.DesiredCapacity,
    max = awsDescription.autoScalingGroup?.MaxSize,
  } = size;
  if (!awsDescription.managed) {
    const sizes = { MinSize: min, DesiredCapacity: desired, MaxSize: max };
    return void (await aws.client(AutoScaling).updateAutoScalingGroup({ AutoScalingGroupName: name, ...sizes }));
  }
  const { minSize, desiredSize, maxSize } = awsDescription.managed.scalingConfig ?? {};
  if (minSize === min && desiredSize === desired && maxSize === max) return;
  const scalingConfig = { minSize: min, desiredSize: desired, maxSize: max };
  await updateManagedNodeGroup(aws, name, (names) => aws.eks.updateNodegroupConfig({ ...names, scalingConfig }));
}

async function tagGroup(
  aws: Aws,
  { name, awsDescription }: LiveNodeGroup,
  tags: Record<string, string>,
): Promise<void> {
  if (Object.keys(tags).length === 0) return;
  if (awsDescription.managed)
    return void (await aws.eks.tagResource({ resourceArn: awsDescription.managed.nodegroupArn, tags }));
  const tagTarget = { ResourceId: name, ResourceType: "auto-scaling-group", PropagateAtLaunch: false };
  await aws
    .client(AutoScaling)
    .createOrUpdateTags({ Tags: Object.entries(tags).map(([Key, Value]) => ({ ...tagTarget, Key, Value })) });
}
