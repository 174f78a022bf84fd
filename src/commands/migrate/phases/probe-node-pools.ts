import { isAutoModeNode, isReady, namespacedName, type Node, NODES } from "../../../clients/kubernetes/objects";
import { waitForConditions } from "../../../clients/wait";
import { formatList } from "../../../diagnostics/wording";
import { NODE_LABEL } from "../../../eks/kubernetes/labels";
import { deleteProbePods, startProbePod } from "../probe";
import type { MigrationPhase } from "../run";
import { areWorkloadsMoved } from "./move-workloads";

function poolsWithoutReadyNode(pools: readonly string[], nodes: readonly Node[]): string[] {
  const readyNodes = nodes.filter((node) => isAutoModeNode(node) && isReady(node));
  return pools.filter((pool) => !readyNodes.some(({ metadata }) => metadata.labels?.[NODE_LABEL.nodePool] === pool));
}

export const probeNodePoolsPhase: MigrationPhase = {
  title: "Prove that an Auto Mode node comes up",
  isDone: (state, { pools }) =>
    areWorkloadsMoved(state) || poolsWithoutReadyNode(pools, state.snapshot.nodes).length === 0,

  async run({ snapshot }, run) {
    const { kube } = run;
    const poolsToProbe = poolsWithoutReadyNode(run.pools, snapshot.nodes);
    run.show(
      `A probe pod in kube-system asks for a node from ${formatList(poolsToProbe, "and")}. No workload is touched.`,
    );
    await run.confirm("Start the probe?");
    await deleteProbePods(kube);
    for (const pool of snapshot.pools.filter((each) => poolsToProbe.includes(namespacedName(each))))
      await startProbePod(kube, pool);

    const pendingConditions = async (): Promise<string[]> =>
      poolsWithoutReadyNode(poolsToProbe, await kube.list<Node>(NODES)).map(
        (name) => `NodePool "${name}" has no Ready node.`,
      );
    // A probe pod that fails is left in place, so that `ekstack doctor` can explain why.
    await waitForConditions(
      run,
      pendingConditions,
      "`ekstack doctor` says why. No pod has been moved. --rollback removes the probe.",
    );
    return "done";
  },
};
