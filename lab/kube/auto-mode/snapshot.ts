import {
  hasFinished,
  isReady,
  isWorkload,
  type Node,
  NODES_PATH,
  NOT_READY_TAINT_KEY,
  type Pod,
} from "../control/objects";
import type { PoolWithNodeClass } from "../launch/offerings";
import type { LaunchPlanInput, ExistingNode } from "../launch/plan";
import { parseQuantities } from "../launch/resources";
import { type AutoModeContext, isAutoModeOn } from "./context";
import { canLaunch, nodeClassOf } from "./node-pools";
import {
  belongsToPool,
  DISRUPTED_TAINT,
  isAutoModePool,
  NODE_CLAIMS_PATH,
  NODE_FINALIZER,
  type NodeClaim,
  nodeNameOf,
  type NodePool,
} from "./objects";

/** One Auto Mode node, with its NodeClaim, NodePool and pods. */
export interface AutoModeNode {
  name: string;
  claim: NodeClaim;
  node?: Node;
  pool?: NodePool;
  /** The pods that would need another node if this one were deleted. */
  workloads: Pod[];
  /** Whether the node is being replaced or drained. */
  isBeingRemoved: boolean;
}

/** The state of the cluster at the start of a reconcile pass. */
export interface ReconcileSnapshot {
  autoModeNodes: AutoModeNode[];
  nodes: Node[];
  pods: Pod[];
  nodePools: PoolWithNodeClass[];
}

export async function takeSnapshot({ api, clusterView, ...caches }: AutoModeContext): Promise<ReconcileSnapshot> {
  // Read these from the API server: a cache that missed the last pass's launch would cause a duplicate launch.
  const [claims, nodes] = await Promise.all([api.list<NodeClaim>(NODE_CLAIMS_PATH), api.list<Node>(NODES_PATH)]);
  const pools = isAutoModeOn(clusterView) ? caches.pools.list().filter(isAutoModePool) : [];
  const pods = caches.pods.list().filter((pod) => !hasFinished(pod));
  const autoModeNodes = claims
    .filter(({ metadata }) => metadata.finalizers?.includes(NODE_FINALIZER))
    .map((claim) => {
      const name = nodeNameOf(claim);
      const node = nodes.find(({ metadata }) => metadata.name === name);
      const pool = pools.find((each) => belongsToPool(claim, each) && !each.metadata.deletionTimestamp);
      const workloads = pods.filter(
        (pod) => pod.spec.nodeName === name && isWorkload(pod) && !pod.metadata.deletionTimestamp,
      );
      const hasDisruptedTaint = node?.spec.taints?.some(({ key }) => key === DISRUPTED_TAINT.key) ?? false;
      return {
        name,
        claim,
        node,
        pool,
        workloads,
        isBeingRemoved: hasDisruptedTaint || !pool || !!claim.metadata.deletionTimestamp,
      };
    });
  const nodePools = pools.flatMap((pool) => {
    const nodeClass = nodeClassOf(pool, caches.classes.list());
    return nodeClass && canLaunch(pool, nodeClass) ? [{ pool, nodeClass }] : [];
  });
  return { autoModeNodes, nodes, pods, nodePools };
}

function isUnschedulable(pod: Pod): boolean {
  const hasUnschedulableCondition = pod.status?.conditions?.some(
    ({ type, reason }) => type === "PodScheduled" && reason === "Unschedulable",
  );
  return !!hasUnschedulableCondition && !pod.spec.nodeName && !pod.metadata.deletionTimestamp && isWorkload(pod);
}

/**
 * Returns the keys of the taints that a new node loses by itself. Treating them as permanent would launch a second node
 * for the same pods.
 */
export function temporaryTaintKeys({ claim }: AutoModeNode): string[] {
  return [NOT_READY_TAINT_KEY, ...(claim.spec.startupTaints ?? []).map(({ key }) => key)];
}

/**
 * Returns the input for launch planning: the nodes that stay, and the pods that need a node, which are the
 * unschedulable pods and the pods on nodes that are being removed.
 */
export function launchPlanInputOf(
  { clusterView, daemonSets }: AutoModeContext,
  snapshot: ReconcileSnapshot,
  extraNodeToRemove?: AutoModeNode,
): LaunchPlanInput {
  const { autoModeNodes, pods, nodePools } = snapshot;
  const nodesBeingRemoved = autoModeNodes.filter(
    (autoModeNode) => autoModeNode.isBeingRemoved || autoModeNode === extraNodeToRemove,
  );
  const nodes = snapshot.nodes.flatMap((node): ExistingNode[] => {
    const { name, labels = {} } = node.metadata;
    const autoModeNode = autoModeNodes.find((each) => each.name === name);
    if (autoModeNode ? nodesBeingRemoved.includes(autoModeNode) : !isReady(node)) return [];
    const temporaryKeys = autoModeNode ? temporaryTaintKeys(autoModeNode) : [];
    return [
      {
        name,
        labels,
        taints: (node.spec.taints ?? []).filter(({ key }) => !temporaryKeys.includes(key)),
        pods: pods.filter((pod) => pod.spec.nodeName === name),
        capacity: parseQuantities(node.status?.capacity),
        allocatable: node.spec.unschedulable ? {} : parseQuantities(node.status?.allocatable),
      },
    ];
  });
  const podsNeedingNode = [...pods.filter(isUnschedulable), ...nodesBeingRemoved.flatMap(({ workloads }) => workloads)];
  return { region: clusterView.account.region, pods: podsNeedingNode, nodes, nodePools, daemonSets: daemonSets.list() };
}
