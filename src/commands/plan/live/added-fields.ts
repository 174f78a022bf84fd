// Finds the fields that someone has added to an object with kubectl. Terraform compares only the fields that the
// manifest sets.
import type { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import type { Stored } from "../../../clients/kubernetes/objects";
import { isObjectChange, objectIn } from "../../../clients/terraform/objects";
import { valueAt } from "../../../data/values";
import { isOurRecord, OBJECT_TYPE } from "../../../eks/addresses";
import { labelled } from "../changes";
import { fieldsByManager, withValuesAt } from "../compare/managed-fields";
import type { PlanContext } from "../context";
import { describeObject } from "../describe-object";
import type { LabelledChange } from "../label";

/** The annotations that kubectl writes for its own use. */
const KUBECTL_NOTE = /^(kubectl\.kubernetes\.io\/|kubernetes\.io\/change-cause$)/;

export async function addedFields(kube: Kubernetes, stack: string, around: PlanContext): Promise<LabelledChange[]> {
  const objects = around.changes.filter(
    (each) => isObjectChange(each) && each.address.startsWith(OBJECT_TYPE) && !isOurRecord(each.address),
  );
  const found = objects.map(async (resource) => {
    const before = objectIn(resource.change.before);
    const path = before && before.kind !== "Secret" && (await kube.pathOf(before));
    const live = path ? await kube.get<Stored>(path) : undefined;
    if (!before || !live) return [];
    const added = fieldsByManager(live)
      .filter(({ manager }) => manager.startsWith("kubectl"))
      .flatMap(({ paths }) => paths)
      .filter((path) => !KUBECTL_NOTE.test(String(path.at(-1))))
      .filter((path) => [before, objectIn(resource.change.after)].every((side) => valueAt(side, path) === undefined));
    const after = withValuesAt(before, added, live);
    const description = describeObject(resource, { before, after }, around);
    const why = "added outside the manifests; a deploy leaves it";
    return description.fields.length ? [labelled(stack, resource.address, ["harmless", why], description)] : [];
  });
  return (await Promise.all(found)).flat();
}
