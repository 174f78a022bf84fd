import { uninstallRelease } from "../../clients/helm-releases";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { isObjectChange, kubeObjectIn } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import { OBJECT_RESOURCE_TYPE } from "../../eks/terraform-addresses";
import { readObjectId } from "../../eks/kubernetes/object";
import { isSystemObject } from "../../eks/kubernetes/system-objects";
import type { StateFile } from "../../project/state-file";
import { isChartRelease } from "../plan/chart-changes";
import { isDeletion } from "../plan/losses";

/**
 * Deletes the releases and objects that the plan deleted and that have left the state, if the cluster still has them.
 * The providers treat two things as already deleted: a release that they are not allowed to read, and an object whose
 * API version has been removed.
 */
export async function finishDeletions(
  kube: Kubernetes,
  plannedChanges: readonly ResourceChange[],
  state: StateFile,
): Promise<void> {
  const addressesInState = new Set(state.managedResources.map(({ type, name }) => `${type}.${name}`));
  const deletions = plannedChanges.filter(
    (each) => isDeletion(each) && !each.change.after && !addressesInState.has(each.address),
  );
  for (const resource of deletions) {
    const { before } = resource.change;
    if (isChartRelease(resource)) {
      const release = { name: String(valueAt(before, ["name"])), namespace: String(valueAt(before, ["namespace"])) };
      await uninstallRelease(kube, release);
    } else if (isObjectChange(resource) && resource.address.startsWith(OBJECT_RESOURCE_TYPE)) {
      const object = kubeObjectIn(before);
      // If the object's API version is still served, the provider has deleted the object and waited for the deletion.
      if (!object || isSystemObject(readObjectId(object)) || (await kube.pathOf(object))) continue;
      const path = await kube.preferredPathOf(object);
      if (path) await kube.delete(path);
    }
  }
}
