import { EC2, type IpPermission, type SecurityGroup } from "@aws-sdk/client-ec2";
import { ElasticLoadBalancing } from "@aws-sdk/client-elastic-load-balancing";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import type { Aws } from "../../clients/aws/aws";
import { AwsError, ignoreNotFound } from "../../clients/errors";
import { pollUntil } from "../../clients/wait";
import {
  listInstances,
  listLoadBalancers,
  listDetachedInterfaces,
  listSecurityGroups,
  listTargetGroups,
  type VpcResource,
} from "./vpc-resources";

/** A deleted load balancer's interfaces, and a terminated instance, take minutes to release their security groups. */
const DELETE_TIMEOUT_SECONDS = 10 * 60;

interface VpcContext {
  aws: Aws;
  vpcId: string;
  /** The ids and ARNs in the Terraform state. Terraform deletes those resources itself. */
  inState: ReadonlySet<string>;
}

/**
 * Deletes the resources that the cluster created in its VPC and left behind. It runs after the cluster is deleted, so
 * that no controller can recreate them.
 */
export async function deleteOrphanedResources(context: VpcContext, log: (line: string) => void): Promise<void> {
  const { aws, vpcId, inState } = context;
  const filterOrphans = <T extends VpcResource>(resources: T[]): T[] =>
    resources.filter((each) => each.isCreatedByCluster && !inState.has(each.id));
  const deleteAll = async (resources: VpcResource[]): Promise<void> => {
    for (const resource of resources) {
      if (await pollUntil(DELETE_TIMEOUT_SECONDS, () => tryDeleteResource(aws, resource)))
        log(`Deleted ${resource.kind} ${resource.name}`);
      else log(`The ${resource.kind} ${resource.name} is still in use, and stays.`);
    }
  };

  await deleteAll(filterOrphans(await listLoadBalancers(aws, vpcId)));
  await deleteAll(filterOrphans(await listTargetGroups(aws, vpcId)));
  // Only EKS may terminate Auto Mode's instances.
  await deleteAll(filterOrphans(await listInstances(aws, vpcId)).filter(({ instance }) => !instance.Operator?.Managed));
  await pollUntil(DELETE_TIMEOUT_SECONDS, async () => filterOrphans(await listInstances(aws, vpcId)).length === 0);
  await deleteAll(filterOrphans(await listDetachedInterfaces(aws, vpcId)));

  const groups = await listSecurityGroups(aws, vpcId);
  const orphanedGroups = filterOrphans(groups);
  for (const { group } of orphanedGroups) await revokeGroupReferences(aws, group);
  // A rule in a security group that the cluster did not create must be left alone, and waiting would not help.
  const otherGroups = groups.filter((each) => !orphanedGroups.includes(each));
  for (const resource of orphanedGroups) {
    const referencingGroup = otherGroups.find(({ group }) => referencedGroupIds(group).includes(resource.id));
    if (referencingGroup)
      log(`The security group ${resource.name} stays: a rule of ${referencingGroup.name} refers to it.`);
    else await deleteAll([resource]);
  }
}

/**
 * Lists the remaining resources that Terraform does not manage. They would keep it retrying the VPC's deletion for
 * twenty minutes.
 */
export async function findVpcDeletionBlockers({ aws, vpcId, inState }: VpcContext): Promise<VpcResource[]> {
  const groups = (await listSecurityGroups(aws, vpcId)).filter(({ group }) => group.GroupName !== "default");
  const instances = (await listInstances(aws, vpcId)).filter(
    ({ instance }) => instance.State?.Name !== "shutting-down",
  );
  return [...(await listLoadBalancers(aws, vpcId)), ...instances, ...groups].filter(
    ({ id, tags }) => !inState.has(id) && !inState.has(tags["aws:autoscaling:groupName"] ?? id),
  );
}

/** Tries to delete the resource. Returns false while another resource still uses it. */
async function tryDeleteResource(aws: Aws, { kind, id }: VpcResource): Promise<boolean> {
  const ec2 = aws.client(EC2);
  const elb = aws.client(ElasticLoadBalancingV2);
  const deleteCalls: Record<VpcResource["kind"], () => Promise<unknown>> = {
    "load balancer": () => elb.deleteLoadBalancer({ LoadBalancerArn: id }),
    "classic load balancer": () => aws.client(ElasticLoadBalancing).deleteLoadBalancer({ LoadBalancerName: id }),
    "target group": () => elb.deleteTargetGroup({ TargetGroupArn: id }),
    instance: () => ec2.terminateInstances({ InstanceIds: [id] }),
    interface: () => ec2.deleteNetworkInterface({ NetworkInterfaceId: id }),
    "security group": () => ec2.deleteSecurityGroup({ GroupId: id }),
  };
  try {
    await deleteCalls[kind]().catch(ignoreNotFound);
    return true;
  } catch (error) {
    if (error instanceof AwsError && /DependencyViolation|InUse/.test(error.code)) return false;
    throw error;
  }
}

function referencedGroupIds({ IpPermissions = [], IpPermissionsEgress = [] }: SecurityGroup): (string | undefined)[] {
  return [...IpPermissions, ...IpPermissionsEgress].flatMap(({ UserIdGroupPairs = [] }) =>
    UserIdGroupPairs.map(({ GroupId }) => GroupId),
  );
}

/**
 * Revokes the group's rules that refer to other security groups. The cluster's group admits those of the load
 * balancers, and a group that a rule refers to cannot be deleted.
 */
async function revokeGroupReferences(aws: Aws, group: SecurityGroup): Promise<void> {
  const { GroupId } = group;
  const crossGroupRules = (rules: IpPermission[] = []): IpPermission[] =>
    rules.flatMap(({ IpProtocol, FromPort, ToPort, UserIdGroupPairs = [] }) =>
      UserIdGroupPairs.filter((pair) => pair.GroupId !== GroupId).map((pair) => ({
        IpProtocol,
        FromPort,
        ToPort,
        UserIdGroupPairs: [{ GroupId: pair.GroupId }],
      })),
    );
  const ingress = crossGroupRules(group.IpPermissions);
  const egress = crossGroupRules(group.IpPermissionsEgress);
  const ec2 = aws.client(EC2);
  if (ingress.length) await ec2.revokeSecurityGroupIngress({ GroupId, IpPermissions: ingress }).catch(ignoreNotFound);
  if (egress.length) await ec2.revokeSecurityGroupEgress({ GroupId, IpPermissions: egress }).catch(ignoreNotFound);
}
