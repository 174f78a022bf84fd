import { GROUP_LABELS, GROUP_TAGS } from "../../eks/node-groups";
import { instanceOf, type Node } from "../kubernetes/objects";
import type { Aws } from "./aws";
import { type DescribedGroup, describeGroups } from "./groups";

/** A running node group, with what a drain needs to know: who owns it, and which nodes are in it. */
export interface LiveGroup {
  /** Its name in EKS, or that of its Auto Scaling group. */
  name: string;
  isManaged: boolean;
  /** If ekstack created the group, `key` is its name in the config and `owner` identifies its Terraform state. */
  key?: string;
  owner?: string;
  desired: number;
  described: DescribedGroup;
  holds(node: Node): boolean;
}

/** Lists the cluster's managed and self-managed node groups, oldest first. */
export async function liveGroups(aws: Aws): Promise<LiveGroup[]> {
  const madeAt = ({ managed, scaling }: DescribedGroup): number => Number(managed?.createdAt ?? scaling?.CreatedTime);
  return (await describeGroups(aws))
    .filter(({ managed, tags }) => managed || tags[`kubernetes.io/cluster/${aws.target.name}`] === "owned")
    .sort((a, b) => madeAt(a) - madeAt(b))
    .map(liveGroup);
}

function liveGroup(described: DescribedGroup): LiveGroup {
  const { name, tags, managed, scaling } = described;
  const instances = new Set(scaling?.Instances?.map(({ InstanceId }) => InstanceId));
  return {
    name,
    described,
    isManaged: managed !== undefined,
    key: tags[GROUP_TAGS.key],
    owner: tags[GROUP_TAGS.owner],
    desired: managed?.scalingConfig?.desiredSize ?? scaling?.DesiredCapacity ?? 0,
    holds: (node) => (managed ? node.metadata.labels?.[GROUP_LABELS.name] === name : instances.has(instanceOf(node))),
  };
}

export function nodesOf(groups: readonly LiveGroup[], nodes: readonly Node[]): Node[] {
  return nodes.filter((node) => groups.some((group) => group.holds(node)));
}
