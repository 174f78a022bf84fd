// Types and helpers for the rules that decide whether an edit of a Kubernetes object has a risk.
import type { KeyPath } from "../../../data/values";
import type { ObjectId } from "../../../eks/kubernetes/object";
import { quantityValue } from "../../../eks/kubernetes/quantity";

export interface ObjectEdit extends ObjectId {
  /** Absent for a new object. */
  before?: object;
  after: object;
  path: KeyPath;
}

export interface ObjectRiskRule {
  kinds: string[];
  /** The path of the value, as keys separated by spaces. */
  at: string;
  /** Whether this edit of the value has the risk. It is called only if the value changes. */
  applies(before: never, after: never, edit: ObjectEdit): boolean;
}

export const riskRule = (kinds: string, at: string, applies: ObjectRiskRule["applies"]): ObjectRiskRule => ({
  kinds: kinds.split(" "),
  at,
  applies,
});

/** Returns the rules for a value in the pod spec, for every kind that has a pod spec. */
export const podSpecRiskRules = (at: string, applies: ObjectRiskRule["applies"]): ObjectRiskRule[] => [
  riskRule("Pod", `spec ${at}`, applies),
  riskRule(
    "Deployment StatefulSet DaemonSet ReplicaSet ReplicationController Job",
    `spec template spec ${at}`,
    applies,
  ),
  riskRule("CronJob", `spec jobTemplate spec template spec ${at}`, applies),
];

export const isSet = (_before: unknown, after: unknown): boolean => Boolean(after);
export const wasSet = (before: unknown): boolean => Boolean(before);
export const isExistingObject = (_before: unknown, _after: unknown, { before }: ObjectEdit): boolean =>
  before !== undefined;

/** Whether a limit is lowered. An absent limit counts as infinite. */
export const isLimitLowered = (before: unknown, after: unknown, edit: ObjectEdit): boolean =>
  edit.before !== undefined && (quantityValue(after) ?? Infinity) < (quantityValue(before) ?? Infinity);
