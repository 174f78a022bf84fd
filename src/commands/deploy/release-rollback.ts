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
  const settled = [];
  for (const release of releases) {
    const revisions = await listReleaseRevisions(kube, release);
    const [latest] = revisions;
    if (!latest || latest.status === "deployed") continue;
    const earlier = revisions.find(({ status }) => status === "deployed");
    if (earlier) await restoreRevision(kube, release, earlier);
    // A first install did not finish. Only its revision is deleted, because the next install takes over its objects.
    else if (latest.status.startsWith("pending-")) await kube.delete(latest.path);
    else continue;
    settled.push(release.name);
  }
  return settled;
}
