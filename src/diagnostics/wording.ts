/** Joins words as `a, b or c`, or, if there are too many, as `a, b, c and 7 more`. */
export function formatList(words: readonly string[], conjunction: "and" | "or", maxItems = 5): string {
  if (words.length > maxItems + 1)
    return `${words.slice(0, maxItems).join(", ")} ${conjunction} ${words.length - maxItems} more`;
  return words.length > 1 ? `${words.slice(0, -1).join(", ")} ${conjunction} ${words.at(-1)}` : words.join("");
}

/** Joins quoted words as `"a", "b" or "c"`, without shortening the list. */
export function formatChoices(words: Iterable<unknown>): string {
  const quoted = [...words].map((word) => JSON.stringify(word));
  return formatList(quoted, "or", Infinity);
}

/** Formats a count with its noun: `1 node`, `2 nodes`. */
export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
