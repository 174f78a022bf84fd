// Terraform's AWS provider turns a `name_prefix` into a name by appending a timestamp and a counter.
const GENERATED_SUFFIX = /[-_]?\d{18}[\da-f]{8}$/;

export function hasGeneratedSuffix(name: string): boolean {
  return GENERATED_SUFFIX.test(name);
}

/** Returns the name without its generated suffix, unless that is empty or another of `allNames` would share it. */
export function plainNameOf(name: string, allNames: string[]): string {
  const withoutSuffix = (each: string): string => each.replace(GENERATED_SUFFIX, "");
  const plainName = withoutSuffix(name);
  const isShared = allNames.some((other) => other !== name && withoutSuffix(other) === plainName);
  return plainName === "" || isShared ? name : plainName;
}
