import type { ResourceChange } from "../../clients/terraform/plan-json";
import { isListed, isResourceAddress, objectNamed } from "../../eks/kubernetes/loss";
import type { Sources } from "../../project/sources";
import type { LabelledChange } from "./label";
import { isDeletion, type Loss, nameOf } from "./losses";

interface Planned {
  resources: readonly ResourceChange[];
  changes: readonly LabelledChange[];
  losses: readonly Loss[];
}

/**
 * Returns a warning about the entries of `allowLoss` that this plan does not need. If they stayed, they would permit a
 * later mistake.
 */
export function spentPermissions({ writtenAllowLoss }: Sources, { resources, changes, losses }: Planned): string[] {
  const deleted = [...resources.filter(isDeletion).map(nameOf), ...losses.map(({ name }) => name)];
  const isHarmless = changes.every(({ effect }) => effect === "harmless");
  const spent = writtenAllowLoss.filter((entry) => {
    // Other entries cover several resources or one setting, so they count as unused only if every change is harmless.
    const isOfOneChange = (objectNamed(entry) && !entry.startsWith("NodePool/")) || isResourceAddress(entry);
    return !deleted.some((name) => isListed(name, [entry])) && (isOfOneChange || isHarmless);
  });
  if (spent.length === 0) return [];
  return [
    `allowLoss lists ${spent.join(", ")}, which this plan does not delete. Remove the entries that are no longer needed.`,
  ];
}
