import type { ResourceChange } from "../../clients/terraform/plan-json";
import { isCoveredByList, isResourceAddress, parseObjectLossName } from "../../eks/kubernetes/loss-names";
import type { SynthSources } from "../../project/synth-sources";
import type { LabelledChange } from "./label";
import { isDeletion, type Loss, lossNameOfChange } from "./losses";

interface PlannedChanges {
  resources: readonly ResourceChange[];
  changes: readonly LabelledChange[];
  losses: readonly Loss[];
}

/**
 * Returns a warning about the entries of `allowLoss` that this plan does not need. If they stayed, they would permit a
 * later mistake.
 */
export function unusedAllowLossWarnings(
  { writtenAllowLoss }: SynthSources,
  { resources, changes, losses }: PlannedChanges,
): string[] {
  const deletedNames = [...resources.filter(isDeletion).map(lossNameOfChange), ...losses.map(({ name }) => name)];
  const isHarmless = changes.every(({ effect }) => effect === "harmless");
  const unusedEntries = writtenAllowLoss.filter((entry) => {
    // Other entries cover several resources or one setting, so they count as unused only if every change is harmless.
    const namesSingleResource =
      (parseObjectLossName(entry) && !entry.startsWith("NodePool/")) || isResourceAddress(entry);
    return !deletedNames.some((name) => isCoveredByList(name, [entry])) && (namesSingleResource || isHarmless);
  });
  if (unusedEntries.length === 0) return [];
  return [
    `allowLoss lists ${unusedEntries.join(", ")}, which this plan does not delete. Remove the entries that are no longer needed.`,
  ];
}
