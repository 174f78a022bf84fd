import { durationSeconds } from "../../../src/eks/kubernetes/duration";
import type { ReconcileLoop } from "../control/loop";
import { isReady } from "../control/objects";
import type { PoolWithNodeClass } from "../launch/offerings";
import { type LaunchPlan, planLaunches } from "../launch/plan";
import type { AutoModeContext } from "./context";
import { hasDrifted } from "./drift";
import { deleteNodeClaim, setTaints } from "./node-claims";
import { DISRUPTED_TAINT, type NodePool, hasDoNotDisrupt } from "./objects";
import { launchPlanInputOf, type AutoModeNode, temporaryTaintKeys, type ReconcileSnapshot } from "./snapshot";

/**
 * The minimum time that a node must be empty. Karpenter also checks twice before it acts. Without this delay,
 * `consolidateAfter: 0s` would delete a node that pods are about to be scheduled on.
 */
const MIN_EMPTY_MS = 10_000;

/**
 * Returns how many more nodes the pool's budgets allow to be disrupted for this reason. A budget with a schedule is
 * treated as inactive.
 */
function allowedDisruptions({ spec }: NodePool, poolNodes: AutoModeNode[], reason: "Empty" | "Drifted"): number {
  const limits = spec.disruption.budgets
    .filter(({ schedule, reasons }) => !schedule && (reasons?.includes(reason) ?? true))
    .map(({ nodes }) => (nodes.endsWith("%") ? Math.ceil((poolNodes.length * parseInt(nodes)) / 100) : Number(nodes)));
  return Math.min(...limits) - poolNodes.filter(({ isBeingRemoved }) => isBeingRemoved).length;
}

function mayDisrupt({ isBeingRemoved, claim, node, workloads }: AutoModeNode): boolean {
  return !isBeingRemoved && node !== undefined && ![claim, node, ...workloads].some(hasDoNotDisrupt);
}

/** Voluntary disruption: deletes a node that is empty, exceeds a static pool's replicas, or has drifted. */
export class DisruptionController {
  private emptySince = new Map<string, number>();

  constructor(private readonly context: AutoModeContext) {}

  /** `plan` must be computed from this snapshot, and must have nothing left to launch. */
  async reconcile(loop: ReconcileLoop, snapshot: ReconcileSnapshot, plan: LaunchPlan): Promise<void> {
    const nominatedNodeNames = new Set(plan.nominated.values());
    const emptyNodes = snapshot.autoModeNodes.filter(
      ({ name, workloads }) => workloads.length === 0 && !nominatedNodeNames.has(name),
    );
    this.emptySince = new Map(emptyNodes.map(({ name }) => [name, this.emptySince.get(name) ?? Date.now()]));

    const pools = new Set(snapshot.autoModeNodes.flatMap(({ pool }) => pool ?? []));
    await loop.processEach(pools, async (pool) => {
      const poolNodes = snapshot.autoModeNodes.filter((autoModeNode) => autoModeNode.pool === pool);
      const nodeBeingReplaced = poolNodes.find(
        ({ isBeingRemoved, claim }) => isBeingRemoved && !claim.metadata.deletionTimestamp,
      );
      if (nodeBeingReplaced) return this.finishReplacing(nodeBeingReplaced, snapshot, plan);
      const surplusNodes = this.unneededNodes(loop, pool, poolNodes);
      for (const autoModeNode of surplusNodes)
        await deleteNodeClaim(this.context, autoModeNode, "its pool no longer needs it");
      const poolWithClass = snapshot.nodePools.find((each) => each.pool === pool);
      if (poolWithClass && surplusNodes.length === 0) await this.startReplacing(poolWithClass, poolNodes, snapshot);
    });
  }

  private unneededNodes(loop: ReconcileLoop, pool: NodePool, poolNodes: AutoModeNode[]): AutoModeNode[] {
    const { replicas, disruption } = pool.spec;
    if (replicas !== undefined) {
      const remainingNodes = poolNodes.filter(({ isBeingRemoved }) => !isBeingRemoved);
      return remainingNodes.sort((a, b) => b.workloads.length - a.workloads.length).slice(replicas);
    }
    const emptyDelayMs = Math.max(MIN_EMPTY_MS, 1000 * (durationSeconds(disruption.consolidateAfter) ?? Infinity));
    return poolNodes
      .filter(
        (autoModeNode) =>
          mayDisrupt(autoModeNode) &&
          loop.hasReachedOrWakeAt((this.emptySince.get(autoModeNode.name) ?? Infinity) + emptyDelayMs),
      )
      .slice(0, Math.max(0, allowedDisruptions(pool, poolNodes, "Empty")));
  }

  /** Taints one drifted node whose pods would all fit elsewhere. The next pass launches the nodes that they need. */
  private async startReplacing(
    { pool, nodeClass }: PoolWithNodeClass,
    poolNodes: AutoModeNode[],
    snapshot: ReconcileSnapshot,
  ): Promise<void> {
    if (poolNodes.some(({ isBeingRemoved }) => isBeingRemoved) || allowedDisruptions(pool, poolNodes, "Drifted") < 1)
      return;
    const node = poolNodes
      .filter(
        (autoModeNode) =>
          mayDisrupt(autoModeNode) &&
          hasDrifted(autoModeNode.claim, pool, nodeClass, this.context.clusterView.describe().version),
      )
      .find((autoModeNode) => {
        const { unplaced } = planLaunches(launchPlanInputOf(this.context, snapshot, autoModeNode));
        return !autoModeNode.workloads.some((pod) => unplaced.includes(pod));
      })?.node;
    if (node) await setTaints(this.context, node, [...(node.spec.taints ?? []), DISRUPTED_TAINT]);
  }

  /** Drains the tainted node once its replacements can take its pods, or removes the taint if a pod fits nowhere. */
  private async finishReplacing(
    autoModeNode: AutoModeNode,
    { autoModeNodes }: ReconcileSnapshot,
    plan: LaunchPlan,
  ): Promise<void> {
    const { node, workloads } = autoModeNode;
    if (node && workloads.some((pod) => plan.unplaced.includes(pod))) {
      return setTaints(this.context, node, node.spec.taints?.filter(({ key }) => key !== DISRUPTED_TAINT.key) ?? []);
    }
    const replacementNodes = autoModeNodes.filter(({ name }) =>
      workloads.some((pod) => plan.nominated.get(pod) === name),
    );
    const canAcceptPods = (replacement: AutoModeNode): boolean =>
      !!replacement.node &&
      isReady(replacement.node) &&
      !replacement.node.spec.taints?.some(({ key }) => temporaryTaintKeys(replacement).includes(key));
    if (replacementNodes.every(canAcceptPods)) await deleteNodeClaim(this.context, autoModeNode, "it drifted");
  }
}
