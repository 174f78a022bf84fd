// Compares an object with the cluster, by asking the API server what applying it would change.
import { isDeepStrictEqual } from "node:util";
import { mapValues } from "es-toolkit/object/mapValues";
import { omitBy } from "es-toolkit/object/omitBy";
import { toMerged } from "es-toolkit/object/toMerged";
import { KubeError } from "../../../clients/errors";
import type { ApplyOptions, Kubernetes } from "../../../clients/kubernetes/kubernetes";
import type { ApiObject } from "../../../clients/kubernetes/objects";
import type { KubeObject } from "../../../clients/terraform/objects";
import { isRecord, type KeyPath, valueAt } from "../../../data/values";
import { FIELD_MANAGER } from "../../../eks/terraform-addresses";
import { diffFields, isEmptyValue, pathsOverlap } from "../fields";
import { fieldsByManager, isToolManager, withValuesAt } from "./managed-fields";

export interface ObjectDifference {
  /** The wanted object, with the live values where they differ. Absent if the cluster does not have the object. */
  current?: KubeObject;
  wanted: KubeObject;
  /** The object that repairs the difference, and the method by which it is sent. */
  patch: KubeObject;
  method: ApplyOptions["method"];
  /** Whether only controllers have caused the difference. */
  isByControllersOnly?: boolean;
}

const MAX_ATTEMPTS = 3;

/**
 * Returns undefined if applying `manifest` would change nothing or, for a chart's object, only fields that a controller
 * has set.
 */
export async function compareObject(
  kube: Kubernetes,
  manifest: KubeObject,
  manager: string,
  attemptsLeft = MAX_ATTEMPTS,
): Promise<ObjectDifference | undefined> {
  let wanted = withEncodedData(manifest);
  const path = await kube.pathOf(wanted);
  const live = path ? await kube.get<ApiObject & KubeObject>(path) : undefined;
  if (!path || !live) {
    // Kubernetes deletes such a Job by itself once it has finished.
    const hasTtl = valueAt(wanted, ["spec", "ttlSecondsAfterFinished"]) !== undefined;
    return hasTtl ? undefined : { wanted, patch: wanted, method: "apply" };
  }

  // A workload that does not set replicas runs one pod. If it was scaled to zero, Helm would never scale it back up.
  const isScaledToZero =
    valueAt(live, ["spec", "replicas"]) === 0 && valueAt(wanted, ["spec", "replicas"]) === undefined;
  if (isScaledToZero && manager !== FIELD_MANAGER && ["Deployment", "StatefulSet"].includes(String(wanted.kind)))
    wanted = toMerged(wanted, { spec: { replicas: 1 } });

  const { applied, method } = await dryRunApply(kube, path, { wanted, live }, manager);
  // A controller may write between the read and the dry run, and the dry run then starts from a newer object.
  if (applied.metadata.resourceVersion !== live.metadata.resourceVersion && attemptsLeft > 1)
    return compareObject(kube, manifest, manager, attemptsLeft - 1);
  const changedPaths = diffFields(comparableContentOf(live), comparableContentOf(applied)).map((field) => field.path);
  const isReplicas = (fieldPath: KeyPath): boolean => fieldPath.join(".") === "spec.replicas";
  // Scaling to zero leaves `spec.replicas` without a field manager, whoever did it, so look for an autoscaler.
  const isAutoscaled = changedPaths.some(isReplicas) && (await hasAutoscaler(kube, live));
  const managedFields = fieldsByManager(live);
  const isSetByController = (fieldPath: KeyPath): boolean => {
    const managers = managedFields.filter(({ paths }) => paths.some((ownedPath) => pathsOverlap(ownedPath, fieldPath)));
    return (
      (isAutoscaled && isReplicas(fieldPath)) ||
      (managers.length > 0 && !managers.some((each) => isToolManager(each.manager)))
    );
  };
  const isByControllersOnly = changedPaths.every(isSetByController);
  // Terraform applies a manifest over a controller's value too, so the plan has to show that value.
  const editedPaths =
    manager === FIELD_MANAGER ? changedPaths : changedPaths.filter((fieldPath) => !isSetByController(fieldPath));
  if (editedPaths.length === 0) return undefined;

  const current = withValuesAt(wanted, editedPaths.map(enclosingListPath), live);
  const patch = withValuesAt(wanted, changedPaths.filter(isSetByController), live);
  // A field that was removed from the manifest is in neither `current` nor `wanted`, so the server's objects from
  // before and after the dry run are shown instead.
  const currentAndWanted = isDeepStrictEqual(current, wanted)
    ? { current: comparableContentOf(live), wanted: comparableContentOf(applied) }
    : { current, wanted };
  return { ...currentAndWanted, patch, method, isByControllersOnly };
}

async function hasAutoscaler(kube: Kubernetes, { kind, metadata }: ApiObject & KubeObject): Promise<boolean> {
  const path = `/apis/autoscaling/v1/namespaces/${metadata.namespace}/horizontalpodautoscalers`;
  const autoscalers = await kube.list<{ spec: { scaleTargetRef: { kind: string; name: string } } }>(path);
  return autoscalers.some(
    ({ spec: { scaleTargetRef: scaleTarget } }) => scaleTarget.kind === kind && scaleTarget.name === metadata.name,
  );
}

/**
 * Returns the object as it would be once applied. A server-side apply refuses some objects that Helm sends, and cannot
 * remove a list item whose key was edited, so a merge patch is tried next. A read-only role gets no dry run, and
 * neither does an object whose webhook is down. The result is then computed locally.
 */
async function dryRunApply(
  kube: Kubernetes,
  path: string,
  { wanted, live }: { wanted: KubeObject; live: ApiObject & KubeObject },
  manager: string,
): Promise<{ applied: ApiObject & KubeObject; method: ApplyOptions["method"] }> {
  for (const method of ["apply", "merge"] as const) {
    try {
      return { applied: await kube.apply(path, wanted, { manager, method, isDryRun: true }), method };
    } catch (error) {
      if (!(error instanceof KubeError) || [0, 401].includes(error.status)) throw error;
      if (error.status !== 422 && !error.message.includes("typed patch object")) break;
    }
  }
  return { applied: applyLocally(live, wanted) as typeof live, method: "apply" };
}

/** Computes the result of an apply, without the server's defaults and webhooks. The server stores no empty values. */
function applyLocally(live: unknown, wanted: unknown): unknown {
  if (live === undefined && (isEmptyValue(wanted) || wanted === false || wanted === 0)) return undefined;
  if (Array.isArray(live) && Array.isArray(wanted) && live.length >= wanted.length && wanted.every(isRecord))
    return live.map((item, index) => (index < wanted.length ? applyLocally(item, wanted[index]) : item));
  if (!isRecord(live) || !isRecord(wanted)) return wanted;
  const appliedFields = mapValues(wanted, (value, key) => applyLocally(live[key], value));
  return { ...live, ...omitBy(appliedFields, (value) => value === undefined) };
}

function comparableContentOf({ status, metadata, ...rest }: ApiObject & KubeObject): KubeObject {
  const { name, namespace, labels, annotations = {} } = metadata;
  // The API server keeps the generation of a DaemonSet's template in an annotation.
  const { "deprecated.daemonset.template.generation": generation, ...otherAnnotations } = annotations;
  return { ...rest, metadata: { name, namespace, labels: labels ?? {}, annotations: otherAnnotations } };
}

/** Adding or removing an item shifts the others, so a list is treated as one value. */
function enclosingListPath(path: KeyPath): KeyPath {
  return typeof path.at(-1) === "number" ? path.slice(0, -1) : path;
}

/** The API server stores a Secret's `stringData` under `data`, and records its field manager there. */
function withEncodedData(object: KubeObject): KubeObject {
  if (object.kind !== "Secret" || !object.stringData) return object;
  const { stringData, ...rest } = object;
  const encodedData = mapValues(stringData as Record<string, unknown>, (text) =>
    Buffer.from(String(text)).toString("base64"),
  );
  return { ...rest, data: { ...(object.data as object), ...encodedData } };
}
