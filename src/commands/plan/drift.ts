// What was changed outside the files, among what Terraform manages.
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import { describe, labelled } from "./changes";
import type { PlanContext } from "./context";
import { overlaps } from "./fields";
import { type LabelledChange, NEW } from "./label";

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
    // What an edit removes is not put back, whatever has happened to it.
    if (!resource?.change.after) return [];
    if (outside && !outside.change.after) {
      const gone = why === NEW && describe(outside, { ...around, changes: asFound, live: undefined });
      return gone ? labelled(stack, address, [effect, "deleted outside the files; a deploy makes it again"], gone) : [];
    }
    const edit =
      outside && describe(withoutRecomputed(outside, resource), { ...around, changes: asFound, live: undefined });
    const undone = edit?.fields.filter(({ path }) => fields.some((field) => overlaps(field.path, path))) ?? [];
    if (!edit || undone.length === 0) return [];
    return labelled(stack, address, [effect, "changed outside the files; a deploy puts it back"], {
      ...edit,
      risks: [],
      fields: undone,
    });
  });
}

/** A replacement leaves some attributes to AWS, such as the policies that other resources attach to a role. */
function withoutRecomputed(outside: ResourceChange, { change: planned }: ResourceChange): ResourceChange {
  if (!planned.actions.includes("delete")) return outside;
  const { before, after } = outside.change;
  const recomputed = Object.entries(planned.after_unknown ?? {})
    .filter(([, isUnknown]) => isUnknown === true)
    .map(([attribute]): [string, unknown] => [attribute, valueAt(before, [attribute])]);
  return {
    ...outside,
    change: { ...outside.change, after: { ...(after as object), ...Object.fromEntries(recomputed) } },
  };
}
