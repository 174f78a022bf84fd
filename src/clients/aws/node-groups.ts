import { AutoScaling, type AutoScalingGroup, paginateDescribeAutoScalingGroups } from "@aws-sdk/client-auto-scaling";
import { type Nodegroup, paginateListNodegroups } from "@aws-sdk/client-eks";
import { ignoreNotFound } from "../errors";
import { allPages, type Aws, type Tags, tagsOf } from "./aws";

/** A managed or self-managed node group as AWS describes it, whether or not ekstack created it. */
export interface DescribedNodeGroup {
  /** Its name in EKS, or that of its Auto Scaling group. */
  name: string;
  tags: Tags;
  managed?: Nodegroup;
  /** The Auto Scaling group. A managed node group has none while EKS creates or deletes it. */
  autoScalingGroup?: AutoScalingGroup;
}

export function listManagedNodeGroupNames({ eks, target }: Aws): Promise<string[]> {
  return allPages(paginateListNodegroups({ client: eks }, { clusterName: target.name }), (page) => page.nodegroups);
}

/** The managed groups, and then every other Auto Scaling group that has the cluster's tag. */
export async function describeNodeGroups(aws: Aws): Promise<DescribedNodeGroup[]> {
  const Filters = [{ Name: "tag-key", Values: [`kubernetes.io/cluster/${aws.target.name}`] }];
  const pages = paginateDescribeAutoScalingGroups({ client: aws.client(AutoScaling) }, { Filters });
  const [nodegroups, autoScalingGroups] = await Promise.all([
    describeManagedNodeGroups(aws),
    allPages(pages, (page) => page.AutoScalingGroups),
  ]);

  const managed = nodegroups.map((group) => {
    const autoScalingGroupNames = group.resources?.autoScalingGroups?.map(({ name }) => name) ?? [];
    const autoScalingGroup = autoScalingGroups.find(({ AutoScalingGroupName }) =>
      autoScalingGroupNames.includes(AutoScalingGroupName),
    );
    return { name: group.nodegroupName ?? "", tags: group.tags ?? {}, managed: group, autoScalingGroup };
  });
  const selfManaged = autoScalingGroups
    .map((autoScalingGroup) => ({
      name: autoScalingGroup.AutoScalingGroupName ?? "",
      tags: tagsOf(autoScalingGroup.Tags),
      autoScalingGroup,
    }))
    .filter(({ tags }) => !tags["eks:nodegroup-name"]);
  return [...managed, ...selfManaged];
}

async function describeManagedNodeGroups(aws: Aws): Promise<Nodegroup[]> {
  const groups: Nodegroup[] = [];
  // One at a time, which keeps a large cluster under EKS's rate limits.
  for (const nodegroupName of await listManagedNodeGroupNames(aws)) {
    const response = await aws.eks
      .describeNodegroup({ clusterName: aws.target.name, nodegroupName })
      .catch(ignoreNotFound);
    if (response?.nodegroup) groups.push(response.nodegroup);
  }
  return groups;
}
