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
 * Deletes what the plan deleted and the state has dropped, if the cluster still has it. The providers take a release that
 * they may not read, and an object whose API version was retired, for one that has gone.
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
      // An object that its own version still serves was deleted by the provider, which waits for that.
      if (!object || isSystemObject(idOf(object)) || (await kube.pathOf(object))) continue;
      const path = await kube.preferredPathOf(object);
      if (path) await kube.delete(path);
    }
  }
}
