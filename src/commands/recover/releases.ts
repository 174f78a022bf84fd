import { revisionsOf } from "../../clients/helm";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { pathOf } from "../../clients/kubernetes/objects";
import type { Chart } from "../../project/charts";

/** A Helm that was killed leaves its revision pending, and every later one then refuses to begin. Resolves to the charts' names. */
export async function dropPendingRevisions(kube: Kubernetes, charts: readonly Chart[]): Promise<string[]> {
  const mended = [];
  for (const { name, namespace } of charts) {
    const pending = await revisionsOf(kube, name, namespace, "pending-install,pending-upgrade,pending-rollback");
    for (const revision of pending) await kube.delete(pathOf("/api/v1/secrets", revision));
    if (pending.length) mended.push(name);
  }
  return mended;
}
