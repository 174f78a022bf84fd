import { EC2, paginateDescribeVpcEndpoints, type VpcEndpoint } from "@aws-sdk/client-ec2";
import type { Cluster } from "@aws-sdk/client-eks";
import { allPages, type Aws, vpcFilter } from "../../clients/aws/aws";
import { type NodeNetwork, readNodeNetwork } from "../../clients/aws/network";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import * as kinds from "../../clients/kubernetes/objects";
import { RoleChecker } from "./roles";

/** The cluster, its VPC and its Kubernetes objects at one moment. Every check of `doctor` starts from it. */
export interface DoctorSnapshot extends NodeNetwork {
  aws: Aws;
  /** Only the read methods, so that a check cannot change the cluster. */
  kube: Pick<Kubernetes, "get" | "list" | "listKinds">;
  now: number;
  endpoints: VpcEndpoint[];
  roles: RoleChecker;
  pending: kinds.Pod[];
  nodes: kinds.Node[];
  /** Only the NodePools of Auto Mode. */
  pools: kinds.NodePool[];
  /** Whether a self-managed Karpenter has pools too. */
  hasOtherPools: boolean;
  classes: kinds.NodeClass[];
  claims: kinds.NodeClaim[];
}

export async function takeSnapshot(aws: Aws, cluster: Cluster): Promise<DoctorSnapshot> {
  const kube = new Kubernetes(aws, cluster);
  // This call runs before the others, so that a caller without access always gets the same error.
  const pending = await kube.list<kinds.Pod>(kinds.PODS, { fieldSelector: "status.phase=Pending" });
  const vpcId = cluster.resourcesVpcConfig?.vpcId ?? "";
  const [nodes, allPools, classes, claims, network, endpoints] = await Promise.all([
    kube.list<kinds.Node>(kinds.NODES),
    kube.list<kinds.NodePool>(kinds.NODE_POOLS),
    kube.list<kinds.NodeClass>(kinds.NODE_CLASSES),
    kube.list<kinds.NodeClaim>(kinds.NODE_CLAIMS),
    readNodeNetwork(aws, cluster),
    allPages(paginateDescribeVpcEndpoints({ client: aws.client(EC2) }, vpcFilter(vpcId)), (page) => page.VpcEndpoints),
  ]);
  const pools = allPools.filter(kinds.isAutoModePool);
  const isNotTerminating = (object: kinds.ApiObject): boolean => !kinds.isTerminating(object);
  return {
    ...network,
    aws,
    kube,
    now: Date.now(),
    endpoints,
    roles: new RoleChecker(aws, cluster, kube),
    nodes,
    classes,
    pending: pending.filter(isNotTerminating),
    pools: pools.filter(isNotTerminating),
    hasOtherPools: pools.length < allPools.length,
    claims: claims.filter(isNotTerminating),
  };
}
