// Lists the resources in the cluster's VPC, and determines which of them the cluster created.
import {
  EC2,
  type Instance,
  paginateDescribeInstances,
  paginateDescribeNetworkInterfaces,
  paginateDescribeSecurityGroups,
  type SecurityGroup,
} from "@aws-sdk/client-ec2";
import * as classic from "@aws-sdk/client-elastic-load-balancing";
import * as elb from "@aws-sdk/client-elastic-load-balancing-v2";
import { allPages, type Aws, vpcFilter, type Tags, tagsOf } from "../../clients/aws/aws";
import { ignoreNotFound } from "../../clients/errors";

/** A resource in the cluster's VPC. */
export interface VpcResource {
  kind: "load balancer" | "classic load balancer" | "target group" | "instance" | "interface" | "security group";
  /** The id, ARN or name by which Terraform and the delete call identify it. */
  id: string;
  name: string;
  tags: Tags;
  /** Whether EKS or a controller in the cluster created it. */
  isCreatedByCluster: boolean;
}

/** The tags whose value is the name of the cluster: Auto Mode's, EKS's, and those of the usual controllers. */
export const CLUSTER_NAME_TAGS = [
  "eks:eks-cluster-name",
  "aws:eks:cluster-name",
  "elbv2.k8s.aws/cluster",
  "cluster.k8s.amazonaws.com/name",
  "ebs.csi.aws.com/cluster-name",
  "KubernetesCluster",
];

/** Without this parameter, EC2 hides the instances, volumes and network interfaces of Auto Mode. */
export const INCLUDE_MANAGED_RESOURCES = { IncludeManagedResources: true };

export function hasClusterTag(tags: Tags, cluster: string): boolean {
  return tags[`kubernetes.io/cluster/${cluster}`] === "owned" || CLUSTER_NAME_TAGS.some((key) => tags[key] === cluster);
}

/**
 * Whether the tags show that a controller created the resource for a Service, Ingress or Gateway. The cluster's tag
 * alone proves nothing: Auto Mode asks users to put it on target groups of their own.
 */
function isCreatedForKubeObject(tags: Tags, cluster: string): boolean {
  const objectTagPattern = /^(service|ingress|gateway)\..*\/stack$|^kubernetes\.io\/service-name$/;
  return hasClusterTag(tags, cluster) && Object.keys(tags).some((key) => objectTagPattern.test(key));
}

async function describeElbTags(
  aws: Aws,
  kind: VpcResource["kind"],
  elbResources: { id?: string; name?: string }[],
): Promise<VpcResource[]> {
  const resources: VpcResource[] = [];
  // One at a time: a call for several fails as a whole if one has just been deleted.
  for (const { id = "", name = "" } of elbResources) {
    const tagsRequest =
      kind === "classic load balancer"
        ? aws.client(classic.ElasticLoadBalancing).describeTags({ LoadBalancerNames: [id] })
        : aws.client(elb.ElasticLoadBalancingV2).describeTags({ ResourceArns: [id] });
    const response = await tagsRequest.catch(ignoreNotFound);
    const tags = tagsOf(response?.TagDescriptions?.[0]?.Tags);
    if (response)
      resources.push({ kind, id, name, tags, isCreatedByCluster: isCreatedForKubeObject(tags, aws.target.name) });
  }
  return resources;
}

export async function listLoadBalancers(aws: Aws, vpcId: string): Promise<VpcResource[]> {
  const v2LoadBalancers = await allPages(
    elb.paginateDescribeLoadBalancers({ client: aws.client(elb.ElasticLoadBalancingV2) }, {}),
    (page) => page.LoadBalancers?.filter(({ VpcId }) => VpcId === vpcId),
  );
  const classicLoadBalancers = await allPages(
    classic.paginateDescribeLoadBalancers({ client: aws.client(classic.ElasticLoadBalancing) }, {}),
    (page) => page.LoadBalancerDescriptions?.filter(({ VPCId }) => VPCId === vpcId),
  );
  const byArn = v2LoadBalancers.map((each) => ({ id: each.LoadBalancerArn, name: each.LoadBalancerName }));
  const byName = classicLoadBalancers.map(({ LoadBalancerName: name }) => ({ id: name, name }));
  return [
    ...(await describeElbTags(aws, "load balancer", byArn)),
    ...(await describeElbTags(aws, "classic load balancer", byName)),
  ];
}

export async function listTargetGroups(aws: Aws, vpcId: string): Promise<VpcResource[]> {
  const groups = await allPages(
    elb.paginateDescribeTargetGroups({ client: aws.client(elb.ElasticLoadBalancingV2) }, {}),
    (page) => page.TargetGroups?.filter(({ VpcId }) => VpcId === vpcId),
  );
  const idsAndNames = groups.map((each) => ({ id: each.TargetGroupArn, name: each.TargetGroupName }));
  return describeElbTags(aws, "target group", idsAndNames);
}

export async function listInstances(aws: Aws, vpcId: string): Promise<(VpcResource & { instance: Instance })[]> {
  const pages = paginateDescribeInstances(
    { client: aws.client(EC2) },
    { ...vpcFilter(vpcId), ...INCLUDE_MANAGED_RESOURCES },
  );
  const instances = await allPages(pages, (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances));
  return instances
    .filter(({ State }) => State?.Name !== "terminated")
    .map((instance) => {
      const { InstanceId: id = "" } = instance;
      const tags = tagsOf(instance.Tags);
      const isFromPool = "karpenter.sh/nodepool" in tags || "eks:kubernetes-node-pool-name" in tags;
      const isCreatedByCluster = isFromPool && hasClusterTag(tags, aws.target.name);
      return { kind: "instance", id, name: id, tags, isCreatedByCluster, instance };
    });
}

/** Lists the detached network interfaces. An attached one is deleted with the resource that it is attached to. */
export async function listDetachedInterfaces(aws: Aws, vpcId: string): Promise<VpcResource[]> {
  const { name } = aws.target;
  const pages = paginateDescribeNetworkInterfaces(
    { client: aws.client(EC2) },
    { ...vpcFilter(vpcId), ...INCLUDE_MANAGED_RESOURCES },
  );
  return (await allPages(pages, (page) => page.NetworkInterfaces))
    .filter(({ Status, RequesterManaged }) => Status === "available" && !RequesterManaged)
    .map(({ NetworkInterfaceId: id = "", TagSet, Description }) => {
      const tags = tagsOf(TagSet);
      const isCreatedByCluster = hasClusterTag(tags, name) || Description === `Amazon EKS ${name}`;
      return { kind: "interface", id, name: id, tags, isCreatedByCluster };
    });
}

export async function listSecurityGroups(aws: Aws, vpcId: string): Promise<(VpcResource & { group: SecurityGroup })[]> {
  const pages = paginateDescribeSecurityGroups({ client: aws.client(EC2) }, vpcFilter(vpcId));
  return (await allPages(pages, (page) => page.SecurityGroups)).map((group) => {
    const { GroupId: id = "", GroupName = "" } = group;
    const tags = tagsOf(group.Tags);
    const isCreatedByCluster = /^(k8s-|eks-cluster-sg-)/.test(GroupName) && hasClusterTag(tags, aws.target.name);
    return { kind: "security group", id, name: `${id} (${GroupName})`, tags, isCreatedByCluster, group };
  });
}
