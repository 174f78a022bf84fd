// Fields that someone has added to an object with kubectl. Terraform compares only those that the manifest sets.
import type { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import type { Stored } from "../../../clients/kubernetes/objects";
import { isObjectChange, objectIn } from "../../../clients/terraform/objects";
import { isRecord, mapScalars, type Path, valueAt } from "../../../data/values";
import { isOurRecord, OBJECT_TYPE } from "../../../eks/addresses";
import { labelled } from "../changes";
import type { PlanContext } from "../context";
import { describeObject } from "../describe-object";
import type { LabelledChange } from "../label";

/** What kubectl notes for itself. */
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
    const after = mapScalars(before, (value) => value) as object;
    const byHand = (live.metadata.managedFields ?? []).filter(
      ({ manager, subresource }) => manager?.startsWith("kubectl") && subresource !== "status",
    );
    for (const each of byHand.flatMap(({ fieldsV1 }) => pathsIn(fieldsV1, live, []))) {
      if (
        KUBECTL_NOTE.test(String(each.at(-1))) ||
        [before, objectIn(resource.change.after)].some((side) => valueAt(side, each) !== undefined)
      )
        continue;
      setAt(after, each, live);
    }
    const description = describeObject(resource, { before, after }, around);
    const why = "added outside the files; a deploy leaves it";
    return description.fields.length ? [labelled(stack, resource.address, ["harmless", why], description)] : [];
  });
  return (await Promise.all(found)).flat();
}

/** The values that a manager owns. Its entry names a field as `f:NAME`, and an item of a list as `k:` and the item's keys. */
function pathsIn(owned: unknown, value: unknown, path: Path): Path[] {
  const children = Object.entries(isRecord(owned) ? owned : {}).filter(([key]) => key !== ".");
  if (children.length === 0) return isRecord(value) ? [] : [path];
  return children.flatMap(([key, inner]) => {
    const isItem = (item: unknown): boolean =>
      Object.entries(JSON.parse(key.slice(2)) as object).every(([name, each]) => valueAt(item, [name]) === each);
    const step = key.startsWith("f:")
      ? key.slice(2)
      : key.startsWith("k:") && Array.isArray(value)
        ? value.findIndex(isItem)
        : -1;
    return step === -1 ? [] : pathsIn(inner, valueAt(value, [step]), [...path, step]);
  });
}

function setAt(target: object, path: Path, source: unknown): void {
  path.forEach((key, depth) => {
    const holder = valueAt(target, path.slice(0, depth)) as Record<PropertyKey, unknown>;
    const value = valueAt(source, path.slice(0, depth + 1));
    holder[key] ??= depth === path.length - 1 ? value : Array.isArray(value) ? [] : {};
  });
}
