/** The keys and list indexes that lead to a value. */
export type KeyPath = readonly PropertyKey[];

/** Whether the value is a plain object, as parsed from YAML or JSON: not a list, and not an instance of a class. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** The value at `path`, or undefined where the data has another shape. */
export function valueAt(data: unknown, path: KeyPath): unknown {
  let value = data;
  for (const key of path) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
    value = (value as Record<PropertyKey, unknown>)[key];
  }
  return value;
}

/** Whether a mapping gives this key a value. To Kubernetes, a key with nothing after it is absent. */
export function isSet(data: unknown, key: string): boolean {
  return (valueAt(data, [key]) ?? null) !== null;
}

/** Formats a path, such as `spec.taints[0].key`. */
export function formatKeyPath(path: KeyPath): string {
  return path.map((key, i) => (typeof key === "number" ? `[${key}]` : `${i ? "." : ""}${String(key)}`)).join("");
}

/** A copy of `data` with each scalar, and optionally each key, replaced. */
export function mapScalars(
  data: unknown,
  mapScalar: (value: unknown, path: KeyPath) => unknown,
  mapKey: (name: string, path: KeyPath) => string = (name) => name,
): unknown {
  const visit = (value: unknown, path: KeyPath): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...path, index]));
    if (!isRecord(value)) return mapScalar(value, path);
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [mapKey(name, [...path, name]), visit(item, [...path, name])]),
    );
  };
  return visit(data, []);
}
