import { valueAt } from "../data/values";
import { ACCOUNT_STAND_IN } from "../eks/stand-ins";
import { fill, type Values } from "../yaml/placeholders";
import { holdsText } from "./text-fields";

/** Set this to "false" on an object whose `${…}` are not placeholders, such as a ConfigMap with a shell script. */
export const FILL_ANNOTATION = "ekstack/fill";

/** Dummy values for the built-in placeholders. Offline, they replace values that only the deployed cluster has. */
export const STAND_INS = {
  cluster_name: "cluster-name",
  region: "region",
  account_id: ACCOUNT_STAND_IN,
  partition: "aws",
  vpc_id: "vpc-00000000000000000",
  node_role_name: "node-role-name",
  node_security_group_id: "sg-00000000000000000",
  private_subnet_terms: [{ id: "subnet-00000000000000000" }],
};

export type BuiltIn = keyof typeof STAND_INS;

export function isFillOff(written: unknown): boolean {
  const value = valueAt(written, ["metadata", "annotations", FILL_ANNOTATION]);
  return value === false || value === "false";
}

export function fillManifest(written: Record<string, unknown>, values: Values): ReturnType<typeof fill> {
  return isFillOff(written)
    ? { object: written, unfilled: [] }
    : fill(written, values, (path) => holdsText(written, path));
}
