import type { AddonIssue } from "@aws-sdk/client-eks";
import type { V1Deployment } from "@kubernetes/client-node";
import type { AddonInstaller } from "../../cluster-view";
import { waitFor } from "../../host/wait";
import { ignoreStatuses, type KubeApi } from "../control/api";
import { type AddonObject, addonObjectsOf } from "./objects";

function apiPathOf({ apiVersion, kind, metadata: { name, namespace } }: AddonObject): string {
  const group = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  return `${group}${namespace ? `/namespaces/${namespace}` : ""}/${kind.toLowerCase()}s/${name}`;
}

function addonIssue(code: AddonIssue["code"], message: string, { kind, metadata }: AddonObject): AddonIssue {
  return { code, message: `${kind} ${metadata.name} ${message}`, resourceIds: [] };
}

/**
 * Installs add-ons by server-side apply, as EKS does. A conflict is a field that another manager has set to a different
 * value.
 */
export function addonInstaller(api: KubeApi): AddonInstaller {
  return {
    async install(addon, conflicts) {
      await api.create("/api/v1/namespaces", { metadata: { name: addon.namespace } }).catch(ignoreStatuses(409));
      const objects = addonObjectsOf(addon);
      const conflictingObjects: AddonObject[] = [];
      for (const object of conflicts === "OVERWRITE" ? [] : objects) {
        if (await api.wouldConflict(apiPathOf(object), object).catch(ignoreStatuses(404)))
          conflictingObjects.push(object);
      }
      if (conflicts === "NONE" && conflictingObjects.length > 0) {
        return conflictingObjects.map((object) =>
          addonIssue("ConfigurationConflict", "has fields that another manager set.", object),
        );
      }
      for (const object of objects.filter((each) => !conflictingObjects.includes(each))) {
        // The API server serves a custom resource only a moment after its CRD is stored.
        const apply = (): Promise<unknown> => api.apply(apiPathOf(object), object).catch(ignoreStatuses(404));
        await waitFor(`the API server to serve ${object.kind}`, apply, 30);
      }
      return [];
    },

    async issues(addon) {
      const issues: AddonIssue[] = [];
      for (const object of addonObjectsOf(addon).filter(({ kind }) => kind === "Deployment")) {
        const liveDeployment = await api.get<V1Deployment>(apiPathOf(object)).catch(ignoreStatuses(404));
        if (!liveDeployment) issues.push(addonIssue("K8sResourceNotFound", "is missing.", object));
        else if ((liveDeployment.status?.readyReplicas ?? 0) < (liveDeployment.spec?.replicas ?? 1)) {
          issues.push(
            addonIssue("InsufficientNumberOfReplicas", "does not have the desired number of replicas.", object),
          );
        }
      }
      return issues;
    },

    async remove(addon) {
      for (const object of addonObjectsOf(addon).reverse()) await api.delete(apiPathOf(object));
    },
  };
}
