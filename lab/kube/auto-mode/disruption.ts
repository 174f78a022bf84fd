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
function allowedDisruptions({ spec }: NodePool, members: AutoModeNode[], reason: "Empty" | "Drifted"): number {
  const limits = spec.disruption.budgets
    .filter(({ schedule, reasons }) => !schedule && (reasons?.includes(reason) ?? true))
    .map(({ nodes }) => (nodes.endsWith("%") ? Math.ceil((members.length * parseInt(nodes)) / 100) : Number(nodes)));
  return Math.min(...limits) - members.filter(({ leaving }) => leaving).length;
}

function mayDisrupt({ leaving, claim, node, workloads }: AutoModeNode): boolean {
  return !leaving && node !== undefined && ![claim, node, ...workloads].some(hasDoNotDisrupt);
}

/** Voluntary disruption: deletes a node that is empty, exceeds a static pool's replicas, or has drifted. */
export class DisruptionController {
  private emptySince = new Map<string, number>();

  constructor(private readonly context: AutoModeContext) {}

  /** `plan` must be computed from this snapshot, and must have nothing left to launch. */
  async reconcile(loop: ReconcileLoop, snapshot: ReconcileSnapshot, plan: LaunchPlan): Promise<void> {
    const awaited = new Set(plan.nominated.values());
    const empty = snapshot.members.filter(({ name, workloads }) => workloads.length === 0 && !awaited.has(name));
    this.emptySince = new Map(empty.map(({ name }) => [name, this.emptySince.get(name) ?? Date.now()]));

    const pools = new Set(snapshot.members.flatMap(({ pool }) => pool ?? []));
    await loop.processEach(pools, async (pool) => {
      const members = snapshot.members.filter((member) => member.pool === pool);
      const replaced = members.find(({ leaving, claim }) => leaving && !claim.metadata.deletionTimestamp);
      if (replaced) return this.finishReplacing(replaced, snapshot, plan);
      const spare = this.unneededNodes(loop, pool, members);
      for (const member of spare) await deleteNodeClaim(this.context, member, "its pool no longer needs it");
      const source = snapshot.sources.find((each) => each.pool === pool);
      if (source && spare.length === 0) await this.startReplacing(source, members, snapshot);
    });
  }

  private unneededNodes(loop: ReconcileLoop, pool: NodePool, members: AutoModeNode[]): AutoModeNode[] {
    const { replicas, disruption } = pool.spec;
    if (replicas !== undefined) {
      const staying = members.filter(({ leaving }) => !leaving);
      return staying.sort((a, b) => b.workloads.length - a.workloads.length).slice(replicas);
    }
    const wait = Math.max(MIN_EMPTY_MS, 1000 * (durationSeconds(disruption.consolidateAfter) ?? Infinity));
    return members
      .filter(
        (member) =>
          mayDisrupt(member) && loop.hasReachedOrWakeAt((this.emptySince.get(member.name) ?? Infinity) + wait),
      )
      .slice(0, Math.max(0, allowedDisruptions(pool, members, "Empty")));
  }

  /** Taints one drifted node whose pods would all fit elsewhere. The next pass launches the nodes that they need. */
  private async startReplacing(
    { pool, nodeClass }: PoolWithNodeClass,
    members: AutoModeNode[],
    snapshot: ReconcileSnapshot,
  ): Promise<void> {
    if (members.some(({ leaving }) => leaving) || allowedDisruptions(pool, members, "Drifted") < 1) return;
    const node = members
      .filter(
        (member) =>
          mayDisrupt(member) && hasDrifted(member.claim, pool, nodeClass, this.context.view.describe().version),
      )
      .find((member) => {
        const { unplaced } = planLaunches(launchPlanInputOf(this.context, snapshot, member));
        return !member.workloads.some((pod) => unplaced.includes(pod));
      })?.node;
    if (node) await setTaints(this.context, node, [...(node.spec.taints ?? []), DISRUPTED_TAINT]);
  }

  /** Drains the tainted node once its replacements can take its pods, or removes the taint if a pod fits nowhere. */
  private async finishReplacing(member: AutoModeNode, { members }: ReconcileSnapshot, plan: LaunchPlan): Promise<void> {
    const { node, workloads } = member;
    if (node && workloads.some((pod) => plan.unplaced.includes(pod))) {
      return setTaints(this.context, node, node.spec.taints?.filter(({ key }) => key !== DISRUPTED_TAINT.key) ?? []);
    }
    const heirs = members.filter(({ name }) => workloads.some((pod) => plan.nominated.get(pod) === name));
    const isOpen = (heir: AutoModeNode): boolean =>
      !!heir.node &&
      isReady(heir.node) &&
      !heir.node.spec.taints?.some(({ key }) => temporaryTaintKeys(heir).includes(key));
    if (heirs.every(isOpen)) await deleteNodeClaim(this.context, member, "it drifted");
  }
}
