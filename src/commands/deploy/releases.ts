// Brings a release back to a revision that was deployed whole.
import { type ReleaseId, type Revision, revisionsOf, rollBack } from "../../clients/helm-releases";
import { ifMissing } from "../../clients/errors";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { isDisposableObject } from "../../eks/disposable";
import { identityOf } from "../../eks/kubernetes/object";
import { objectsOf } from "../charts/render";

/** A rollback deletes the objects that only later revisions have. Those that are not disposable are marked to stay. */
export async function restoreRevision(kube: Kubernetes, release: ReleaseId, target: Revision): Promise<void> {
  const [latest] = await revisionsOf(kube, release);
  const restored = new Set(objectsOf(release, target.manifest).map(identityOf));
  for (const each of objectsOf(release, latest?.manifest ?? "")) {
    if (restored.has(identityOf(each)) || isDisposableObject(each)) continue;
    const path = await kube.pathOf({
      ...each.object,
      metadata: { name: each.name, namespace: each.namespace ?? release.namespace },
    });
    const keep = { metadata: { annotations: { "helm.sh/resource-policy": "keep" } } };
    if (path) await kube.patch(path, keep).catch(ifMissing);
  }
  await rollBack(kube, release, target);
}

/**
 * Finishes what an interrupted Helm left, and resolves to the names of those releases. While a revision is pending every
 * later one refuses to begin, and an upgrade would never learn of the fields that this one had applied.
 */
export async function settleReleases(kube: Kubernetes, releases: readonly ReleaseId[]): Promise<string[]> {
  const settled = [];
  for (const release of releases) {
    const revisions = await revisionsOf(kube, release);
    const [latest] = revisions;
    if (!latest || latest.status === "deployed") continue;
    const earlier = revisions.find(({ status }) => status === "deployed");
    if (earlier) await restoreRevision(kube, release, earlier);
    // The next install takes over the objects of a first one that did not finish.
    else if (latest.status.startsWith("pending-")) await kube.delete(latest.path);
    else continue;
    settled.push(release.name);
  }
  return settled;
}
