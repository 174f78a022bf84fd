import { valueAt } from "../data/values";
import { ACCOUNT_ID_PLACEHOLDER } from "../eks/placeholders";
import { fillPlaceholders, type PlaceholderValues } from "../yaml/placeholders";
import { isStringField } from "./string-fields";

/** Set this to "false" on an object whose `${…}` are not placeholders, such as a ConfigMap with a shell script. */
export const FILL_ANNOTATION = "ekstack/fill";

/** Dummy values for the built-in placeholders. Offline, they replace values that only the deployed cluster has. */
export const DUMMY_VALUES = {
  cluster_name: "cluster-name",
  region: "region",
  account_id: ACCOUNT_ID_PLACEHOLDER,
  partition: "aws",
  vpc_id: "vpc-00000000000000000",
  node_role_name: "node-role-name",
  node_security_group_id: "sg-00000000000000000",
  private_subnet_terms: [{ id: "subnet-00000000000000000" }],
};

export type BuiltInPlaceholder = keyof typeof DUMMY_VALUES;

export function hasPlaceholdersDisabled(rawObject: unknown): boolean {
  const value = valueAt(rawObject, ["metadata", "annotations", FILL_ANNOTATION]);
  return value === false || value === "false";
}

export function fillManifest(
  rawObject: Record<string, unknown>,
  values: PlaceholderValues,
): ReturnType<typeof fillPlaceholders> {
  return hasPlaceholdersDisabled(rawObject)
    ? { object: rawObject, unfilled: [] }
    : fillPlaceholders(rawObject, values, (path) => isStringField(rawObject, path));
}
