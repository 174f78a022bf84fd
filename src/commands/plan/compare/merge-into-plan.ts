// Merges the comparison with the live cluster into Terraform's plan of the `kube` stack.
import type { ClusterTarget } from "../../../clients/aws/aws";
import type { SynthesizedStack } from "../../../clients/terraform/app";
import { isObjectChange } from "../../../clients/terraform/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { readState } from "../../../clients/terraform/state";
import type { Terraform } from "../../../clients/terraform/terraform";
import { Failure } from "../../../diagnostics/failure";
import { isBookkeepingResource } from "../../../eks/terraform-addresses";
import type { ClusterComparison } from "./difference";

export const EMPTY_COMPARISON: ClusterComparison = { differences: [], controllerEdits: [], releases: [], warnings: [] };

/**
 * Compares the stack's state with the cluster. The user who starts a Terraform Cloud run may have no access to the
 * cluster, and gets a warning. With any other backend, that is an error.
 */
export async function compareStack(
  terraform: Terraform,
  stack: SynthesizedStack,
  target: ClusterTarget,
): Promise<ClusterComparison> {
  const state = await readState(terraform);
  if (state.managedResources.every(({ type, name }) => isBookkeepingResource(`${type}.${name}`)))
    return EMPTY_COMPARISON;
  try {
    return await (await import("./compare")).compareWithCluster(state, stack, target);
  } catch (error) {
    const lacksAccess = error instanceof Failure && stack.sources.config.state.backend === "cloud";
    if (!lacksAccess) throw error;
    return {
      ...EMPTY_COMPARISON,

      warnings: [`The cluster could not be compared with the config and manifests. ${error.message}`],
    };
  }
}

/**
 * Returns the plan's changes with the live objects as their before values, plus the differences that Terraform does not
 * detect.
 */
export function mergeClusterDifferences(
  plannedChanges: readonly ResourceChange[],
  { differences, controllerEdits }: ClusterComparison,
): ResourceChange[] {
  const changesByAddress = new Map(plannedChanges.map((each) => [`${each.address} ${each.deposed ?? ""}`, each]));
  const changeAt = (address: string): ResourceChange | undefined => changesByAddress.get(`${address} `);
  const setChange = (change: ResourceChange): void => void changesByAddress.set(`${change.address} `, change);
  const revertedControllerEdits = controllerEdits.filter(
    ({ change }) => changeAt(change.address)?.change.actions.join() === "update",
  );
  for (const { change: difference, release } of [...differences, ...revertedControllerEdits]) {
    const plannedChange = changeAt(difference.address);
    const releaseChange = release && (changeAt(release.address) ?? release);
    if (releaseChange?.change.actions.some((action) => ["delete", "forget"].includes(action))) continue;
    if (releaseChange) setChange(releaseChange);
    if (!plannedChange || plannedChange.change.actions.includes("no-op")) setChange(difference);
    else if (
      plannedChange.change.actions.join() === "update" &&
      isObjectChange(plannedChange) &&
      difference.change.before
    ) {
      const before = { ...(plannedChange.change.before as object), ...(difference.change.before as object) };
      setChange({ ...plannedChange, change: { ...plannedChange.change, before } });
    }
  }
  return [...changesByAddress.values()];
}

/** Returns the differences in the form in which Terraform reports drift: from the deployed value to the live one. */
export function differencesAsDrift({ differences, controllerEdits }: ClusterComparison): ResourceChange[] {
  return [...differences, ...controllerEdits]
    .filter(({ repair }) => repair.type !== "deletion")
    .map(({ change: { change, ...resource } }) => ({
      ...resource,
      change: { actions: [change.before ? "update" : "delete"], before: change.after, after: change.before },
    }));
}
