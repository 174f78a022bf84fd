import { nodesInGroups } from "../../../clients/aws/live-node-groups";
import { isAutoModeNode, isTerminating, isReady, type Pod, podsOnNodes } from "../../../clients/kubernetes/objects";
import { pollUntil } from "../../../clients/wait";
import { formatCount } from "../../../diagnostics/wording";
import { Failure } from "../../../diagnostics/failure";
import { cordon, uncordon } from "../../drain/cordon";
import { drainGroups, DrainStopped } from "../../drain/drain";
import { needsEviction, unreadyReplacementBlocker } from "../../drain/evictions";
import { moveWorkloadsOffFargate, podsOnFargateProfiles, describePendingFargateMoves } from "../fargate";
import { hasMovedWorkloadsAnnotation, recordMovedWorkloads, movedWorkloadIdsOf, workloadId } from "../moved-workloads";
import { deleteProbePods } from "../probe";
import type { MigrationPhase, MigrationRun, MigrationState } from "../run";

/**
 * Returns the replacement pods that are not yet Ready, including those for pods that an earlier run evicted. A Job's
 * pods are skipped, because they serve no traffic.
 */
function unreadyReplacementPods({ snapshot, scope }: MigrationState): Pod[] {
  const movedWorkloadIds = movedWorkloadIdsOf(scope.nodes);
  const podsOnOldNodes = new Set(podsOnNodes(snapshot.pods, scope.nodes));
  return snapshot.pods.filter((pod) => {
    const id = workloadId(pod);
    const isReplacement =
      movedWorkloadIds.has(id) && !id.startsWith("Job/") && !podsOnOldNodes.has(pod) && needsEviction(pod);
    return isReplacement && !isTerminating(pod) && !isReady(pod);
  });
}

export function areWorkloadsMoved(state: MigrationState): boolean {
  const { snapshot, scope } = state;
  return (
    scope.nodes.every((node) => node.spec?.unschedulable && hasMovedWorkloadsAnnotation(node)) &&
    !podsOnNodes(snapshot.pods, scope.nodes).some(needsEviction) &&
    unreadyReplacementPods(state).length === 0 &&
    describePendingFargateMoves(state).length === 0
  );
}

async function waitForReplacementPods(run: MigrationRun): Promise<void> {
  let pods: Pod[] = [];
  const areReplacementsReady = async (): Promise<boolean> =>
    (pods = unreadyReplacementPods(await run.readState())).length === 0;
  if (await areReplacementsReady()) return;
  run.log(`Waiting for ${formatCount(pods.length, "moved pod")} to become Ready.`);
  if (!(await pollUntil(run.timeoutSeconds, areReplacementsReady)))
    throw new DrainStopped("", pods.map(unreadyReplacementBlocker));
}

export const moveWorkloadsPhase: MigrationPhase = {
  title: "Move the workloads",
  isDone: areWorkloadsMoved,

  async run({ snapshot, scope }, run) {
    const { kube } = run;
    const lines = scope.groups.map((group) => {
      const nodes = nodesInGroups([group], scope.nodes);
      const pods = podsOnNodes(snapshot.pods, nodes).filter(needsEviction);
      return `  ${group.key}: ${formatCount(nodes.length, "node")} to cordon, ${formatCount(pods.length, "pod")} to evict`;
    });
    for (const name of scope.profiles)
      lines.push(
        `  Fargate profile ${name}: ${formatCount(podsOnFargateProfiles([name], snapshot.pods).length, "pod")} to replace by a rolling update`,
      );
    run.show(["In this order, and within the disruption budgets:", ...lines].join("\n"));
    await run.confirm("Move the workloads?");

    await deleteProbePods(kube);
    // An interrupted rollback leaves the Auto Mode nodes cordoned.
    await uncordon(kube, snapshot.nodes.filter(isAutoModeNode), "migrate");
    const annotateOldNodes = async (): Promise<MigrationState> => {
      const currentState = await run.readState();
      await recordMovedWorkloads(kube, currentState.scope.nodes, currentState.snapshot.pods);
      return currentState;
    };
    try {
      // Cordon all groups at once. Otherwise pods would move from the first group to the second, and be evicted again.
      await cordon(kube, (await annotateOldNodes()).scope.nodes, "migrate");
      for (const { name } of scope.groups) {
        await waitForReplacementPods(run);
        await annotateOldNodes();
        await drainGroups({ ...run, cordonOwner: "migrate" }, [name]);
      }
      await annotateOldNodes();
      await waitForReplacementPods(run);
    } catch (error) {
      if (!(error instanceof DrainStopped)) throw error;
      await uncordon(kube, (await run.readState()).scope.nodes, "migrate");
      const drainError = new DrainStopped("The move has stopped, and the old nodes are uncordoned.", error.blockers);
      throw new Failure(drainError.message, `${drainError.fix} Or add --rollback, to bring back what has moved.`, 1);
    }
    await moveWorkloadsOffFargate(run, await run.readState());
    return "done";
  },
};
