import type { Aws } from "../../../clients/aws/aws";
import { listLiveNodeGroups } from "../../../clients/aws/live-node-groups";
import { NODE_GROUP_TAGS } from "../../../eks/node-groups";
import type { AccountSnapshot } from "./finder";

export async function readClusterAndNodeGroups(aws: Aws): Promise<AccountSnapshot> {
  const cluster = await aws.findCluster();
  const groups = cluster ? (await listLiveNodeGroups(aws)).map(({ awsDescription }) => awsDescription) : [];
  return { aws, cluster, groups: groups.filter(({ tags }) => tags[NODE_GROUP_TAGS.owner]) };
}
