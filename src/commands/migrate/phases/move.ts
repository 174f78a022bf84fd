import { nodesOf } from "../../../clients/aws/live-groups";
import { isAutoNode, isGoing, isReady, type Pod, podsOn } from "../../../clients/kubernetes/objects";
import { within } from "../../../clients/wait";
import { counted } from "../../../diagnostics/english";
import { Failure } from "../../../diagnostics/failure";
import { cordon, uncordon } from "../../drain/cordon";
import { drainGroups, DrainStopped } from "../../drain/drain";
import { mustMove, successorHold } from "../../drain/evictions";
import { leaveFargate, podsUnder, stillOnFargate } from "../fargate";
import { isMarked, mark, movedFrom, workloadId } from "../marks";
import { removeProbes } from "../probe";
import type { Phase, Run, State } from "../run";

/**
 * Returns the replacement pods that are not yet Ready, including those for pods that an earlier run evicted. A Job's
 * pods are skipped, because they serve no traffic.
 */
function unready({ survey, scope }: State): Pod[] {
  const moved = movedFrom(scope.nodes);
  const old = new Set(podsOn(survey.pods, scope.nodes));
  return survey.pods.filter((pod) => {
    const id = workloadId(pod);
    const isSuccessor = moved.has(id) && !id.startsWith("Job/") && !old.has(pod) && mustMove(pod);
    return isSuccessor && !isGoing(pod) && !isReady(pod);
  });
}

export function isMoved(state: State): boolean {
  const { survey, scope } = state;
  return (
    scope.nodes.every((node) => node.spec?.unschedulable && isMarked(node)) &&
    !podsOn(survey.pods, scope.nodes).some(mustMove) &&
    unready(state).length === 0 &&
    stillOnFargate(state).length === 0
  );
}

async function settle(run: Run): Promise<void> {
  let pods: Pod[] = [];
  const isSettled = async (): Promise<boolean> => (pods = unready(await run.look())).length === 0;
  if (await isSettled()) return;
  run.log(`Waiting for ${counted(pods.length, "moved pod")} to become Ready.`);
  if (!(await within(run.timeoutSeconds, isSettled))) throw new DrainStopped("", pods.map(successorHold));
}

export const move: Phase = {
  title: "Move the workloads",
  isDone: isMoved,

  async run({ survey, scope }, run) {
    const { kube } = run;
    const lines = scope.groups.map((group) => {
      const nodes = nodesOf([group], scope.nodes);
      const pods = podsOn(survey.pods, nodes).filter(mustMove);
      return `  ${group.key}: ${counted(nodes.length, "node")} to cordon, ${counted(pods.length, "pod")} to evict`;
    });
    for (const name of scope.profiles)
      lines.push(
        `  Fargate profile ${name}: ${counted(podsUnder([name], survey.pods).length, "pod")} to replace by a rolling update`,
      );
    run.show(["In this order, and within the disruption budgets:", ...lines].join("\n"));
    await run.confirm("Move the workloads?");

    await removeProbes(kube);
    // An interrupted rollback leaves the Auto Mode nodes cordoned.
    await uncordon(kube, survey.nodes.filter(isAutoNode), "migrate");
    const markNodes = async (): Promise<State> => {
      const now = await run.look();
      await mark(kube, now.scope.nodes, now.survey.pods);
      return now;
    };
    try {
      // Cordon all groups at once. Otherwise pods would move from the first group to the second, and be evicted again.
      await cordon(kube, (await markNodes()).scope.nodes, "migrate");
      for (const { name } of scope.groups) {
        await settle(run);
        await markNodes();
        await drainGroups({ ...run, by: "migrate" }, [name]);
      }
      await markNodes();
      await settle(run);
    } catch (error) {
      if (!(error instanceof DrainStopped)) throw error;
      await uncordon(kube, (await run.look()).scope.nodes, "migrate");
      const stopped = new DrainStopped("The move has stopped, and the old nodes are uncordoned.", error.holds);
      throw new Failure(stopped.message, `${stopped.fix} Or add --rollback, to bring back what has moved.`, 1);
    }
    await leaveFargate(run, await run.look());
    return "done";
  },
};
