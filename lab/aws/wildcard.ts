/** Whether the text fits a pattern of an EC2 filter or an IAM policy: `*` is any run of characters, and `?` any one. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const source = pattern.replace(/[^\w\s]/g, (sign) => ({ "*": ".*", "?": "." })[sign] ?? `\\${sign}`);
  return new RegExp(`^${source}$`).test(text);
}

/** Whether a statement's `Action` names this action. IAM ignores case in actions. */
export function matchesAction(patterns: string | string[] | undefined, action: string): boolean {
  return [patterns ?? []].flat().some((pattern) => matchesWildcard(pattern.toLowerCase(), action.toLowerCase()));
}
