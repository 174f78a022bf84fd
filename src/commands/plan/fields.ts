// Helpers that read the before and after values of a change, and find the fields in which they differ.
import { isDeepStrictEqual } from "node:util";
import type { PlannedChange } from "../../clients/terraform/plan-json";
import { isRecord, type KeyPath } from "../../data/values";
import type { FieldChange } from "./label";

export { SENSITIVE } from "../../diagnostics/mask";

export const UNKNOWN_VALUE = "(known after deploy)";
/** The placeholder for the old value of a resource that exists, but that no plan has read yet. */
export const UNREAD_VALUE = "(as it is now)";

/** Returns the resource's planned attributes, with `UNKNOWN_VALUE` for values known only after the apply. */
export function plannedValuesOf({ after, after_unknown }: PlannedChange): unknown {
  const fillUnknowns = (value: unknown, unknownFlags: unknown): unknown => {
    if (unknownFlags === true) return UNKNOWN_VALUE;
    if (Array.isArray(unknownFlags) && Array.isArray(value))
      return value.map((item, index) => fillUnknowns(item, unknownFlags[index]));
    if (!isRecord(unknownFlags) || !isRecord(value)) return value;
    return Object.fromEntries(
      Object.keys({ ...value, ...unknownFlags }).map((key) => [key, fillUnknowns(value[key], unknownFlags[key])]),
    );
  };
  return fillUnknowns(after, after_unknown);
}

export function containsUnknown(value: unknown): boolean {
  return JSON.stringify(value ?? null).includes(UNKNOWN_VALUE);
}

/** Whether a value is absent. Providers write that as null, an empty string, an empty list or an empty object. */
export function isEmptyValue(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.keys(value).length === 0;
  return (value ?? "") === "";
}

/** Returns a list as it is, a single value as a list of one, and an absent value as an empty list. */
export function asList<T = string>(value: unknown): T[] {
  return (isEmptyValue(value) ? [] : [value].flat()) as T[];
}

/** Whether `after` has an item that `before` does not have. */
export function gainsItems(before: unknown, after: unknown): boolean {
  return asList(after).some((item) => !asList(before).some((old) => isDeepStrictEqual(old, item)));
}

export function pathStartsWith(path: KeyPath, prefix: KeyPath): boolean {
  return prefix.every((key, index) => path[index] === key);
}

export function pathsOverlap(a: KeyPath, b: KeyPath): boolean {
  return pathStartsWith(a, b) || pathStartsWith(b, a);
}

/** Returns the smallest parts in which two values differ. A list of scalars is treated as one value. */
export function diffFields(before: unknown, after: unknown, path: KeyPath = []): FieldChange[] {
  if (isDeepStrictEqual(before ?? null, after ?? null)) return [];
  const oldValue = before ?? {};
  const newValue = after ?? {};
  const nestedChanges =
    isRecord(oldValue) && isRecord(newValue)
      ? Object.keys({ ...oldValue, ...newValue }).flatMap((key) =>
          diffFields(oldValue[key], newValue[key], [...path, key]),
        )
      : isListOfRecords(before) && isListOfRecords(after)
        ? diffListItems(before, after, path)
        : [];
  const isSingleValue = nestedChanges.length === 0 && (path.length > 0 || !isRecord(oldValue));
  return isSingleValue ? [{ path, before: before ?? null, after: after ?? null, risks: [] }] : nestedChanges;
}

function isListOfRecords(value: unknown): value is object[] {
  return Array.isArray(value) && value.every(isRecord);
}

/**
 * Compares two lists of objects. Unchanged items are left out, so that inserting one item does not shift all the
 * others. The remaining items are paired in order.
 */
function diffListItems(before: object[], after: object[], path: KeyPath): FieldChange[] {
  const entriesOnlyIn = (items: object[], otherItems: object[]): [number, object][] =>
    [...items.entries()].filter(([, item]) => !otherItems.some((other) => isDeepStrictEqual(item, other)));
  const removedEntries = entriesOnlyIn(before, after);
  const addedEntries = entriesOnlyIn(after, before);
  return [...Array(Math.max(removedEntries.length, addedEntries.length)).keys()].flatMap((pairIndex): FieldChange[] => {
    const [oldIndex, oldItem] = removedEntries[pairIndex] ?? [];
    const [index, newItem] = addedEntries[pairIndex] ?? [];
    const itemPath = [...path, index ?? oldIndex ?? 0];
    return oldItem && newItem
      ? diffFields(oldItem, newItem, itemPath)
      : [{ path: itemPath, before: oldItem ?? null, after: newItem ?? null, risks: [] }];
  });
}
