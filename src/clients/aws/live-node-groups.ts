import { NODE_GROUP_LABELS, NODE_GROUP_TAGS } from "../../eks/node-groups";
import { instanceIdOf, type Node } from "../kubernetes/objects";
import type { Aws } from "./aws";
import { type DescribedNodeGroup, describeNodeGroups } from "./node-groups";

/** A running node group, with what a drain needs to know: who owns it, and which nodes are in it. */
export interface LiveNodeGroup {
  /** Its name in EKS, or that of its Auto Scaling group. */
  name: string;
  isManaged: boolean;
  /** If ekstack created the group, `key` is its name in the config and `owner` identifies its Terraform state. */
  key?: string;
  owner?: string;
  desired: number;
  awsDescription: DescribedNodeGroup;
  hasNode(node: Node): boolean;
}

/** Lists the cluster's managed and self-managed node groups, oldest first. */
export async function listLiveNodeGroups(aws: Aws): Promise<LiveNodeGroup[]> {
  const creationTimeOf = ({ managed, autoScalingGroup }: DescribedNodeGroup): number =>
    Number(managed?.createdAt ?? autoScalingGroup?.CreatedTime);
  return (await describeNodeGroups(aws))
    .filter(({ managed, tags }) => managed || tags[`kubernetes.io/cluster/${aws.target.name}`] === "owned")
    .sort((a, b) => creationTimeOf(a) - creationTimeOf(b))
    .map(toLiveNodeGroup);
}

function toLiveNodeGroup(awsDescription: DescribedNodeGroup): LiveNodeGroup {
  const { name, tags, managed, autoScalingGroup } = awsDescription;
  const instanceIds = new Set(autoScalingGroup?.Instances?.map(({ InstanceId }) => InstanceId));
  return {
    name,
    awsDescription,
    isManaged: managed !== undefined,
    key: tags[NODE_GROUP_TAGS.key],
    owner: tags[NODE_GROUP_TAGS.owner],
    desired: managed?.scalingConfig?.desiredSize ?? autoScalingGroup?.DesiredCapacity ?? 0,
    hasNode: (node) =>
      managed ? node.metadata.labels?.[NODE_GROUP_LABELS.name] === name : instanceIds.has(instanceIdOf(node)),
  };
}

export function nodesInGroups(groups: readonly LiveNodeGroup[], nodes: readonly Node[]): Node[] {
  return nodes.filter((node) => groups.some((group) => group.hasNode(node)));
}
