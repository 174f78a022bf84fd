// Tags drained instances, so that a stack that cannot run the drain itself can check that a node group was drained.
import { EC2 } from "@aws-sdk/client-ec2";
import type { Aws } from "../../clients/aws/aws";
import { type LiveNodeGroup, listLiveNodeGroups } from "../../clients/aws/live-node-groups";
import { DRAINED_TAG } from "../../eks/node-groups";
import { type DrainContext, drainGroups } from "./drain";

const instanceIdsOf = (groups: readonly LiveNodeGroup[]): string[] =>
  groups
    .flatMap(({ awsDescription }) => awsDescription.autoScalingGroup?.Instances ?? [])
    .flatMap(({ InstanceId }) => InstanceId ?? []);

/** Drains these groups, and tags their instances with today's date. An instance that is launched later has no tag. */
export async function drainAndTag(drain: DrainContext, names: readonly string[]): Promise<void> {
  const Resources = instanceIdsOf((await listLiveNodeGroups(drain.aws)).filter(({ name }) => names.includes(name)));
  await drainGroups(drain, names);
  const Tags = [{ Key: DRAINED_TAG, Value: new Date().toISOString().slice(0, 10) }];
  if (Resources.length) await drain.aws.client(EC2).createTags({ Resources, Tags });
}

export async function untagDrained(aws: Aws, groups: readonly LiveNodeGroup[]): Promise<void> {
  const Resources = instanceIdsOf(groups);
  if (Resources.length) await aws.client(EC2).deleteTags({ Resources, Tags: [{ Key: DRAINED_TAG }] });
}
