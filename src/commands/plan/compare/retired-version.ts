import type { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import { objectsIn, type SynthesizedStack } from "../../../clients/terraform/app";
import { objectIn } from "../../../clients/terraform/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { isListed, lossNameOf } from "../../../eks/kubernetes/loss";
import { idOf } from "../../../eks/kubernetes/object";
import { isSystemObject } from "../../../eks/kubernetes/system-objects";
import type { Difference } from "./difference";

/**
 * Finds an object that was removed from the manifests but still exists. If its API version is no longer served, the
 * provider treats the object as already deleted and deletes nothing.
 */
export async function findUndeleted(
  kube: Kubernetes,
  resource: ResourceChange,
  stack: SynthesizedStack,
): Promise<Difference | undefined> {
  const object = objectIn(resource.change.before) ?? {};
  if (await kube.pathOf(object)) return undefined;
  const id = idOf(object);
  const hasNamesake = Object.values(objectsIn(stack.json))
    .map(idOf)
    .some(({ kind, name }) => kind === id.kind && name === id.name);
  if (hasNamesake || isSystemObject(id) || isListed(lossNameOf(id), stack.sources.config.retain)) return undefined;
  const path = await kube.preferredPathOf(object);
  if (!path || !(await kube.get(path))) return undefined;
  const change = { actions: ["delete"], before: { yaml_body: JSON.stringify(object) }, after: null };
  return { change: { ...resource, change }, repair: { type: "deletion", path } };
}
