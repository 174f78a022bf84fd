// Reads the cluster's VPC, and the security groups and subnets of its nodes.
import * as ec2 from "@aws-sdk/client-ec2";
import type { Cluster } from "@aws-sdk/client-eks";
import { groupBy } from "es-toolkit/array/groupBy";
import type { NetworkPeer } from "../../eks/connections";
import { NODE_LABEL } from "../../eks/kubernetes/labels";
import { NODE_GROUP_LABELS } from "../../eks/node-groups";
import {
  builtInPoolsPeer,
  type ClusterNetwork,
  clusterSecurityGroupIdOf,
  nodeClassPeer,
  peerIn,
} from "../../eks/reachability";
import type { Vpc } from "../../eks/vpc";
import * as kinds from "../kubernetes/objects";
import { allPages, type Aws, vpcFilter } from "./aws";

export async function readVpc(aws: Aws, cluster: Cluster): Promise<Vpc> {
  const id = cluster.resourcesVpcConfig?.vpcId ?? "";
  const paging = { client: aws.client(ec2.EC2) };
  const [subnets, groups, tables] = await Promise.all([
    allPages(ec2.paginateDescribeSubnets(paging, vpcFilter(id)), (page) => page.Subnets),
    allPages(ec2.paginateDescribeSecurityGroups(paging, vpcFilter(id)), (page) => page.SecurityGroups),
    allPages(ec2.paginateDescribeRouteTables(paging, vpcFilter(id)), (page) => page.RouteTables),
  ]);
  return { id, subnets, groups, tables };
}

export interface NodeNetwork extends ClusterNetwork {
  /** The instances in the VPC. EC2 does not list those of Auto Mode. */
  instances: ec2.Instance[];
}

export async function readNodeNetwork(aws: Aws, cluster: Cluster): Promise<NodeNetwork> {
  const filter = vpcFilter(cluster.resourcesVpcConfig?.vpcId ?? "");
  const pages = ec2.paginateDescribeInstances({ client: aws.client(ec2.EC2) }, filter);
  const [vpc, instances] = await Promise.all([
    readVpc(aws, cluster),
    allPages(pages, (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances)),
  ]);
  return { vpc, cluster, instances };
}

/** Nodes that have the same source and the same security groups. */
export interface NodesPeer extends NetworkPeer {
  nodes: kinds.Node[];
}

export function nodeGroupPeerName(key: string): string {
  return `node group ${key}`;
}

/** Returns the peer of the NodeClass with this name. EKS creates `default` only when a built-in pool is turned on. */
export function nodeClassPeerNamed(network: ClusterNetwork, classes: readonly object[], name: string): NetworkPeer {
  const nodeClass = (classes as kinds.NodeClass[]).findLast(({ metadata }) => metadata.name === name);
  if (!nodeClass && name === "default") return builtInPoolsPeer(network);
  return nodeClassPeer(network.vpc, name, nodeClass?.spec ?? {});
}

/** Groups the nodes by where they are in the network. Hybrid nodes are outside the VPC, and are left out. */
export function peersOfNodes(
  network: NodeNetwork,
  nodes: readonly kinds.Node[],
  classes: readonly object[],
): NodesPeer[] {
  const instancesById = new Map(network.instances.map((instance) => [instance.InstanceId, instance]));
  const peerOf = (node: kinds.Node): NetworkPeer | undefined => {
    const { labels = {} } = node.metadata;
    if (kinds.isAutoModeNode(node)) return nodeClassPeerNamed(network, classes, labels[NODE_LABEL.nodeClass] ?? "");
    if (kinds.isFargateNode(node)) return peerIn(network.vpc, "Fargate", [clusterSecurityGroupIdOf(network)], []);
    const instance = instancesById.get(kinds.instanceIdOf(node));
    if (!instance) return undefined;
    const key = labels[NODE_GROUP_LABELS.key] ?? labels[NODE_GROUP_LABELS.name];
    const groupIds = (instance.SecurityGroups ?? []).map(({ GroupId = "" }) => GroupId).sort();
    const name = key ? nodeGroupPeerName(key) : `the nodes with ${groupIds.join(", ")}`;
    return peerIn(network.vpc, name, groupIds, [instance.SubnetId ?? ""]);
  };
  const located = nodes.flatMap((node) => {
    const peer = peerOf(node);
    return peer ? [{ ...peer, node }] : [];
  });
  return Object.values(groupBy(located, ({ name, groupIds }) => `${name} ${groupIds.join()}`)).map((members) => ({
    name: members[0]?.name ?? "",
    groupIds: members[0]?.groupIds ?? [],
    subnets: [...new Set(members.flatMap(({ subnets }) => subnets))],
    nodes: members.map(({ node }) => node),
  }));
}

/** Returns the peer of the nodes that a NodePool launches. */
export function peerOfPool(network: ClusterNetwork, pool: object, classes: readonly object[]): NetworkPeer {
  return nodeClassPeerNamed(network, classes, (pool as kinds.NodePool).spec.template.spec.nodeClassRef.name);
}
