import type { ClusterTarget } from "../../clients/aws/aws";
import type { Stacks } from "../../clients/terraform/app";
import { isObjectChange } from "../../clients/terraform/objects";
import { PlanRefused } from "../../clients/terraform/plan-errors";
import { valueAt } from "../../data/values";
import { parseObjectLossName } from "../../eks/kubernetes/loss-names";
import { isChartRelease } from "./chart-changes";
import { isDeletion, lossNameOfChange } from "./losses";
import type { ObjectToDelete } from "./moved-objects";
import type { StackPlan } from "./stack-plan";

/**
 * Returns the objects that a plan of the `kube` stack would delete, or was refused for deleting, although they only
 * move within the config and manifests. The stack cannot see a chart's objects before it plans, so the command retains
 * them on its behalf.
 */
export async function findMovedObjects(
  planResult: PromiseSettledResult<StackPlan>,
  { kube }: Stacks,
  target: ClusterTarget,
): Promise<string[]> {
  const objectsToDelete =
    planResult.status === "fulfilled" ? deletedObjects(planResult.value) : refusedObjects(planResult.reason);
  const unretainedObjects = objectsToDelete.filter(({ name }) => !kube.sources.config.retain.includes(name));
  return unretainedObjects.length
    ? (await import("./moved-objects")).findStillDeclaredObjects(unretainedObjects, kube, target)
    : [];
}

function refusedObjects(refusal: unknown): ObjectToDelete[] {
  const losses = refusal instanceof PlanRefused ? refusal.losses : [];
  return losses.filter(({ name, canBeRetained }) => canBeRetained && parseObjectLossName(name));
}

function deletedObjects({ resources }: StackPlan): ObjectToDelete[] {
  const releases = resources.filter(isChartRelease);
  return resources
    .filter((each) => isObjectChange(each) && isDeletion(each) && !each.change.after)
    .flatMap((each) => {
      const release = releases.find(({ address }) => each.address.startsWith(`${address} `));
      // An uninstall deletes the chart's objects even if they are retained.
      if (release && isDeletion(release)) return [];
      return { name: lossNameOfChange(each), chart: release && String(valueAt(release.change.before, ["name"])) };
    });
}
