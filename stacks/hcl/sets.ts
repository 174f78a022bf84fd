// Sets of ids and ARNs, any of which may be a token.
import { Lazy } from "cdktf";
import { hasToken } from "../../src/data/tokens";
import { type Expr, isListTokenMarker, tf } from "./expression";

/**
 * Sorts the values and removes duplicates, so that reordering a list plans no change. If any is a token, Terraform does
 * the sorting.
 */
export function sortedUnique(values: readonly string[]): string[] {
  return hasToken(values) ? tf`sort(distinct(${values}))`.list : [...new Set(values)].sort();
}

/** Returns a `for_each` key, which must be known at plan. The key of a token is the text of its reference. */
export function forEachKeyOf(value: string): string {
  if (!hasToken(value)) return value;
  return Lazy.stringValue({ produce: (context) => String(context.resolve(value)).replace(/[^\w.:/-]+/g, "") });
}

/** Returns the values as a map for `for_each`. If they include a list token, they are keyed by index. */
export function forEachMapOf(values: readonly string[]): Expr {
  if (values.some(isListTokenMarker)) return tf`{for index, value in ${values} : index => value}`;
  return tf`${Object.fromEntries([...new Set(values)].map((value) => [forEachKeyOf(value), value]))}`;
}
