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
  leaving: boolean;
}

/** The state of the cluster at the start of a reconcile pass. */
export interface ReconcileSnapshot {
  members: AutoModeNode[];
  nodes: Node[];
  pods: Pod[];
  sources: PoolWithNodeClass[];
}

export async function takeSnapshot({ api, view, ...caches }: AutoModeContext): Promise<ReconcileSnapshot> {
  // Read these from the API server: a cache that missed the last pass's launch would cause a duplicate launch.
  const [claims, nodes] = await Promise.all([api.list<NodeClaim>(NODE_CLAIMS_PATH), api.list<Node>(NODES_PATH)]);
  const pools = isAutoModeOn(view) ? caches.pools.list().filter(isAutoModePool) : [];
  const pods = caches.pods.list().filter((pod) => !hasFinished(pod));
  const members = claims
    .filter(({ metadata }) => metadata.finalizers?.includes(NODE_FINALIZER))
    .map((claim) => {
      const name = nodeNameOf(claim);
      const node = nodes.find(({ metadata }) => metadata.name === name);
      const pool = pools.find((each) => belongsToPool(claim, each) && !each.metadata.deletionTimestamp);
      const workloads = pods.filter(
        (pod) => pod.spec.nodeName === name && isWorkload(pod) && !pod.metadata.deletionTimestamp,
      );
      const marked = node?.spec.taints?.some(({ key }) => key === DISRUPTED_TAINT.key) ?? false;
      return { name, claim, node, pool, workloads, leaving: marked || !pool || !!claim.metadata.deletionTimestamp };
    });
  const sources = pools.flatMap((pool) => {
    const nodeClass = nodeClassOf(pool, caches.classes.list());
    return nodeClass && canLaunch(pool, nodeClass) ? [{ pool, nodeClass }] : [];
  });
  return { members, nodes, pods, sources };
}

function isUnschedulable(pod: Pod): boolean {
  const refused = pod.status?.conditions?.some(
    ({ type, reason }) => type === "PodScheduled" && reason === "Unschedulable",
  );
  return !!refused && !pod.spec.nodeName && !pod.metadata.deletionTimestamp && isWorkload(pod);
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
  { view, daemonSets }: AutoModeContext,
  snapshot: ReconcileSnapshot,
  alsoLeaving?: AutoModeNode,
): LaunchPlanInput {
  const { members, pods, sources } = snapshot;
  const leaving = members.filter((member) => member.leaving || member === alsoLeaving);
  const nodes = snapshot.nodes.flatMap((node): ExistingNode[] => {
    const { name, labels = {} } = node.metadata;
    const member = members.find((each) => each.name === name);
    if (member ? leaving.includes(member) : !isReady(node)) return [];
    const passing = member ? temporaryTaintKeys(member) : [];
    return [
      {
        name,
        labels,
        taints: (node.spec.taints ?? []).filter(({ key }) => !passing.includes(key)),
        pods: pods.filter((pod) => pod.spec.nodeName === name),
        capacity: parseQuantities(node.status?.capacity),
        allocatable: node.spec.unschedulable ? {} : parseQuantities(node.status?.allocatable),
      },
    ];
  });
  const homeless = [...pods.filter(isUnschedulable), ...leaving.flatMap(({ workloads }) => workloads)];
  return { region: view.account.region, pods: homeless, nodes, sources, daemonSets: daemonSets.list() };
}
