// Finds the disruption budgets and annotations that keep nodes from being drained.
import {
  isAutoNode,
  isGoing,
  type LiveObject,
  nameOf,
  type Node,
  type Pod,
  podsOn,
} from "../../clients/kubernetes/objects";
import { valueAt } from "../../data/values";
import { counted, listText } from "../../diagnostics/english";
import { LABEL } from "../../eks/kubernetes/labels";
import { type Labels, type Requirement, satisfies, selectorRequirements } from "../../eks/kubernetes/requirements";
import { listOf, recordOf } from "../../fit/objects";
import { type Hold, mustMove } from "./evictions";

const DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt";

export function covers(budget: LiveObject, { metadata }: Pod): boolean {
  if ((budget.metadata.namespace ?? "default") !== metadata.namespace || !valueAt(budget, ["spec", "selector"]))
    return false;
  const { matchLabels, matchExpressions = [] } = recordOf(budget, "spec", "selector");
  const requirements = [...selectorRequirements(matchLabels as Labels), ...(matchExpressions as Requirement[])];
  return satisfies(metadata.labels ?? {}, requirements);
}

/**
 * Returns the budget's pod count if it allows no eviction even when all its pods are healthy, and otherwise undefined.
 */
export function podsNeverEvicted(budget: LiveObject, all: readonly Pod[]): number | undefined {
  const alive = all.filter((pod) => mustMove(pod) && !isGoing(pod) && covers(budget, pod));
  // This is computed from the spec, because `disruptionsAllowed` is also 0 briefly whenever a pod is being replaced.
  const pods = Math.max(Number(valueAt(budget, ["status", "expectedPods"]) ?? 0), alive.length);
  const { minAvailable, maxUnavailable } = recordOf(budget, "spec") as Record<string, string | number | undefined>;
  const count = (amount: string | number): number =>
    typeof amount === "number" ? amount : Math.ceil((parseInt(amount) * pods) / 100);
  return (maxUnavailable === undefined ? count(minAvailable ?? 0) >= pods : count(maxUnavailable) === 0)
    ? pods
    : undefined;
}

interface Cluster {
  pods: readonly Pod[];
  budgets: readonly LiveObject[];
  /** The NodePools. Objects of other kinds in this list are ignored. */
  pools: readonly LiveObject[];
}

export function blockersOf(nodes: readonly Node[], { pods, budgets, pools }: Cluster): Hold[] {
  const moving = podsOn(pods, nodes).filter(mustMove);
  const met = budgets.filter((budget) => moving.some((pod) => covers(budget, pod)));
  const closed = met.flatMap((budget): Hold[] => {
    const count = podsNeverEvicted(budget, pods);
    if (count === undefined) return [];
    const reason = `PodDisruptionBudget "${nameOf(budget)}" allows no eviction, even with its ${counted(count, "pod")} healthy.`;
    return [{ reason, fix: "give the workload another replica, or write `maxUnavailable: 1`." }];
  });
  const shared = new Set(
    moving
      .map((pod) => met.filter((budget) => covers(budget, pod)).map(nameOf))
      .flatMap((names) => (names.length > 1 ? listText(names, "and") : [])),
  );
  const doubled = [...shared].map((names) => ({
    reason: `Budgets ${names} cover the same pod, and Kubernetes evicts no pod that has two.`,
    fix: "narrow their selectors, or delete all but one.",
  }));
  return [...closed, ...doubled, ...autoModeBlockers(nodes.filter(isAutoNode), moving, pools)];
}

function autoModeBlockers(nodes: readonly Node[], pods: readonly Pod[], pools: readonly LiveObject[]): Hold[] {
  const marked = [...nodes, ...podsOn(pods, nodes)].filter(
    ({ metadata }) => metadata.annotations?.[DO_NOT_DISRUPT] === "true",
  );
  const allowsNone = (budget: unknown): boolean => {
    const {
      nodes: count = "",
      schedule,
      reasons = ["Drifted"],
    } = budget as { nodes?: string; schedule?: string; reasons?: string[] };
    return parseInt(count) === 0 && !schedule && reasons.includes("Drifted");
  };
  const closed = pools
    .filter(
      ({ kind, metadata }) =>
        kind === "NodePool" && nodes.some((node) => node.metadata.labels?.[LABEL.nodePool] === metadata.name),
    )
    .filter((pool) => listOf(pool, "spec", "disruption", "budgets").some(allowsNone));
  return [
    ...(marked.length
      ? [
          {
            reason: `${DO_NOT_DISRUPT} is set on ${listText(marked.map(nameOf), "and", 3)}.`,
            fix: "remove the annotation.",
          },
        ]
      : []),
    ...closed.map((pool) => ({
      reason: `A budget of NodePool "${nameOf(pool)}" allows no drifted node to be replaced.`,
      fix: "raise its `nodes`, or give it a schedule.",
    })),
  ];
}
