// Finds drift: changes that were made outside the config and manifests to resources that Terraform manages.
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import { describeChange, toLabelledChange } from "./changes";
import type { PlanContext } from "./context";
import { pathsOverlap } from "./fields";
import { type LabelledChange, REASON_NEW } from "./label";

/**
 * Returns the drift that the plan reverts, each change from its deployed value to its live one. `detectedDrift` is
 * everything that Terraform found to differ from its state. AWS itself causes much of that, and no plan reverts it.
 */
export function findRevertedDrift(
  plannedChanges: readonly LabelledChange[],
  detectedDrift: readonly ResourceChange[],
  context: PlanContext,
): LabelledChange[] {
  const driftByAddress = new Map(detectedDrift.map((each) => [each.address, each]));
  const resources = new Map(context.changes.map((each) => [each.address, each]));
  const refreshedChanges = context.changes.map(
    (each) =>
      driftByAddress.get(each.address) ?? {
        ...each,
        change: { actions: ["no-op"], before: each.change.before, after: each.change.before },
      },
  );
  return plannedChanges.flatMap(({ stack, address, effect, why, fields }) => {
    const resource = resources.get(address);
    const externalChange = driftByAddress.get(address);
    // A resource that the plan deletes is not restored, whatever has happened to it.
    if (!resource?.change.after) return [];
    if (externalChange && !externalChange.change.after) {
      const deletionDescription =
        why === REASON_NEW &&
        describeChange(externalChange, { ...context, changes: refreshedChanges, live: undefined });
      return deletionDescription
        ? toLabelledChange(
            stack,
            address,
            [effect, "deleted outside the config and manifests; a deploy recreates it"],
            deletionDescription,
          )
        : [];
    }
    const editDescription =
      externalChange &&
      describeChange(withoutRecomputed(externalChange, resource), {
        ...context,
        changes: refreshedChanges,
        live: undefined,
      });
    const revertedFields =
      editDescription?.fields.filter(({ path }) => fields.some((field) => pathsOverlap(field.path, path))) ?? [];
    if (!editDescription || revertedFields.length === 0) return [];
    return toLabelledChange(stack, address, [effect, "changed outside the config and manifests; a deploy reverts it"], {
      ...editDescription,
      risks: [],
      fields: revertedFields,
    });
  });
}

/**
 * Ignores the attributes that AWS computes again when a resource is replaced, such as the policies that other resources
 * attach to a role.
 */
function withoutRecomputed(externalChange: ResourceChange, { change: plannedChange }: ResourceChange): ResourceChange {
  if (!plannedChange.actions.includes("delete")) return externalChange;
  const { before, after } = externalChange.change;
  const recomputedEntries = Object.entries(plannedChange.after_unknown ?? {})
    .filter(([, isUnknown]) => isUnknown === true)
    .map(([attribute]): [string, unknown] => [attribute, valueAt(before, [attribute])]);
  return {
    ...externalChange,
    change: { ...externalChange.change, after: { ...(after as object), ...Object.fromEntries(recomputedEntries) } },
  };
}
