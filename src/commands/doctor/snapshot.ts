import { EC2, paginateDescribeVpcEndpoints, type VpcEndpoint } from "@aws-sdk/client-ec2";
import type { Cluster } from "@aws-sdk/client-eks";
import type { CoreV1Event } from "@kubernetes/client-node";
import { groupBy } from "es-toolkit/array/groupBy";
import { sortBy } from "es-toolkit/array/sortBy";
import { allPages, type Aws, vpcFilter } from "../../clients/aws/aws";
import { type NodeNetwork, readNodeNetwork } from "../../clients/aws/network";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import * as kinds from "../../clients/kubernetes/objects";
import { RoleChecker } from "./roles";

type WarningEvent = kinds.Serialized<CoreV1Event>;

/** The cluster, its VPC and its Kubernetes objects at one moment. Every check of `doctor` starts from it. */
export interface DoctorSnapshot extends NodeNetwork {
  aws: Aws;
  /** Only the read methods, so that a check cannot change the cluster. */
  kube: Pick<Kubernetes, "get" | "list" | "listKinds">;
  now: number;
  endpoints: VpcEndpoint[];
  roles: RoleChecker;
  /** The pods that have neither finished nor begun to terminate, and those of them that are Pending. */
  pods: kinds.Pod[];
  pending: kinds.Pod[];
  /** Returns the object's newest Warning event, with this reason if one is given. */
  lastWarningOf(object: kinds.ApiObject, reason?: string): WarningEvent | undefined;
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
  const pods = await kube.list<kinds.Pod>(kinds.PODS, {
    fieldSelector: "status.phase!=Succeeded,status.phase!=Failed",
  });
  const vpcId = cluster.resourcesVpcConfig?.vpcId ?? "";
  const [nodes, allPools, classes, claims, warnings, network, endpoints] = await Promise.all([
    kube.list<kinds.Node>(kinds.NODES),
    kube.list<kinds.NodePool>(kinds.NODE_POOLS),
    kube.list<kinds.NodeClass>(kinds.NODE_CLASSES),
    kube.list<kinds.NodeClaim>(kinds.NODE_CLAIMS),
    kube.list<WarningEvent>("/api/v1/events", { fieldSelector: "type=Warning" }),
    readNodeNetwork(aws, cluster),
    allPages(paginateDescribeVpcEndpoints({ client: aws.client(EC2) }, vpcFilter(vpcId)), (page) => page.VpcEndpoints),
  ]);
  const pools = allPools.filter(kinds.isAutoModePool);
  const isNotTerminating = (object: kinds.ApiObject): boolean => !kinds.isTerminating(object);
  const warningsByUid = groupBy(
    sortBy(warnings, [(event) => event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? ""]),
    ({ involvedObject }) => involvedObject.uid ?? "",
  );
  return {
    ...network,
    aws,
    kube,
    now: Date.now(),
    endpoints,
    roles: new RoleChecker(aws, cluster, kube),
    nodes,
    classes,
    pods: pods.filter(isNotTerminating),
    pending: pods.filter((pod) => isNotTerminating(pod) && pod.status?.phase === "Pending"),
    lastWarningOf: ({ metadata: { uid = "" } }, reason) =>
      warningsByUid[uid]?.findLast((event) => event.reason === (reason ?? event.reason)),
    pools: pools.filter(isNotTerminating),
    hasOtherPools: pools.length < allPools.length,
    claims: claims.filter(isNotTerminating),
  };
}
