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

/** A warning for the lines of `allowLoss` that this plan does not need. Left there, they would permit a later mistake. */
export function spentPermissions({ writtenAllowLoss }: Sources, { resources, changes, losses }: Planned): string[] {
  const deleted = [...resources.filter(isDeletion).map(nameOf), ...losses.map(({ name }) => name)];
  const isHarmless = changes.every(({ effect }) => effect === "harmless");
  const spent = writtenAllowLoss.filter((entry) => {
    // These stand for several resources, or for a setting of one.
    const isOfOneChange = (objectNamed(entry) && !entry.startsWith("NodePool/")) || isResourceAddress(entry);
    return !deleted.some((name) => isListed(name, [entry])) && (isOfOneChange || isHarmless);
  });
  if (spent.length === 0) return [];
  return [
    `allowLoss lists ${spent.join(", ")}, which this plan does not delete. Remove what has done its work from that list.`,
  ];
}
