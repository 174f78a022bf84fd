import { valueAt } from "../data/values";
import type { Labels } from "../eks/kubernetes/requirements";
import { groupKindOf, type KubeObject, arrayField, nameOf, namespaceOf, recordField, stringField } from "./objects";

/** A set of identical pods, such as those of a Deployment. */
export interface Workload {
  kind: string;
  name: string;
  namespace: string;
  /** How many pods run at once. NaN if the object's count is not a number. */
  replicas: number;
  /** The labels and annotations of the pods, not those of their controller. */
  labels: Labels;
  annotations: Readonly<Record<string, unknown>>;
  /** The pod's `spec`, as it was written. */
  spec: unknown;
  /** A StatefulSet's `volumeClaimTemplates`. */
  claimTemplates: readonly unknown[];
  /** The number in the name of a StatefulSet's first pod. */
  firstOrdinal: number;
}

const TEMPLATE_PATH = ["spec", "template"];

/** The path of the pod template in each kind. */
const POD_TEMPLATE_PATHS = new Map<string, string[]>([
  ["Pod", []],
  ["ReplicationController", TEMPLATE_PATH],
  ["Deployment.apps", TEMPLATE_PATH],
  ["ReplicaSet.apps", TEMPLATE_PATH],
  ["StatefulSet.apps", TEMPLATE_PATH],
  ["DaemonSet.apps", TEMPLATE_PATH],
  ["Job.batch", TEMPLATE_PATH],
  ["CronJob.batch", ["spec", "jobTemplate", ...TEMPLATE_PATH]],
]);

/** Returns undefined for a kind that runs no pods, or whose pods are known only to its own controller. */
export function workloadOf(object: KubeObject): Workload | undefined {
  const path = POD_TEMPLATE_PATHS.get(groupKindOf(object));
  if (!path) return undefined;
  const kind = stringField(object, "kind") ?? "";
  const name = nameOf(object);
  const countField = (key: string): number | undefined => {
    const value = valueAt(object, [...path.slice(0, -1), key]);
    return value === undefined || value === null ? undefined : Number(value);
  };
  const isJob = kind.endsWith("Job");
  const replicas = isJob
    ? Math.min(countField("parallelism") ?? 1, countField("completions") ?? Infinity)
    : countField("replicas");
  const jobLabels = kind === "Job" && { "job-name": name, "batch.kubernetes.io/job-name": name };
  return {
    kind,
    name,
    namespace: namespaceOf(object),
    // Count at least one pod, because a workload that is scaled to zero will be scaled up again.
    replicas: Math.max(1, replicas ?? 1),
    labels: { ...(recordField(object, ...path, "metadata", "labels") as Labels), ...jobLabels },
    annotations: recordField(object, ...path, "metadata", "annotations"),
    spec: valueAt(object, [...path, "spec"]),
    claimTemplates: arrayField(object, "spec", "volumeClaimTemplates"),
    firstOrdinal: Number(valueAt(object, ["spec", "ordinals", "start"]) ?? 0),
  };
}
