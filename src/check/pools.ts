import { memoize } from "es-toolkit/function/memoize";
import { isRecord, type KeyPath } from "../data/values";
import { isKind } from "../eks/kubernetes/object";
import type { PoolRequirement } from "../fit/pool-types";
import { listAt, type Manifest, textAt } from "../manifests/manifest";

export const NODE_SPEC_PATH = ["spec", "template", "spec"];
export const NODE_CLASS_REF_PATH = [...NODE_SPEC_PATH, "nodeClassRef"];
export const NODE_LABELS_PATH = ["spec", "template", "metadata", "labels"];

/** Whether a pool is for a Karpenter that the user runs. None of Auto Mode's rules hold for it. */
export function isSelfManagedKarpenterPool(manifest: Manifest): boolean {
  if (!isKind(manifest, "NodePool")) return false;
  const group = textAt(manifest, [...NODE_CLASS_REF_PATH, "group"]);
  const kind = textAt(manifest, [...NODE_CLASS_REF_PATH, "kind"]);
  if (group === "eks.amazonaws.com" || kind === "NodeClass") return false;
  // Auto Mode never had v1beta1, where a reference needed no kind.
  return Boolean(kind?.endsWith("NodeClass")) || manifest.apiVersion.endsWith("/v1beta1");
}

export const autoModePools = memoize((manifests: readonly Manifest[]): Manifest[] =>
  manifests.filter((manifest) => isKind(manifest, "NodePool") && !isSelfManagedKarpenterPool(manifest)),
);

export interface RequirementWithPath extends PoolRequirement {
  values: string[];
  path: KeyPath;
}

/** Returns a pool's requirements, without the malformed ones, which the rule `field-invalid` reports. */
export const requirementsOf = memoize((pool: Manifest): RequirementWithPath[] => {
  const requirementsPath = [...NODE_SPEC_PATH, "requirements"];
  return listAt(pool, requirementsPath).flatMap((item, index) => {
    const { key, operator, values: rawValues, minValues } = isRecord(item) ? item : {};
    const values = rawValues ?? [];
    if (typeof key !== "string" || typeof operator !== "string") return [];
    if (!Array.isArray(values) || !values.every((value) => typeof value === "string")) return [];
    return {
      key,
      operator,
      values,
      minValues: typeof minValues === "number" ? minValues : undefined,
      path: [...requirementsPath, index],
    };
  });
});

/** Returns a message and a fix if the API server would refuse the requirement's values. */
export function requirementValuesError({
  operator,
  values = [],
  minValues = 0,
}: PoolRequirement): [string, string] | undefined {
  if (operator === "In" && values.length === 0) return ["has no values", "list some, or use Exists."];
  if (operator === "In" && values.length < minValues) {
    return [`lists fewer values than its minValues of ${minValues}`, "list more, or lower minValues."];
  }
  if ((operator === "Gt" || operator === "Lt") && !(values.length === 1 && /^\+?\d+$/.test(values[0] ?? ""))) {
    return ["needs exactly one whole number, 0 or more", 'write it like `values: ["4"]`.'];
  }
  return undefined;
}
