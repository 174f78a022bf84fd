// Who has set which field of an object, by the API server's own record.
import type { Stored } from "../../../clients/kubernetes/objects";
import { isRecord, type Path, valueAt } from "../../../data/values";

/** The managers of people's tools and of our own. Kubernetes tells them from a controller by nothing but the name. */
const TOOLS =
  /^(kubectl|k9s|helm|terraform|hashicorp|ekstack|lens|headlamp|dashboard|node-fetch|mozilla|curl|openapi|python|before-first-apply)/i;

export const isTool = (manager: string): boolean => TOOLS.test(manager);

/** The fields that each manager owns. */
export function fieldsByManager(live: Stored): { manager: string; paths: Path[] }[] {
  return (live.metadata.managedFields ?? [])
    .filter(({ subresource }) => subresource !== "status")
    .map(({ manager = "", fieldsV1 }) => ({ manager, paths: pathsIn(fieldsV1, live, []) }));
}

/** An entry names a field as `f:NAME`, and an item of a list as `k:` and the item's keys. */
function pathsIn(owned: unknown, value: unknown, path: Path): Path[] {
  const children = Object.entries(isRecord(owned) ? owned : {}).filter(([key]) => key !== ".");
  if (children.length === 0) return isRecord(value) ? [] : [path];
  return children.flatMap(([key, inner]) => {
    const step = stepOf(key, value);
    return step === -1 ? [] : pathsIn(inner, valueAt(value, [step]), [...path, step]);
  });
}

function stepOf(key: string, value: unknown): string | number {
  if (key.startsWith("f:")) return key.slice(2);
  if (!key.startsWith("k:") || !Array.isArray(value)) return -1;
  const keys = Object.entries(JSON.parse(key.slice(2)) as object);
  return value.findIndex((item) => keys.every(([name, each]) => valueAt(item, [name]) === each));
}

/** A copy of `object` that has at these paths what `source` has, or nothing where that has nothing. */
export function withValuesAt<T extends object>(object: T, paths: readonly Path[], source: unknown): T {
  const copy = structuredClone(object);
  for (const path of paths) {
    path.forEach((key, depth) => {
      const holder = valueAt(copy, path.slice(0, depth));
      const value = valueAt(source, path.slice(0, depth + 1));
      if (typeof holder !== "object" || holder === null) return;
      if (depth < path.length - 1) Reflect.set(holder, key, valueAt(holder, [key]) ?? (Array.isArray(value) ? [] : {}));
      else if (value === undefined) Reflect.deleteProperty(holder, key);
      else Reflect.set(holder, key, value);
    });
  }
  return copy;
}
