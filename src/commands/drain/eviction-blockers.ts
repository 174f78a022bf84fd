// Finds the disruption budgets and annotations that keep nodes from being drained.
import {
  isAutoModeNode,
  isTerminating,
  type LiveObject,
  namespacedName,
  type Node,
  type Pod,
  podsOnNodes,
} from "../../clients/kubernetes/objects";
import { valueAt } from "../../data/values";
import { formatCount, formatList } from "../../diagnostics/wording";
import { NODE_LABEL } from "../../eks/kubernetes/labels";
import {
  type Labels,
  type Requirement,
  satisfiesRequirements,
  selectorRequirements,
} from "../../eks/kubernetes/requirements";
import { arrayField, recordField } from "../../fit/objects";
import { type EvictionBlocker, needsEviction } from "./evictions";

const DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt";

export function budgetCoversPod(budget: LiveObject, { metadata }: Pod): boolean {
  if ((budget.metadata.namespace ?? "default") !== metadata.namespace || !valueAt(budget, ["spec", "selector"]))
    return false;
  const { matchLabels, matchExpressions = [] } = recordField(budget, "spec", "selector");
  const requirements = [...selectorRequirements(matchLabels as Labels), ...(matchExpressions as Requirement[])];
  return satisfiesRequirements(metadata.labels ?? {}, requirements);
}

/**
 * Returns the budget's pod count if it allows no eviction even when all its pods are healthy, and otherwise undefined.
 */
export function podCountIfBudgetBlocks(budget: LiveObject, allPods: readonly Pod[]): number | undefined {
  const coveredPods = allPods.filter(
    (pod) => needsEviction(pod) && !isTerminating(pod) && budgetCoversPod(budget, pod),
  );
  // This is computed from the spec, because `disruptionsAllowed` is also 0 briefly whenever a pod is being replaced.
  const podCount = Math.max(Number(valueAt(budget, ["status", "expectedPods"]) ?? 0), coveredPods.length);
  const { minAvailable, maxUnavailable } = recordField(budget, "spec") as Record<string, string | number | undefined>;
  const toPodCount = (amount: string | number): number =>
    typeof amount === "number" ? amount : Math.ceil((parseInt(amount) * podCount) / 100);
  return (maxUnavailable === undefined ? toPodCount(minAvailable ?? 0) >= podCount : toPodCount(maxUnavailable) === 0)
    ? podCount
    : undefined;
}

interface DisruptionContext {
  pods: readonly Pod[];
  budgets: readonly LiveObject[];
  /** The NodePools. Objects of other kinds in this list are ignored. */
  pools: readonly LiveObject[];
}

export function findEvictionBlockers(
  nodes: readonly Node[],
  { pods, budgets, pools }: DisruptionContext,
): EvictionBlocker[] {
  const podsToMove = podsOnNodes(pods, nodes).filter(needsEviction);
  const relevantBudgets = budgets.filter((budget) => podsToMove.some((pod) => budgetCoversPod(budget, pod)));
  const budgetBlockers = relevantBudgets.flatMap((budget): EvictionBlocker[] => {
    const count = podCountIfBudgetBlocks(budget, pods);
    if (count === undefined) return [];
    const reason = `PodDisruptionBudget "${namespacedName(budget)}" allows no eviction, even with its ${formatCount(count, "pod")} healthy.`;
    return [{ reason, fix: "give the workload another replica, or write `maxUnavailable: 1`." }];
  });
  const overlappingBudgetNames = new Set(
    podsToMove
      .map((pod) => relevantBudgets.filter((budget) => budgetCoversPod(budget, pod)).map(namespacedName))
      .flatMap((names) => (names.length > 1 ? formatList(names, "and") : [])),
  );
  const overlapBlockers = [...overlappingBudgetNames].map((names) => ({
    reason: `Budgets ${names} cover the same pod, and Kubernetes evicts no pod that has two.`,
    fix: "narrow their selectors, or delete all but one.",
  }));
  return [...budgetBlockers, ...overlapBlockers, ...autoModeBlockers(nodes.filter(isAutoModeNode), podsToMove, pools)];
}

function autoModeBlockers(
  nodes: readonly Node[],
  pods: readonly Pod[],
  pools: readonly LiveObject[],
): EvictionBlocker[] {
  const doNotDisruptObjects = [...nodes, ...podsOnNodes(pods, nodes)].filter(
    ({ metadata }) => metadata.annotations?.[DO_NOT_DISRUPT] === "true",
  );
  const blocksDriftReplacement = (budget: unknown): boolean => {
    const {
      nodes: count = "",
      schedule,
      reasons = ["Drifted"],
    } = budget as { nodes?: string; schedule?: string; reasons?: string[] };
    return parseInt(count) === 0 && !schedule && reasons.includes("Drifted");
  };
  const blockingPools = pools
    .filter(
      ({ kind, metadata }) =>
        kind === "NodePool" && nodes.some((node) => node.metadata.labels?.[NODE_LABEL.nodePool] === metadata.name),
    )
    .filter((pool) => arrayField(pool, "spec", "disruption", "budgets").some(blocksDriftReplacement));
  return [
    ...(doNotDisruptObjects.length
      ? [
          {
            reason: `${DO_NOT_DISRUPT} is set on ${formatList(doNotDisruptObjects.map(namespacedName), "and", 3)}.`,
            fix: "remove the annotation.",
          },
        ]
      : []),
    ...blockingPools.map((pool) => ({
      reason: `A budget of NodePool "${namespacedName(pool)}" allows no drifted node to be replaced.`,
      fix: "raise its `nodes`, or give it a schedule.",
    })),
  ];
}
