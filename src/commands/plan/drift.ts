// Finds drift: changes that were made outside the config and manifests to resources that Terraform manages.
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import { describeChange, toLabelledChange } from "./changes";
import type { PlanContext } from "./context";
import { pathsOverlap } from "./fields";
import { type LabelledChange, REASON_NEW } from "./label";

/**
 * Returns the drift that the plan reverts, each change from its deployed value to its live one. `refreshed` is
 * everything that Terraform found to differ from its state. AWS itself causes much of that, and no plan reverts it.
 */
export function findRevertedDrift(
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
    const resource = resources.get(address);
    const outside = found.get(address);
    // A resource that the plan deletes is not restored, whatever has happened to it.
    if (!resource?.change.after) return [];
    if (outside && !outside.change.after) {
      const gone = why === REASON_NEW && describeChange(outside, { ...around, changes: asFound, live: undefined });
      return gone
        ? toLabelledChange(
            stack,
            address,
            [effect, "deleted outside the config and manifests; a deploy recreates it"],
            gone,
          )
        : [];
    }
    const edit =
      outside && describeChange(withoutRecomputed(outside, resource), { ...around, changes: asFound, live: undefined });
    const undone = edit?.fields.filter(({ path }) => fields.some((field) => pathsOverlap(field.path, path))) ?? [];
    if (!edit || undone.length === 0) return [];
    return toLabelledChange(stack, address, [effect, "changed outside the config and manifests; a deploy reverts it"], {
      ...edit,
      risks: [],
      fields: undone,
    });
  });
}

/**
 * Ignores the attributes that AWS computes again when a resource is replaced, such as the policies that other resources
 * attach to a role.
 */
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
