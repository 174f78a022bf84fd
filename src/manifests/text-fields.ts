import { mapScalars, type Path } from "../data/values";
import { scopeOf } from "../eks/kubernetes/kinds";
import { groupOf } from "../eks/kubernetes/object";
import type { Sourced } from "../yaml/parse";

const TEXT_MAPS: readonly unknown[] = ["labels", "annotations", "matchLabels", "nodeSelector"];
const TEXT_MAPS_BY_KIND = new Map([
  ["ConfigMap", "data"],
  ["NodeClass", "tags"],
  ["Service", "selector"],
  ["StorageClass", "parameters"],
]);

/** Whether the field at `path` always holds a string, whatever its value looks like, as a label or a tag does. */
export function holdsText({ apiVersion, kind }: Record<string, unknown>, path: Path): boolean {
  if (typeof apiVersion !== "string" || typeof kind !== "string") return false;
  const parent = path.at(-2);
  // Outside its metadata, a custom resource may use these field names for anything.
  if (!scopeOf(groupOf(apiVersion), kind) || kind === "CustomResourceDefinition") {
    return path.length === 3 && path[0] === "metadata" && TEXT_MAPS.includes(parent);
  }
  if (kind === "NodeClass" && path.at(-1) === "owner") return true;
  return parent !== undefined && (TEXT_MAPS.includes(parent) || TEXT_MAPS_BY_KIND.get(kind) === parent);
}

/** Restores the source text of values such as `version: 1.30` and `account: 012345678901` in string-only fields. */
export function withTypedText(written: Record<string, unknown>, typedAt: Sourced["typedAt"]): Record<string, unknown> {
  return mapScalars(written, (value, path) =>
    (typeof value === "number" || typeof value === "boolean") && holdsText(written, path)
      ? (typedAt(path) ?? value)
      : value,
  ) as Record<string, unknown>;
}
