import { durationSeconds } from "../../../src/eks/kubernetes/duration";
import type { Loop } from "../control/loop";
import { isReady } from "../control/objects";
import type { Source } from "../launch/offerings";
import { type Plan, planLaunches } from "../launch/plan";
import type { Context } from "./context";
import { hasDrifted } from "./drift";
import { retire, setTaints } from "./node-claims";
import { DISRUPTED, type NodePool, refusesDisruption } from "./objects";
import { demandOf, type Member, passingTaints, type Snapshot } from "./snapshot";

/**
 * The minimum time that a node must be empty. Karpenter also checks twice before it acts. Without this delay,
 * `consolidateAfter: 0s` would delete a node that pods are about to be scheduled on.
 */
const LEAST_EMPTY_MS = 10_000;

/**
 * Returns how many more nodes the pool's budgets allow to be disrupted for this reason. A budget with a schedule is
 * treated as inactive.
 */
function allowance({ spec }: NodePool, members: Member[], reason: "Empty" | "Drifted"): number {
  const limits = spec.disruption.budgets
    .filter(({ schedule, reasons }) => !schedule && (reasons?.includes(reason) ?? true))
    .map(({ nodes }) => (nodes.endsWith("%") ? Math.ceil((members.length * parseInt(nodes)) / 100) : Number(nodes)));
  return Math.min(...limits) - members.filter(({ leaving }) => leaving).length;
}

function mayDisrupt({ leaving, claim, node, workloads }: Member): boolean {
  return !leaving && node !== undefined && ![claim, node, ...workloads].some(refusesDisruption);
}

/** Voluntary disruption: deletes a node that is empty, exceeds a static pool's replicas, or has drifted. */
export class Disruption {
  private emptySince = new Map<string, number>();

  constructor(private readonly context: Context) {}

  /** `plan` must be computed from this snapshot, and must have nothing left to launch. */
  async reconcile(loop: Loop, snapshot: Snapshot, plan: Plan): Promise<void> {
    const awaited = new Set(plan.nominated.values());
    const empty = snapshot.members.filter(({ name, workloads }) => workloads.length === 0 && !awaited.has(name));
    this.emptySince = new Map(empty.map(({ name }) => [name, this.emptySince.get(name) ?? Date.now()]));

    const pools = new Set(snapshot.members.flatMap(({ pool }) => pool ?? []));
    await loop.each(pools, async (pool) => {
      const members = snapshot.members.filter((member) => member.pool === pool);
      const replaced = members.find(({ leaving, claim }) => leaving && !claim.metadata.deletionTimestamp);
      if (replaced) return this.finishReplacing(replaced, snapshot, plan);
      const spare = this.spare(loop, pool, members);
      for (const member of spare) await retire(this.context, member, "its pool no longer needs it");
      const source = snapshot.sources.find((each) => each.pool === pool);
      if (source && spare.length === 0) await this.startReplacing(source, members, snapshot);
    });
  }

  private spare(loop: Loop, pool: NodePool, members: Member[]): Member[] {
    const { replicas, disruption } = pool.spec;
    if (replicas !== undefined) {
      const staying = members.filter(({ leaving }) => !leaving);
      return staying.sort((a, b) => b.workloads.length - a.workloads.length).slice(replicas);
    }
    const wait = Math.max(LEAST_EMPTY_MS, 1000 * (durationSeconds(disruption.consolidateAfter) ?? Infinity));
    return members
      .filter((member) => mayDisrupt(member) && loop.reached((this.emptySince.get(member.name) ?? Infinity) + wait))
      .slice(0, Math.max(0, allowance(pool, members, "Empty")));
  }

  /** Taints one drifted node whose pods would all fit elsewhere. The next pass launches the nodes that they need. */
  private async startReplacing({ pool, nodeClass }: Source, members: Member[], snapshot: Snapshot): Promise<void> {
    if (members.some(({ leaving }) => leaving) || allowance(pool, members, "Drifted") < 1) return;
    const node = members
      .filter(
        (member) =>
          mayDisrupt(member) && hasDrifted(member.claim, pool, nodeClass, this.context.view.describe().version),
      )
      .find((member) => {
        const { unplaced } = planLaunches(demandOf(this.context, snapshot, member));
        return !member.workloads.some((pod) => unplaced.includes(pod));
      })?.node;
    if (node) await setTaints(this.context, node, [...(node.spec.taints ?? []), DISRUPTED]);
  }

  /** Drains the tainted node once its replacements can take its pods, or removes the taint if a pod fits nowhere. */
  private async finishReplacing(member: Member, { members }: Snapshot, plan: Plan): Promise<void> {
    const { node, workloads } = member;
    if (node && workloads.some((pod) => plan.unplaced.includes(pod))) {
      return setTaints(this.context, node, node.spec.taints?.filter(({ key }) => key !== DISRUPTED.key) ?? []);
    }
    const heirs = members.filter(({ name }) => workloads.some((pod) => plan.nominated.get(pod) === name));
    const isOpen = (heir: Member): boolean =>
      !!heir.node && isReady(heir.node) && !heir.node.spec.taints?.some(({ key }) => passingTaints(heir).includes(key));
    if (heirs.every(isOpen)) await retire(this.context, member, "it drifted");
  }
}
