import type { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import { kubeObjectsInStack, type SynthesizedStack } from "../../../clients/terraform/app";
import { kubeObjectIn } from "../../../clients/terraform/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { isCoveredByList, lossNameOf } from "../../../eks/kubernetes/loss-names";
import { readObjectId } from "../../../eks/kubernetes/object";
import { isSystemObject } from "../../../eks/kubernetes/system-objects";
import type { ClusterDifference } from "./difference";

/**
 * Finds an object that was removed from the manifests but still exists. If its API version is no longer served, the
 * provider treats the object as already deleted and deletes nothing.
 */
export async function findUndeletedObject(
  kube: Kubernetes,
  resource: ResourceChange,
  stack: SynthesizedStack,
): Promise<ClusterDifference | undefined> {
  const object = kubeObjectIn(resource.change.before) ?? {};
  if (await kube.pathOf(object)) return undefined;
  const id = readObjectId(object);
  const isStillDeclared = Object.values(kubeObjectsInStack(stack.json))
    .map(readObjectId)
    .some(({ kind, name }) => kind === id.kind && name === id.name);
  if (isStillDeclared || isSystemObject(id) || isCoveredByList(lossNameOf(id), stack.sources.config.retain))
    return undefined;
  const path = await kube.preferredPathOf(object);
  if (!path || !(await kube.get(path))) return undefined;
  const change = { actions: ["delete"], before: { yaml_body: JSON.stringify(object) }, after: null };
  return { change: { ...resource, change }, repair: { type: "deletion", path } };
}
