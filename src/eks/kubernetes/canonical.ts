import { isRecord, mapScalars, type KeyPath, valueAt } from "../../data/values";
import { canonicalDuration } from "./duration";
import { scopeOfKind } from "./kinds";
import { isKind, type KubernetesObject } from "./object";
import { canonicalQuantity } from "./quantity";
import { apiTypeOfKind, apiTypeOfField } from "./types";

const QUANTITY_MAPS: readonly unknown[] = ["limits", "requests", "hard", "capacity", "overhead", "podFixed"];
const QUANTITY_FIELDS: readonly unknown[] = ["sizeLimit", "averageValue", "divisor"];
const SERVER_SET_METADATA = [
  "creationTimestamp",
  "deletionGracePeriodSeconds",
  "deletionTimestamp",
  "generation",
  "managedFields",
  "resourceVersion",
  "selfLink",
  "uid",
];
const BOOKKEEPING_ANNOTATIONS = [
  "deployment.kubernetes.io/revision",
  "deprecated.daemonset.template.generation",
  "kubectl.kubernetes.io/last-applied-configuration",
];
/** When one of these fields is an empty string, a controller fills it in. */
const CONTROLLER_FILLED_FIELDS = ["caBundle", "nodeName", "volumeName"];

/**
 * Returns an object in the form that is applied: with the value types that the API server expects, and without the
 * fields that the server or a controller owns. Such a field would show as changed in every plan, and each deploy would
 * take it from its owner again.
 */
export function canonicalObject(manifest: KubernetesObject): Record<string, unknown> {
  const { status, ...object } = manifest.object;
  const { namespace, ...metadata } = omitKeys(object.metadata, SERVER_SET_METADATA);
  if (isRecord(metadata.annotations)) metadata.annotations = omitKeys(metadata.annotations, BOOKKEEPING_ANNOTATIONS);
  object.metadata = { ...metadata, ...(manifest.namespace && { namespace: namespace || manifest.namespace }) };
  if (manifest.kind === "ClusterRole" && object.aggregationRule) delete object.rules;
  const coercedObject = coerceToApiType(object, apiTypeOfKind(manifest)) as Record<string, unknown>;
  if (!scopeOfKind(manifest.group, manifest.kind) || manifest.kind === "CustomResourceDefinition") return coercedObject;

  const isQuantity = (path: KeyPath): boolean =>
    QUANTITY_MAPS.includes(path.at(-2)) ||
    QUANTITY_FIELDS.includes(path.at(-1)) ||
    (manifest.kind === "LimitRange" && path.length === 5);
  const isDuration = (path: KeyPath): boolean =>
    isKind(manifest, "NodePool") && (path.at(-1) === "terminationGracePeriod" || path.at(-1) === "duration");

  return mapScalars(coercedObject, (value, path) => {
    if (path[0] !== "spec" || path.includes("labels") || path.includes("annotations")) return value;
    if (isQuantity(path)) return canonicalQuantity(value) ?? value;
    return isDuration(path) ? (canonicalDuration(value) ?? value) : value;
  }) as Record<string, unknown>;
}

function omitKeys(data: unknown, keys: readonly string[]): Record<string, unknown> {
  return Object.fromEntries(Object.entries(isRecord(data) ? data : {}).filter(([key]) => !keys.includes(key)));
}

/** Converts values to their API types: `port: "80"` becomes a number, and `value: 80` a string. Drops null keys. */
function coerceToApiType(value: unknown, type = "any"): unknown {
  if (Array.isArray(value)) {
    const items = type === "[]V1EnvVar" ? dedupeEnvVars(value) : value;
    return items.map((item, index) => coerceToApiType(item, apiTypeOfField(type, index)));
  }
  if (isRecord(value)) {
    const isBlank = (key: string): boolean =>
      value[key] === "" && CONTROLLER_FILLED_FIELDS.includes(key) && /^V\d/.test(type);
    const entries = Object.entries(value).filter(([key, item]) => item !== null && !isBlank(key));
    return Object.fromEntries(entries.map(([key, item]) => [key, coerceToApiType(item, apiTypeOfField(type, key))]));
  }
  if (typeof value !== "string") return type === "string" && value !== null ? String(value) : value;
  if ((type === "number" || type === "IntOrString") && /^-?\d+$/.test(value)) return Number(value);
  return type === "boolean" && /^(true|false)$/.test(value) ? value === "true" : value;
}

/**
 * Removes duplicate environment variables, which server-side apply rejects. The kubelet uses the last one, so the
 * earlier ones are dropped unless a `$(NAME)` refers to the variable.
 */
function dedupeEnvVars(variables: unknown[]): unknown[] {
  const names = variables.map((each) => String(valueAt(each, ["name"])));
  const isReferenced = (name: string): boolean => JSON.stringify(variables).includes(`$(${name})`);
  return variables.filter(
    (_, index) => !names.includes(names[index] ?? "", index + 1) || isReferenced(names[index] ?? ""),
  );
}
