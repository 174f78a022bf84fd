// The combined plan that the commands show, and the decisions that follow from it: refusal, exit code and JSON output.
import { formatKeyPath } from "../../data/values";
import { formatList } from "../../diagnostics/wording";
import { maskSecrets } from "../../diagnostics/mask";
import type { BlockedConnection } from "../../eks/reachability";
import type { RefusedLoss } from "../../eks/refusal-messages";
import { monthlyTotal } from "../cost/items";
import type { CostChange } from "./cost-change";
import { isDestructive, type LabelledChange, type Risk } from "./label";
import type { Loss } from "./losses";

/** A workload that runs now, and would have nowhere to run. */
export interface StrandedWorkload {
  kind: string;
  namespace: string;
  name: string;
  reasons: string[];
  fix: string;
}

/**
 * Something that the plan removes although running workloads need it. All names have the form that `allowLoss` uses.
 */
export interface RemovalInUse {
  name: string;
  users: string[];
}

export interface PlannedUpgrade {
  /** The id of the stack that holds the control plane. */
  stack: string;
  version: string;
  /** The add-ons and nodes that are upgraded after the control plane. */
  moves: { name: string; before: string; after: string }[];
  /** What may block the upgrade, as sentences. */
  obstacles: string[];
  /** Whether any of the obstacles stops the deploy. */
  isStopped: boolean;
}

/** What a deploy would do. */
export interface Plan {
  changes: LabelledChange[];
  warnings: string[];
  stranded: StrandedWorkload[];
  /** The connections that pods have now, or need on new nodes, and that security groups or routes would block. */
  blockedConnections?: BlockedConnection[];
  /** The losses that the config does not permit. */
  losses?: Loss[];
  /** The removals that are in use, except those that `protect: false` or `allowLoss` permits. */
  inUse: RemovalInUse[];
  /** One for each cluster whose Kubernetes version the plan raises. */
  upgrades?: PlannedUpgrade[];
  /** Present when the plan changes the monthly cost. */
  cost?: CostChange;
  /** Also true if only the stacks' own `terraform_data` records change. */
  hasChanges?: boolean;
}

/** Merges the plans of several clusters into one. */
export function mergePlans(plans: readonly Plan[]): Plan {
  return {
    upgrades: plans.flatMap(({ upgrades = [] }) => upgrades),
    cost: mergeCostChanges(plans.flatMap(({ cost }) => cost ?? [])),
    changes: plans.flatMap(({ changes }) => changes),
    warnings: plans.flatMap(({ warnings }) => warnings),
    losses: plans.flatMap(({ losses = [] }) => losses),
    stranded: plans.flatMap(({ stranded }) => stranded),
    blockedConnections: plans.flatMap(({ blockedConnections = [] }) => blockedConnections),
    inUse: plans.flatMap(({ inUse }) => inUse),
    hasChanges: plans.some(({ hasChanges }) => hasChanges),
  };
}

/** Clusters in different regions may be priced from different sources, so every source is named. */
function mergeCostChanges(costs: readonly CostChange[]): CostChange | undefined {
  if (costs.length === 0) return undefined;
  const items = costs.flatMap((cost) => cost.items);
  return {
    monthly: monthlyTotal(items),
    items,
    origin: [...new Set(costs.map(({ origin }) => origin))].join(" "),
    substituteRegion: costs.find(({ substituteRegion }) => substituteRegion)?.substituteRegion,
  };
}

/** Whether `ekstack deploy` refuses the plan. */
export function isDeployBlocked(plan: Plan): boolean {
  const isUpgradeStopped = plan.upgrades?.some(({ isStopped }) => isStopped) ?? false;
  const cutsOffPods = plan.stranded.length > 0 || Boolean(plan.blockedConnections?.length);
  return cutsOffPods || refusedDeletions(plan).length > 0 || isUpgradeStopped;
}

/** Returns what the plan deletes without permission, and that may hold data or that running workloads need. */
export function refusedDeletions({ losses = [], inUse }: Plan): RefusedLoss[] {
  return [
    // `retain` cannot keep something that is deleted along with another object, or by an edit.
    ...losses.map(({ name, detail }) => ({ name, detail, canBeRetained: !detail })),
    ...inUse.map(({ name, users }) => ({
      name,
      detail: `in use by ${formatList(users, "and", 3)}`,
      canBeRetained: true,
    })),
  ];
}

/** Whether `ekstack plan` exits with 1. */
export function shouldPlanFail(plan: Plan, failOn: readonly Risk[]): boolean {
  return (
    isDeployBlocked(plan) ||
    plan.changes.some((each) => isDestructive(each) || each.risks.some((risk) => failOn.includes(risk)))
  );
}

/** Returns the data that `--json` prints. */
export function planAsJson(plan: Plan): object {
  const { upgrades = [], changes, warnings, stranded, blockedConnections = [], inUse, losses = [], cost } = plan;
  return {
    upgrade: upgrades[0],
    upgrades,
    changes: changes.map((change) => ({
      ...change,
      fields: change.fields.map(({ path, before, after }) => ({ path: formatKeyPath(path), before, after })),
    })),
    warnings: warnings.map(maskSecrets),
    stranded,
    blockedConnections,
    inUse,
    losses,
    cost,
  };
}
