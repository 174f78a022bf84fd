import { type ObjectId, objectTitleOf } from "../../eks/kubernetes/object";
import { REMOVED_APIS } from "../../eks/kubernetes/removed-apis";
import { minorVersionOf, OLDEST_AUTO_MODE_MINOR } from "../../eks/versions";
import type { Rule } from "../rule";

/**
 * Reports an object whose API version this Kubernetes version has removed. Without a version, it reports only the APIs
 * that no current cluster serves.
 */
export function removedApiIn(
  object: ObjectId,
  version = `1.${OLDEST_AUTO_MODE_MINOR}`,
): { message: string; fix: string } | undefined {
  if (!object.apiVersion.includes("beta")) return undefined;
  const removal = REMOVED_APIS.find(({ apiVersion, kind }) => apiVersion === object.apiVersion && kind === object.kind);
  if (!removal || removal.minor > minorVersionOf(version)) return undefined;
  const message = `${objectTitleOf(object)} is on ${removal.apiVersion}, which Kubernetes 1.${removal.minor} removed.`;
  return { message, fix: `write ${removal.successor}, and check its fields.` };
}

export const removedApiRules: Rule[] = [
  {
    id: "api-removed",
    severity: "error",
    about: "The cluster's Kubernetes no longer serves the kind in this API version.",
    reads: ["version"],
    *check({ manifests, config }) {
      for (const manifest of manifests) {
        const violation = removedApiIn(manifest, config?.version);
        if (violation) yield { manifest, path: ["apiVersion"], ...violation };
      }
    },
  },
];
