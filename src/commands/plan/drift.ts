// What was changed outside the files, among what Terraform manages.
import { editedInCluster, isObjectChange, objectIn } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { describe, labelled } from "./changes";
import type { PlanContext } from "./context";
import { describeObject } from "./describe-object";
import { overlaps } from "./fields";
import { type Description, type LabelledChange, NEW } from "./label";
import { objectSides } from "./object-effects";

/**
 * The outside changes that the plan undoes, each from its deployed value to its present one. `refreshed` is all that
 * Terraform found to differ from its state. Much of that is AWS's own doing, which no plan undoes.
 */
export function undoneDrift(
  planned: readonly LabelledChange[],
  refreshed: readonly ResourceChange[],
  around: PlanContext,
): LabelledChange[] {
  const found = new Map(refreshed.map((each) => [each.address, each]));
  const resources = new Map(around.changes.map((each) => [each.address, each]));
  const asFound = around.changes.map(
    (each) =>
      found.get(each.address) ?? {
        ...each,
        change: { actions: ["no-op"], before: each.change.before, after: each.change.before },
      },
  );
  return planned.flatMap(({ stack, address, effect, why, fields }) => {
    const [resource, outside] = [resources.get(address), found.get(address)];
    if (!resource) return [];
    if (outside && !outside.change.after) {
      const gone = why === NEW && describe(outside, { ...around, changes: asFound, live: undefined });
      return gone ? labelled(stack, address, [effect, "deleted outside the files; a deploy makes it again"], gone) : [];
    }
    const edit = isObjectChange(resource)
      ? objectEdit(resource, around)
      : outside && describe(outside, { ...around, changes: asFound });
    const undone = edit?.fields.filter(({ path }) => fields.some((field) => overlaps(field.path, path))) ?? [];
    if (!edit || undone.length === 0) return [];
    return labelled(stack, address, [effect, "changed outside the files; a deploy puts it back"], {
      ...edit,
      risks: [],
      fields: undone,
    });
  });
}

function objectEdit(resource: ResourceChange, around: PlanContext): Description | undefined {
  if (!resource.change.before || editedInCluster(resource).length === 0) return undefined;
  const now = objectSides(resource, around.live?.get(resource.address)).before;
  return describeObject(resource, { before: objectIn(resource.change.before), after: now }, around);
}
