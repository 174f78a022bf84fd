import { GENERATED_NAME_SUFFIX } from "../../../eks/names";

const GENERATED_SUFFIX = new RegExp(`[-_]?${GENERATED_NAME_SUFFIX}`);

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
