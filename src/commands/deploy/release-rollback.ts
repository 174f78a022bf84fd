// Rolls a Helm release back to a revision that was deployed successfully.
import {
  type ReleaseId,
  type ReleaseRevision,
  listReleaseRevisions,
  rollBackRelease,
} from "../../clients/helm-releases";
import { ignoreNotFound } from "../../clients/errors";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { isDisposableObject } from "../../eks/disposable";
import { objectKeyOf } from "../../eks/kubernetes/object";
import { parseChartObjects } from "../charts/render";

/**
 * Rolls a release back to `targetRevision`. A rollback deletes the objects that only later revisions have, so any that are not
 * disposable are first annotated to be kept.
 */
export async function restoreRevision(
  kube: Kubernetes,
  release: ReleaseId,
  targetRevision: ReleaseRevision,
): Promise<void> {
  const [latestRevision] = await listReleaseRevisions(kube, release);
  const targetObjectKeys = new Set(parseChartObjects(release, targetRevision.manifest).map(objectKeyOf));
  for (const chartObject of parseChartObjects(release, latestRevision?.manifest ?? "")) {
    if (targetObjectKeys.has(objectKeyOf(chartObject)) || isDisposableObject(chartObject)) continue;
    const path = await kube.pathOf({
      ...chartObject.object,
      metadata: { name: chartObject.name, namespace: chartObject.namespace ?? release.namespace },
    });
    const keepPolicyPatch = { metadata: { annotations: { "helm.sh/resource-policy": "keep" } } };
    if (path) await kube.patch(path, keepPolicyPatch).catch(ignoreNotFound);
  }
  await rollBackRelease(kube, release, targetRevision);
}

/**
 * Cleans up the revisions that an interrupted Helm left unfinished, and resolves to the names of those releases. While
 * a revision is pending, Helm refuses to start another, and an upgrade would never learn of the fields that the
 * unfinished revision had applied.
 */
export async function cleanUpUnfinishedReleases(kube: Kubernetes, releases: readonly ReleaseId[]): Promise<string[]> {
  const cleanedReleaseNames = [];
  for (const release of releases) {
    const revisions = await listReleaseRevisions(kube, release);
    const deployedRevision = revisions.find(({ status }) => status === "deployed");
    const needsRollback = deployedRevision !== undefined && deployedRevision !== revisions[0];
    if (needsRollback) await restoreRevision(kube, release, deployedRevision);
    // A rollback leaves a pending revision in the history, where the stack would take it for a running upgrade. If a
    // first install did not finish, the next install takes over its objects.
    const pendingRevisions = revisions.filter(({ status }) => status.startsWith("pending-"));
    for (const { path } of pendingRevisions) await kube.delete(path);
    if (needsRollback || pendingRevisions.length > 0) cleanedReleaseNames.push(release.name);
  }
  return cleanedReleaseNames;
}
