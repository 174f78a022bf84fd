// Types and helpers for the rules that decide whether an edit of a Kubernetes object has a risk.
import type { Path } from "../../../data/values";
import type { ObjectId } from "../../../eks/kubernetes/object";
import { quantityValue } from "../../../eks/kubernetes/quantity";

export interface Edit extends ObjectId {
  /** Absent for a new object. */
  before?: object;
  after: object;
  path: Path;
}

export interface ObjectRule {
  kinds: string[];
  /** The path of the value, as keys separated by spaces. */
  at: string;
  /** Whether this edit of the value has the risk. It is called only if the value changes. */
  applies(before: never, after: never, edit: Edit): boolean;
}

export const rule = (kinds: string, at: string, applies: ObjectRule["applies"]): ObjectRule => ({
  kinds: kinds.split(" "),
  at,
  applies,
});

/** Returns the rules for a value in the pod spec, for every kind that has a pod spec. */
export const podRule = (at: string, applies: ObjectRule["applies"]): ObjectRule[] => [
  rule("Pod", `spec ${at}`, applies),
  rule("Deployment StatefulSet DaemonSet ReplicaSet ReplicationController Job", `spec template spec ${at}`, applies),
  rule("CronJob", `spec jobTemplate spec template spec ${at}`, applies),
];

export const isSet = (_before: unknown, after: unknown): boolean => Boolean(after);
export const wasSet = (before: unknown): boolean => Boolean(before);
export const isEdited = (_before: unknown, _after: unknown, { before }: Edit): boolean => before !== undefined;

/** Whether a limit is lowered. An absent limit counts as infinite. */
export const isLowered = (before: unknown, after: unknown, edit: Edit): boolean =>
  edit.before !== undefined && (quantityValue(after) ?? Infinity) < (quantityValue(before) ?? Infinity);
