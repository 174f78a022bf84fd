// Diagnoses Helm releases whose last operation failed or never finished.
import { uniqBy } from "es-toolkit/array/uniqBy";
import { listReleaseRevisions } from "../../clients/helm-releases";
import type { ApiObject } from "../../clients/kubernetes/objects";
import type { Config } from "../../config/resolve";
import { type Diagnosis, isOverdue } from "./diagnosis";
import type { DoctorSnapshot } from "./snapshot";

export async function diagnoseReleases({ kube, now }: DoctorSnapshot, { charts }: Config): Promise<Diagnosis[]> {
  const labelSelector = "owner=helm,status notin (deployed,superseded,uninstalled)";
  const secrets = await kube.list<ApiObject>("/api/v1/secrets", { labelSelector });
  const releases = secrets
    .filter(({ metadata }) => metadata.labels?.status === "failed" || isOverdue(metadata.creationTimestamp, now))
    .map(({ metadata: { namespace = "", labels } }) => ({ name: labels?.name ?? "", namespace }));
  const diagnoses = uniqBy(releases, ({ name, namespace }) => `${namespace}/${name}`).map(
    async ({ name, namespace }): Promise<Diagnosis[]> => {
      const [newest] = await listReleaseRevisions(kube, { name, namespace });
      if (!newest || newest.status === "deployed") return [];
      const isConfigured = Object.hasOwn(charts, name);
      // Helm's own description of the failure may quote a Secret, so it is not printed.
      const historyHint = `see \`helm history --namespace ${namespace} ${name}\`.`;
      return [
        {
          rule: "release-failed",
          about: { kind: "chart", name },
          message: `Helm release ${namespace}/${name} is ${newest.status}, at revision ${newest.version}.`,
          fix: `${historyHint} ${isConfigured ? "Then run `ekstack recover`, and deploy." : "Then upgrade it or roll it back."}`,
        },
      ];
    },
  );
  return (await Promise.all(diagnoses)).flat();
}
