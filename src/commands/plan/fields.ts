// Helpers that read the before and after values of a change, and find the fields in which they differ.
import { isDeepStrictEqual } from "node:util";
import type { Change } from "../../clients/terraform/plan-json";
import { isRecord, type Path } from "../../data/values";
import type { Field } from "./label";

export { SENSITIVE } from "../../diagnostics/mask";

export const UNKNOWN = "(known after deploy)";
/** The placeholder for the old value of a resource that exists, but that no plan has read yet. */
export const UNREAD = "(as it is now)";

/** Returns the resource's planned attributes, with `UNKNOWN` for each value that is known only after the apply. */
export function afterOf({ after, after_unknown }: Change): unknown {
  const merged = (value: unknown, marks: unknown): unknown => {
    if (marks === true) return UNKNOWN;
    if (Array.isArray(marks) && Array.isArray(value)) return value.map((item, index) => merged(item, marks[index]));
    if (!isRecord(marks) || !isRecord(value)) return value;
    return Object.fromEntries(Object.keys({ ...value, ...marks }).map((key) => [key, merged(value[key], marks[key])]));
  };
  return merged(after, after_unknown);
}

export function isUnknown(value: unknown): boolean {
  return JSON.stringify(value ?? null).includes(UNKNOWN);
}

/** Whether a value is absent. Providers write that as null, an empty string, an empty list or an empty object. */
export function isEmpty(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.keys(value).length === 0;
  return (value ?? "") === "";
}

/** Returns a list as it is, a single value as a list of one, and an absent value as an empty list. */
export function itemsOf<T = string>(value: unknown): T[] {
  return (isEmpty(value) ? [] : [value].flat()) as T[];
}

/** Whether `after` has an item that `before` does not have. */
export function gains(before: unknown, after: unknown): boolean {
  return itemsOf(after).some((item) => !itemsOf(before).some((old) => isDeepStrictEqual(old, item)));
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((key, index) => path[index] === key);
}

export function overlaps(a: Path, b: Path): boolean {
  return startsWith(a, b) || startsWith(b, a);
}

/** Returns the smallest parts in which two values differ. A list of scalars is treated as one value. */
export function differences(before: unknown, after: unknown, path: Path = []): Field[] {
  if (isDeepStrictEqual(before ?? null, after ?? null)) return [];
  const [old, next] = [before ?? {}, after ?? {}];
  const parts =
    isRecord(old) && isRecord(next)
      ? Object.keys({ ...old, ...next }).flatMap((key) => differences(old[key], next[key], [...path, key]))
      : isListOfRecords(before) && isListOfRecords(after)
        ? itemDifferences(before, after, path)
        : [];
  const isWhole = parts.length === 0 && (path.length > 0 || !isRecord(old));
  return isWhole ? [{ path, before: before ?? null, after: after ?? null, risks: [] }] : parts;
}

function isListOfRecords(value: unknown): value is object[] {
  return Array.isArray(value) && value.every(isRecord);
}

/**
 * Compares two lists of objects. Unchanged items are left out, so that inserting one item does not shift all the
 * others. The remaining items are paired in order.
 */
function itemDifferences(before: object[], after: object[], path: Path): Field[] {
  const only = (own: object[], others: object[]): [number, object][] =>
    [...own.entries()].filter(([, item]) => !others.some((other) => isDeepStrictEqual(item, other)));
  const [gone, come] = [only(before, after), only(after, before)];
  return [...Array(Math.max(gone.length, come.length)).keys()].flatMap((turn): Field[] => {
    const [[oldIndex, old] = [], [index, next] = []] = [gone[turn], come[turn]];
    const at = [...path, index ?? oldIndex ?? 0];
    return old && next
      ? differences(old, next, at)
      : [{ path: at, before: old ?? null, after: next ?? null, risks: [] }];
  });
}
