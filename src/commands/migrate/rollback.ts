import { isAutoNode, nameOf, type Pod, podsOn } from "../../clients/kubernetes/objects";
import { guardsUndrained } from "../../config/node-groups";
import { counted, listText } from "../../diagnostics/english";
import { Failure } from "../../diagnostics/failure";
import { uncordon } from "../drain/cordon";
import { drainNodes, DrainStopped } from "../drain/drain";
import { untagDrained } from "../drain/drained-tag";
import { mustMove } from "../drain/evictions";
import { movedFromFargate, returnToFargate } from "./fargate";
import { movedFrom, unmark, workloadId } from "./marks";
import { removeProbes } from "./probe";
import type { Run, State } from "./run";

/** Returns the pods of moved workloads that run on Auto Mode nodes. */
function away({ survey, scope }: State): Pod[] {
  const moved = movedFrom(scope.nodes);
  return podsOn(survey.pods, survey.nodes.filter(isAutoNode)).filter(
    (pod) => mustMove(pod) && moved.has(workloadId(pod)),
  );
}

/** Moves the workloads that phase 3 moved back to their node groups. Auto Mode stays on. Resolves to a summary. */
export async function rollBack(run: Run, isDryRun?: boolean): Promise<string> {
  const { kube } = run;
  const state = await run.look();
  const { survey, scope } = state;
  const gone = scope.keys.filter((key) => !Object.hasOwn(survey.config.nodeGroups, key));
  if (gone.length || scope.keys.length + scope.profiles.length === 0) {
    throw new Failure(
      `It is too late to roll back: the config no longer has ${gone.length ? `node group ${listText(gone, "and")}` : "a node group"}.`,
      "restore the group in the config and deploy. If its nodes were not yet deleted, --rollback then works.",
      1,
    );
  }

  const groups = listText([...scope.keys, ...(scope.profiles.length ? ["Fargate"] : [])], "and");
  const rolled = scope.profiles.length ? await movedFromFargate(kube) : [];
  const pods = away(state);
  const cordoned = scope.nodes.filter(({ spec }) => spec?.unschedulable);
  run.show(
    `Rollback to ${groups}: ${counted(cordoned.length, "node")} to uncordon, ${counted(pods.length, "pod")} to evict from Auto Mode nodes${rolled.length ? `, ${counted(rolled.length, "workload")} to roll back to Fargate` : ""}.`,
  );
  if (isDryRun) return "Nothing was changed.";
  await run.confirm("Roll back?");

  await removeProbes(kube);
  await returnToFargate(kube, rolled);
  if (guardsUndrained(survey.config)) await untagDrained(run.aws, scope.groups);
  await uncordon(kube, scope.nodes);
  // Drain only the nodes that exist at this point. A pod that does not fit on its group gets a new Auto Mode node, and
  // is left there.
  const autoNodes = new Set(survey.nodes.filter(isAutoNode).map(nameOf));
  const moved = movedFrom(scope.nodes);
  try {
    if (pods.length) {
      await drainNodes(
        { ...run, by: "migrate" },
        {
          title: "the Auto Mode nodes",
          pick: (nodes) => Promise.resolve(nodes.filter((node) => autoNodes.has(nameOf(node)))),
          moves: (pod) => moved.has(workloadId(pod)),
        },
      );
    }
  } catch (error) {
    if (!(error instanceof DrainStopped)) throw error;
    throw new DrainStopped("The rollback has stopped, and all nodes are uncordoned.", error.holds);
  } finally {
    await uncordon(kube, (await run.look()).survey.nodes.filter(isAutoNode), "migrate");
  }

  const left = away(await run.look());
  if (left.length) {
    throw new Failure(
      `These pods went to Auto Mode nodes again: ${listText(left.map(nameOf), "and")}.`,
      `give ${groups} more nodes, or take out the selectors that ask for Auto Mode. Then run this again.`,
      1,
    );
  }
  await unmark(kube, scope.nodes);
  const done =
    pods.length + rolled.length
      ? `The workloads are ${rolled.length ? "rolling back to" : "back on"} ${groups}.`
      : `No moved pod was found, and ${groups} can take pods.`;
  return `${done} Auto Mode is left as it is, and removes its nodes when they are empty.`;
}
