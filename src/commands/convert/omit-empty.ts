// A converted file has no keys with empty values. These functions return undefined for an empty value, which
// `OutputDraft` and `omitUndefined` then leave out.

/** Returns the mapping without its undefined values, or undefined if that leaves it empty. */
export function omitUndefined<T extends object>(data: T): Partial<T> | undefined {
  const entries = Object.entries(data).filter(([, value]) => value !== undefined);
  return entries.length ? (Object.fromEntries(entries) as Partial<T>) : undefined;
}

export function undefinedIfEmpty<T>(list: readonly T[]): T[] | undefined {
  return list.length ? [...list] : undefined;
}
