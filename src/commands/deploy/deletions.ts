import { uninstall } from "../../clients/helm-releases";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { isObjectChange, objectIn } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import { OBJECT_TYPE } from "../../eks/addresses";
import { idOf } from "../../eks/kubernetes/object";
import { isSystemObject } from "../../eks/kubernetes/system-objects";
import type { StateFile } from "../../project/state-file";
import { isChart } from "../plan/chart-changes";
import { isDeletion } from "../plan/losses";

/**
 * Deletes the releases and objects that the plan deleted and that have left the state, if the cluster still has them.
 * The providers treat two things as already deleted: a release that they are not allowed to read, and an object whose
 * API version has been removed.
 */
export async function finishDeletions(
  kube: Kubernetes,
  planned: readonly ResourceChange[],
  state: StateFile,
): Promise<void> {
  const held = new Set(state.made.map(({ type, name }) => `${type}.${name}`));
  const dropped = planned.filter((each) => isDeletion(each) && !each.change.after && !held.has(each.address));
  for (const resource of dropped) {
    const { before } = resource.change;
    if (isChart(resource)) {
      const release = { name: String(valueAt(before, ["name"])), namespace: String(valueAt(before, ["namespace"])) };
      await uninstall(kube, release);
    } else if (isObjectChange(resource) && resource.address.startsWith(OBJECT_TYPE)) {
      const object = objectIn(before);
      // If the object's API version is still served, the provider has deleted the object and waited for the deletion.
      if (!object || isSystemObject(idOf(object)) || (await kube.pathOf(object))) continue;
      const path = await kube.preferredPathOf(object);
      if (path) await kube.delete(path);
    }
  }
}
