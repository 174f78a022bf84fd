// Finds the fields that someone has added to an object with kubectl. Terraform compares only the fields that the
// manifest sets.
import type { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import type { ApiObject } from "../../../clients/kubernetes/objects";
import { isObjectChange, kubeObjectIn } from "../../../clients/terraform/objects";
import { valueAt } from "../../../data/values";
import { isBookkeepingResource, OBJECT_RESOURCE_TYPE } from "../../../eks/terraform-addresses";
import { toLabelledChange } from "../changes";
import { fieldsByManager, withValuesAt } from "../compare/managed-fields";
import type { PlanContext } from "../context";
import { describeObject } from "../describe-object";
import type { LabelledChange } from "../label";

/** The annotations that kubectl writes for its own use. */
const KUBECTL_ANNOTATION = /^(kubectl\.kubernetes\.io\/|kubernetes\.io\/change-cause$)/;

export async function findFieldsAddedByKubectl(
  kube: Kubernetes,
  stackId: string,
  context: PlanContext,
): Promise<LabelledChange[]> {
  const objects = context.changes.filter(
    (each) =>
      isObjectChange(each) && each.address.startsWith(OBJECT_RESOURCE_TYPE) && !isBookkeepingResource(each.address),
  );
  const changesPerObject = objects.map(async (resource) => {
    const before = kubeObjectIn(resource.change.before);
    const path = before && before.kind !== "Secret" && (await kube.pathOf(before));
    const live = path ? await kube.get<ApiObject>(path) : undefined;
    if (!before || !live) return [];
    const addedPaths = fieldsByManager(live)
      .filter(({ manager }) => manager.startsWith("kubectl"))
      .flatMap(({ paths }) => paths)
      .filter((path) => !KUBECTL_ANNOTATION.test(String(path.at(-1))))
      .filter((path) =>
        [before, kubeObjectIn(resource.change.after)].every((manifest) => valueAt(manifest, path) === undefined),
      );
    const after = withValuesAt(before, addedPaths, live);
    const description = describeObject(resource, { before, after }, context);
    const why = "added outside the manifests; a deploy leaves it";
    return description.fields.length
      ? [toLabelledChange(stackId, resource.address, ["harmless", why], description)]
      : [];
  });
  return (await Promise.all(changesPerObject)).flat();
}
