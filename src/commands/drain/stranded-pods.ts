// Checks whether the pods that a drain would evict can be scheduled elsewhere, by running `fit` on the live cluster.
import { groupBy } from "es-toolkit/array/groupBy";
import type { Aws } from "../../clients/aws/aws";
import { listLiveNodeGroups } from "../../clients/aws/live-node-groups";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import * as kinds from "../../clients/kubernetes/objects";
import { formatCount } from "../../diagnostics/wording";
import { findInstanceType } from "../../eks/instance-types";
import { NODE_LABEL } from "../../eks/kubernetes/labels";
import type { Taint } from "../../eks/kubernetes/requirements";
import { estimateNodeResources, type ResourceAmounts } from "../../eks/node-resources";
import type { NodeGroupCapacity, Zones } from "../../fit/capacity";
import { type Capacity, createFitChecker, type VerdictReason, type Workload, workloadOf } from "../../fit/fit";
import { parseOrExplain, podSpec } from "../../fit/pod-spec";
import { parseQuantities, combineResources, podRequests } from "../../fit/requests";
import { type EvictionBlocker, isBarePod, needsEviction } from "./evictions";

type Pod = kinds.Pod;
type Node = kinds.Node;

/** The cluster without the nodes that are being drained. */
export interface RemainingCapacity {
  region: string;
  nodes: readonly Node[];
  pods: readonly Pod[];
  /** NodePools, NodeClasses, volumes and the other objects that `fit` takes. */
  objects: readonly kinds.LiveObject[];
  /** Nodes that will be launched, each as a node group of size one. */
  planned?: readonly NodeGroupCapacity[];
  /** Whether Cluster Autoscaler runs, and so may add nodes like the existing ones. */
  hasAutoscaler: boolean;
  /** Whether unknown nodes may be added, by a self-managed Karpenter or by scaling up an empty node group. */
  mayGrow: boolean;
}

export async function readRemainingCapacity(
  { aws, kube }: { aws: Aws; kube: Kubernetes },
  nodes: readonly Node[],
  pods: readonly Pod[],
): Promise<RemainingCapacity> {
  const collections = { ...kinds.FIT_OBJECT_PATHS, NodeClass: kinds.NODE_CLASSES, NodePool: kinds.NODE_POOLS };
  const objects = await kube.listKinds(collections);
  const pools = objects.filter(({ kind }) => kind === "NodePool") as (kinds.LiveObject & kinds.NodePool)[];
  const unusablePools = pools.filter(
    (pool) => !kinds.isAutoModePool(pool) || !kinds.isReady(pool) || kinds.isTerminating(pool),
  );
  const hasAutoscaler = pods.some(({ spec }) =>
    spec.containers.some(({ image }) => image?.includes("cluster-autoscaler")),
  );
  const hasEmptyGroup = hasAutoscaler && (await listLiveNodeGroups(aws)).some(({ desired }) => desired === 0);
  return {
    region: aws.target.region,
    nodes: nodes.filter(
      (node) =>
        kinds.isReady(node) && !kinds.isFargateNode(node) && !node.spec?.unschedulable && !kinds.isTerminating(node),
    ),
    pods: pods.filter((pod) => !kinds.isPodFinished(pod) && !kinds.isTerminating(pod)),
    objects: objects.filter((each) => !unusablePools.some((pool) => pool === each)),
    hasAutoscaler,
    mayGrow: !pools.every(kinds.isAutoModePool) || hasEmptyGroup,
  };
}

export type StrandedPod = EvictionBlocker & { pod: Pod; reasons: VerdictReason[] };

/** Returns every possible zone of the region, since a node that is not yet launched may be in any of them. */
export function possibleZonesIn(region: string): Zones {
  return { names: [..."abcdefg"].map((letter) => region + letter), least: 1 };
}

/** Returns the pods that would stay Pending, and why. Pods are placed one by one, so that they compete for capacity. */
export function findStrandedPods(podsToMove: readonly Pod[], remainingCapacity: RemainingCapacity): StrandedPod[] {
  if (remainingCapacity.mayGrow) return [];
  const { region, nodes, objects } = remainingCapacity;
  const podsByNode = groupBy(remainingCapacity.pods, ({ spec }) => spec.nodeName ?? "");
  const hosts = [
    ...nodes.map((node) => ({ group: nodeAsGroup(node), pods: [...(podsByNode[kinds.namespacedName(node)] ?? [])] })),
    ...(remainingCapacity.planned ?? []).map((group) => ({ group, pods: [] as Pod[] })),
  ];
  const zones = possibleZonesIn(region);
  const checkFitOnPools = createFitChecker({ region, zones, objects, isLive: true });
  const hasPools = objects.some(({ kind }) => kind === "NodePool");
  const storageObjects = objects.filter(({ kind }) => !["NodePool", "NodeClass", "DaemonSet"].includes(kind));

  // The largest pods are placed first, which packs best. A pod without a controller gets no replacement to place.
  const queue = podsToMove.filter((pod) => needsEviction(pod) && !isBarePod(pod) && !kinds.isTerminating(pod));
  const requestSizeOf = (pod: Pod): number => (requestsOf(pod).cpu ?? 0) + (requestsOf(pod).memory ?? 0) / 2 ** 32;
  return queue
    .sort((a, b) => requestSizeOf(b) - requestSizeOf(a))
    .flatMap((pod): StrandedPod[] => {
      const replacement = replacementWorkloadOf(pod);
      const poolVerdict = hasPools ? checkFitOnPools(replacement) : undefined;
      if (poolVerdict && poolVerdict.verdict !== "pending") return [];
      const reasons: VerdictReason[] = [];
      const podStorageObjects = storageObjectsFor(pod, storageObjects);
      for (const host of hosts) {
        const podsOnHost = remainingCapacity.hasAutoscaler
          ? host.pods.filter((other) => !needsEviction(other))
          : host.pods;
        const siblingPods = podsOnHost.filter((other) => ownerUidOf(other) === ownerUidOf(pod));
        const otherPods = podsOnHost.filter((other) => !siblingPods.includes(other));
        const capacity: Capacity = {
          region,
          zones,
          objects: podStorageObjects,
          groups: [
            { ...host.group, overhead: combineResources([host.group.overhead ?? {}, ...otherPods.map(requestsOf)]) },
          ],
          isLive: true,
        };
        const { verdict, reasons: hostReasons } = createFitChecker(capacity)({
          ...replacement,
          replicas: siblingPods.length + 1,
        });
        if (verdict !== "pending") return (host.pods.push(pod), []);
        reasons.push(hostReasons.find(({ fix }) => fix) ?? { why: hostReasons[0]?.why ?? "" });
      }
      reasons.push(...(poolVerdict?.reasons ?? []));
      return [{ ...strandedPodBlocker(pod, reasons), pod, reasons }];
    });
}

const ownerUidOf = (pod: Pod): string | undefined => pod.metadata.ownerReferences?.[0]?.uid;

function requestsOf(pod: Pod): ResourceAmounts {
  const spec = parseOrExplain(podSpec, pod.spec);
  return typeof spec === "string" ? { pods: 1 } : podRequests(spec);
}

/**
 * Returns the workload of the pod that would replace this one. Constraints across zones are dropped, because they
 * cannot be evaluated one node at a time. The drain still covers them, since it waits for each replacement pod.
 */
export function replacementWorkloadOf(pod: Pod): Workload {
  const { nodeName, topologySpreadConstraints, runtimeClassName, ...spec } = pod.spec;
  const terms = spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const requiredDuringSchedulingIgnoredDuringExecution = terms.filter(
    ({ topologyKey }) => topologyKey === NODE_LABEL.hostname,
  );
  const affinity = {
    nodeAffinity: spec.affinity?.nodeAffinity,
    podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution },
  };
  return workloadOf({ ...pod, apiVersion: "v1", kind: "Pod", spec: { ...spec, affinity } }) as Workload;
}

/** Filters out the claims and volumes of other pods, of which a cluster may have thousands. */
function storageObjectsFor({ metadata, spec }: Pod, storageObjects: readonly kinds.LiveObject[]): kinds.LiveObject[] {
  const names = spec.volumes?.map((volume) => volume.persistentVolumeClaim?.claimName) ?? [];
  const isClaimOfPod = (name: unknown, namespace: unknown): boolean =>
    namespace === metadata.namespace && names.includes(String(name));
  return storageObjects.filter((object) => {
    if (object.kind === "PersistentVolumeClaim") return isClaimOfPod(object.metadata.name, object.metadata.namespace);
    const claim = (object as { spec?: { claimRef?: { name?: string; namespace?: string } } }).spec?.claimRef;
    return object.kind !== "PersistentVolume" || isClaimOfPod(claim?.name, claim?.namespace);
  });
}

/** Describes a node as a group of size one, using the resources that its kubelet reports instead of estimates. */
export function nodeAsGroup(node: Node): NodeGroupCapacity {
  const { labels = {} } = node.metadata;
  const typeName = labels[NODE_LABEL.instanceType] ?? "unknown";
  const allocatable = parseQuantities(node.status?.allocatable);
  const type = findInstanceType(typeName);
  const estimate = type ? estimateNodeResources(type, { pods: allocatable.pods, maxPods: Infinity }).allocatable : {};
  const overheadEntries = Object.entries(estimate).map(
    ([name, amount]) => [name, amount - (allocatable[name] ?? 0)] as const,
  );
  return {
    name: kinds.namespacedName(node),
    instanceTypes: [typeName],
    labels,
    taints: (node.spec?.taints ?? []) as Taint[],
    size: { now: 1, max: 1 },
    maxPods: allocatable.pods,
    overhead: Object.fromEntries(overheadEntries),
    devices: Object.keys(allocatable),
  };
}

function strandedPodBlocker(pod: Pod, reasons: readonly VerdictReason[]): EvictionBlocker {
  const lines = Object.values(
    groupBy(reasons, ({ nodeSource, why }) => `${nodeSource?.kind === "NodePool" ? nodeSource.name : ""} ${why}`),
  ).map((identicalReasons) => {
    const { nodeSource, why } = identicalReasons[0] as VerdictReason;
    if (!nodeSource) return why;
    return `${nodeSource.kind === "NodePool" ? `NodePool "${nodeSource.name}"` : formatCount(identicalReasons.length, "node")}: ${why}`;
  });
  return {
    reason: `Pod ${kinds.namespacedName(pod)} would have nowhere to run. ${lines.slice(0, 3).join("; ") || "The cluster has no other node, and no pool"}.`,
    fix: "keep or add a node group or a NodePool that suits these pods, or delete their workloads.",
  };
}
