import { isDeepStrictEqual } from "node:util";
import { type KubeObject, kubeObjectIn } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import { isSystemObject } from "../../eks/kubernetes/system-objects";
import { HELM_HOOK_REASON } from "./chart-changes";
import { REASON_IN_PLACE, type EffectLabel, REASON_NEW } from "./label";
import { changedKeys, mergeLabels, UPDATE_LABELS } from "./update-effects";

/** The consequence of deleting an object of each kind. These texts are only shown, and no guard depends on them. */
const DELETION_EFFECTS: Record<string, string | undefined> = {
  NodePool: "its nodes are drained and terminated",
  NodeClass: "pools that use it can launch no node",
  Namespace: "everything in the namespace is deleted with it",
  PersistentVolumeClaim: "its volume may be deleted with it",
  CustomResourceDefinition: "every object of the kind is deleted with it",
};

/** Labels the change of a Kubernetes object. `live` is the object in the cluster, if it was read. */
export function labelObjectChange(resource: ResourceChange, live?: KubeObject): EffectLabel {
  const { change, action_reason } = resource;
  const before = kubeObjectIn(change.before);
  const after = kubeObjectIn(change.after);
  const kind = String((before ?? after)?.kind);
  const deletionEffect = DELETION_EFFECTS[kind];
  // A custom resource is deleted by a separate Terraform resource, so replacing the one that applies it is harmless.
  const isApplyOnly = valueAt(change.before, ["apply_only"]) === true;

  if (!change.after) {
    const isLeftInPlace = isApplyOnly && isSystemObject({ kind, ...(before?.metadata as { name: string }) });
    return isLeftInPlace
      ? ["harmless", "built into the cluster: left as it is, and no longer managed"]
      : ["destroys", deletionEffect ?? "it is deleted"];
  }
  if (change.actions.includes("delete") && !isApplyOnly) {
    const cause =
      action_reason === "replace_because_tainted"
        ? "an earlier deploy did not finish it"
        : action_reason === HELM_HOOK_REASON
          ? "Helm recreates the object of a hook at each upgrade"
          : "a field that cannot change in place has changed";
    return ["replaces", deletionEffect ? `${cause}; meanwhile ${deletionEffect}` : cause];
  }
  if (action_reason === HELM_HOOK_REASON) return ["harmless", "a hook, which Helm runs with this deploy"];
  if (!before && !live) return ["harmless", REASON_NEW];

  const update = {
    actions: ["update"],
    before: { manifest: objectBeforeAndAfter(resource, live).before },
    after: { manifest: after },
  };
  const labels = UPDATE_LABELS[kind]?.(update) ?? [];
  const [oldReplicas, newReplicas] = [live, after].map((object) => Number(valueAt(object, ["spec", "replicas"])));
  if (kind !== "NodePool" && Number(newReplicas) < Number(oldReplicas))
    labels.push(["destroys", `it goes from ${oldReplicas} pods to ${newReplicas}`]);

  if (!before) labels.unshift(["harmless", "it exists, and is taken over"]);
  return (
    mergeLabels(labels) ?? [
      "harmless",
      changedKeys(update, ["manifest"]).length ? REASON_IN_PLACE : "applied again as it is",
    ]
  );
}

/** Returns the object before and after the change, limited to the fields that its manifest sets. */
export function objectBeforeAndAfter(resource: ResourceChange, live?: KubeObject): { before?: object; after?: object } {
  const deployedObject = kubeObjectIn(resource.change.before);
  const after = kubeObjectIn(resource.change.after);
  const before = deployedObject ?? pickManifestKeys(after, live);
  return { before: before as object | undefined, after };
}

/** Returns the values of `live` at the keys that `manifest` has, which leaves out the API server's defaults. */
function pickManifestKeys(manifest: unknown, live: unknown): unknown {
  if (typeof manifest !== "object" || manifest === null || live === undefined || isDeepStrictEqual(manifest, live))
    return live;
  if (Array.isArray(manifest))
    return Array.isArray(live) ? live.map((item, index) => pickManifestKeys(manifest[index], item)) : live;
  return Object.fromEntries(
    Object.entries(manifest).map(([key, item]) => [key, pickManifestKeys(item, valueAt(live, [key]))]),
  );
}
