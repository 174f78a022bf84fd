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
  /** The keys that lead to a value, with spaces between them. */
  at: string;
  /** Whether the risk comes with this edit of the value. It is asked only if the value differs. */
  applies(before: never, after: never, edit: Edit): boolean;
}

export const rule = (kinds: string, at: string, applies: ObjectRule["applies"]): ObjectRule => ({
  kinds: kinds.split(" "),
  at,
  applies,
});

/** The same for a value in the pod's spec, of every kind that has one. */
export const podRule = (at: string, applies: ObjectRule["applies"]): ObjectRule[] => [
  rule("Pod", `spec ${at}`, applies),
  rule("Deployment StatefulSet DaemonSet ReplicaSet ReplicationController Job", `spec template spec ${at}`, applies),
  rule("CronJob", `spec jobTemplate spec template spec ${at}`, applies),
];

export const isSet = (_before: unknown, after: unknown): boolean => Boolean(after);
export const wasSet = (before: unknown): boolean => Boolean(before);
export const isEdited = (_before: unknown, _after: unknown, { before }: Edit): boolean => before !== undefined;

/** For a limit. None is the highest. */
export const isLowered = (before: unknown, after: unknown, edit: Edit): boolean =>
  edit.before !== undefined && (quantityValue(after) ?? Infinity) < (quantityValue(before) ?? Infinity);
