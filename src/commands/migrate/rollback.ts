import { isAutoModeNode, namespacedName, type Pod, podsOnNodes } from "../../clients/kubernetes/objects";
import { refusesUndrainedDeletion } from "../../config/node-groups";
import { formatCount, formatList } from "../../diagnostics/wording";
import { Failure } from "../../diagnostics/failure";
import { uncordon } from "../drain/cordon";
import { drainNodes, DrainStopped } from "../drain/drain";
import { untagDrained } from "../drain/drained-tag";
import { needsEviction } from "../drain/evictions";
import { listWorkloadsMovedOffFargate, returnToFargate } from "./fargate";
import { movedWorkloadIdsOf, clearMovedWorkloads, workloadId } from "./moved-workloads";
import { deleteProbePods } from "./probe";
import type { MigrationRun, MigrationState } from "./run";

/** Returns the pods of moved workloads that run on Auto Mode nodes. */
function movedPodsOnAutoMode({ snapshot, scope }: MigrationState): Pod[] {
  const movedWorkloadIds = movedWorkloadIdsOf(scope.nodes);
  return podsOnNodes(snapshot.pods, snapshot.nodes.filter(isAutoModeNode)).filter(
    (pod) => needsEviction(pod) && movedWorkloadIds.has(workloadId(pod)),
  );
}

/** Moves the workloads that phase 3 moved back to their node groups. Auto Mode stays on. Resolves to a summary. */
export async function rollBack(run: MigrationRun, isDryRun?: boolean): Promise<string> {
  const { kube } = run;
  const state = await run.readState();
  const { snapshot, scope } = state;
  const removedGroupKeys = scope.keys.filter((key) => !Object.hasOwn(snapshot.config.nodeGroups, key));
  if (removedGroupKeys.length || scope.keys.length + scope.profiles.length === 0) {
    throw new Failure(
      `It is too late to roll back: the config no longer has ${removedGroupKeys.length ? `node group ${formatList(removedGroupKeys, "and")}` : "a node group"}.`,
      "restore the group in the config and deploy. If its nodes were not yet deleted, --rollback then works.",
      1,
    );
  }

  const destinations = formatList([...scope.keys, ...(scope.profiles.length ? ["Fargate"] : [])], "and");
  const fargateWorkloads = scope.profiles.length ? await listWorkloadsMovedOffFargate(kube) : [];
  const pods = movedPodsOnAutoMode(state);
  const cordonedNodes = scope.nodes.filter(({ spec }) => spec?.unschedulable);
  run.show(
    `Rollback to ${destinations}: ${formatCount(cordonedNodes.length, "node")} to uncordon, ${formatCount(pods.length, "pod")} to evict from Auto Mode nodes${fargateWorkloads.length ? `, ${formatCount(fargateWorkloads.length, "workload")} to roll back to Fargate` : ""}.`,
  );
  if (isDryRun) return "Nothing was changed.";
  await run.confirm("Roll back?");

  await deleteProbePods(kube);
  await returnToFargate(kube, fargateWorkloads);
  if (refusesUndrainedDeletion(snapshot.config)) await untagDrained(run.aws, scope.groups);
  await uncordon(kube, scope.nodes);
  // Drain only the nodes that exist at this point. A pod that does not fit on its group gets a new Auto Mode node, and
  // is left there.
  const autoModeNodeNames = new Set(snapshot.nodes.filter(isAutoModeNode).map(namespacedName));
  const movedWorkloadIds = movedWorkloadIdsOf(scope.nodes);
  try {
    if (pods.length) {
      await drainNodes(
        // The pods return to nodes on which they ran before.
        { ...run, cordonOwner: "migrate", skipReachabilityCheck: true },
        {
          title: "the Auto Mode nodes",
          selectNodes: (nodes) => Promise.resolve(nodes.filter((node) => autoModeNodeNames.has(namespacedName(node)))),
          shouldMove: (pod) => movedWorkloadIds.has(workloadId(pod)),
        },
      );
    }
  } catch (error) {
    if (!(error instanceof DrainStopped)) throw error;
    throw new DrainStopped("The rollback has stopped, and all nodes are uncordoned.", error.blockers);
  } finally {
    await uncordon(kube, (await run.readState()).snapshot.nodes.filter(isAutoModeNode), "migrate");
  }

  const remainingPods = movedPodsOnAutoMode(await run.readState());
  if (remainingPods.length) {
    throw new Failure(
      `These pods went to Auto Mode nodes again: ${formatList(remainingPods.map(namespacedName), "and")}.`,
      `give ${destinations} more nodes, or take out the selectors that ask for Auto Mode. Then run this again.`,
      1,
    );
  }
  await clearMovedWorkloads(kube, scope.nodes);
  const summary =
    pods.length + fargateWorkloads.length
      ? `The workloads are ${fargateWorkloads.length ? "rolling back to" : "back on"} ${destinations}.`
      : `No moved pod was found, and ${destinations} can take pods.`;
  return `${summary} Auto Mode is left as it is, and removes its nodes when they are empty.`;
}
