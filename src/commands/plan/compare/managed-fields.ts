// Reads `metadata.managedFields`, in which the API server records who has set each field of an object.
import type { ApiObject } from "../../../clients/kubernetes/objects";
import { isRecord, type KeyPath, valueAt } from "../../../data/values";

/**
 * The field managers of tools that people use, and of ekstack. Only its name distinguishes a tool from a controller.
 */
const TOOL_MANAGERS =
  /^(kubectl|k9s|helm|terraform|hashicorp|ekstack|lens|headlamp|dashboard|node-fetch|mozilla|curl|openapi|python|before-first-apply)/i;

export const isToolManager = (manager: string): boolean => TOOL_MANAGERS.test(manager);

/** Returns the paths of the fields that each field manager owns. */
export function fieldsByManager(live: ApiObject): { manager: string; paths: KeyPath[] }[] {
  return (live.metadata.managedFields ?? [])
    .filter(({ subresource }) => subresource !== "status")
    .map(({ manager = "", fieldsV1 }) => ({ manager, paths: ownedFieldPaths(fieldsV1, live, []) }));
}

/** An entry of `fieldsV1` names a field as `f:NAME`, and a list item as `k:` followed by the item's keys. */
function ownedFieldPaths(fieldSet: unknown, value: unknown, path: KeyPath): KeyPath[] {
  const children = Object.entries(isRecord(fieldSet) ? fieldSet : {}).filter(([key]) => key !== ".");
  if (children.length === 0) return isRecord(value) ? [] : [path];
  return children.flatMap(([key, childFieldSet]) => {
    const segment = pathSegmentOf(key, value);
    return segment === -1 ? [] : ownedFieldPaths(childFieldSet, valueAt(value, [segment]), [...path, segment]);
  });
}

function pathSegmentOf(key: string, value: unknown): string | number {
  if (key.startsWith("f:")) return key.slice(2);
  if (!key.startsWith("k:") || !Array.isArray(value)) return -1;
  const keys = Object.entries(JSON.parse(key.slice(2)) as object);
  return value.findIndex((item) => keys.every(([name, each]) => valueAt(item, [name]) === each));
}

/**
 * Returns a copy of `object` with the values of `source` at these paths. A value that `source` does not have is
 * removed.
 */
export function withValuesAt<T extends object>(object: T, paths: readonly KeyPath[], source: unknown): T {
  const copy = structuredClone(object);
  for (const path of paths) {
    path.forEach((key, depth) => {
      const parent = valueAt(copy, path.slice(0, depth));
      const value = valueAt(source, path.slice(0, depth + 1));
      if (typeof parent !== "object" || parent === null) return;
      if (depth < path.length - 1) Reflect.set(parent, key, valueAt(parent, [key]) ?? (Array.isArray(value) ? [] : {}));
      else if (value === undefined) Reflect.deleteProperty(parent, key);
      else Reflect.set(parent, key, value);
    });
  }
  return copy;
}
