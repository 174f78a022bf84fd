import { mapScalars, type KeyPath } from "../data/values";
import { scopeOfKind } from "../eks/kubernetes/kinds";
import { apiGroupOf } from "../eks/kubernetes/object";
import type { ParsedDocument } from "../yaml/parse";

const STRING_MAPS: readonly unknown[] = ["labels", "annotations", "matchLabels", "nodeSelector"];
const STRING_MAPS_BY_KIND = new Map([
  ["ConfigMap", "data"],
  ["NodeClass", "tags"],
  ["Service", "selector"],
  ["StorageClass", "parameters"],
]);

/** Whether the field at `path` always holds a string, whatever its value looks like, as a label or a tag does. */
export function isStringField({ apiVersion, kind }: Record<string, unknown>, path: KeyPath): boolean {
  if (typeof apiVersion !== "string" || typeof kind !== "string") return false;
  const parent = path.at(-2);
  // Outside its metadata, a custom resource may use these field names for anything.
  if (!scopeOfKind(apiGroupOf(apiVersion), kind) || kind === "CustomResourceDefinition") {
    return path.length === 3 && path[0] === "metadata" && STRING_MAPS.includes(parent);
  }
  if (kind === "NodeClass" && path.at(-1) === "owner") return true;
  return parent !== undefined && (STRING_MAPS.includes(parent) || STRING_MAPS_BY_KIND.get(kind) === parent);
}

/** Restores the source text of values such as `version: 1.30` and `account: 012345678901` in string-only fields. */
export function restoreStringFields(
  rawObject: Record<string, unknown>,
  sourceTextAt: ParsedDocument["sourceTextAt"],
): Record<string, unknown> {
  return mapScalars(rawObject, (value, path) =>
    (typeof value === "number" || typeof value === "boolean") && isStringField(rawObject, path)
      ? (sourceTextAt(path) ?? value)
      : value,
  ) as Record<string, unknown>;
}
