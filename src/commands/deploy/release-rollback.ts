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
 * Rolls a release back to `target`. A rollback deletes the objects that only later revisions have, so any that are not
 * disposable are first annotated to be kept.
 */
export async function restoreRevision(kube: Kubernetes, release: ReleaseId, target: ReleaseRevision): Promise<void> {
  const [latest] = await listReleaseRevisions(kube, release);
  const restored = new Set(parseChartObjects(release, target.manifest).map(objectKeyOf));
  for (const each of parseChartObjects(release, latest?.manifest ?? "")) {
    if (restored.has(objectKeyOf(each)) || isDisposableObject(each)) continue;
    const path = await kube.pathOf({
      ...each.object,
      metadata: { name: each.name, namespace: each.namespace ?? release.namespace },
    });
    const keep = { metadata: { annotations: { "helm.sh/resource-policy": "keep" } } };
    if (path) await kube.patch(path, keep).catch(ignoreNotFound);
  }
  await rollBackRelease(kube, release, target);
}

/**
 * Cleans up the revisions that an interrupted Helm left unfinished, and resolves to the names of those releases. While
 * a revision is pending, Helm refuses to start another, and an upgrade would never learn of the fields that the
 * unfinished revision had applied.
 */
export async function cleanUpUnfinishedReleases(kube: Kubernetes, releases: readonly ReleaseId[]): Promise<string[]> {
  const cleanedUp = [];
  for (const release of releases) {
    const revisions = await listReleaseRevisions(kube, release);
    const deployed = revisions.find(({ status }) => status === "deployed");
    const needsRollback = deployed !== undefined && deployed !== revisions[0];
    if (needsRollback) await restoreRevision(kube, release, deployed);
    // A rollback leaves a pending revision in the history, where the stack would take it for a running upgrade. If a
    // first install did not finish, the next install takes over its objects.
    const pending = revisions.filter(({ status }) => status.startsWith("pending-"));
    for (const { path } of pending) await kube.delete(path);
    if (needsRollback || pending.length > 0) cleanedUp.push(release.name);
  }
  return cleanedUp;
}
