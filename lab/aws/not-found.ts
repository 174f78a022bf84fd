/** A `catch` handler for an AWS call whose resource may not exist. It rethrows every other error. */
export function undefinedIfAbsent(error: Error): undefined {
  // Auto Scaling has no error of its own for a missing group.
  const isMissingGroup = error.name === "ValidationError" && error.message.includes("not found");
  if (!isMissingGroup && !/NotFound|NoSuchEntity/.test(error.name)) throw error;
  return undefined;
}
