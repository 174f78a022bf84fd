import { isAutoNode, isReady, nameOf, type Node, NODES } from "../../../clients/kubernetes/objects";
import { waitFor } from "../../../clients/wait";
import { listText } from "../../../diagnostics/english";
import { LABEL } from "../../../eks/kubernetes/labels";
import { removeProbes, startProbe } from "../probe";
import type { Phase } from "../run";
import { isMoved } from "./move";

function withoutNode(pools: readonly string[], nodes: readonly Node[]): string[] {
  const ready = nodes.filter((node) => isAutoNode(node) && isReady(node));
  return pools.filter((pool) => !ready.some(({ metadata }) => metadata.labels?.[LABEL.nodePool] === pool));
}

export const prove: Phase = {
  title: "Prove that an Auto Mode node comes up",
  isDone: (state, { pools }) => isMoved(state) || withoutNode(pools, state.survey.nodes).length === 0,

  async run({ survey }, run) {
    const { kube } = run;
    const names = withoutNode(run.pools, survey.nodes);
    run.show(`A probe pod in kube-system asks for a node from ${listText(names, "and")}. No workload is touched.`);
    await run.confirm("Start the probe?");
    await removeProbes(kube);
    for (const pool of survey.pools.filter((each) => names.includes(nameOf(each)))) await startProbe(kube, pool);

    const lacking = async (): Promise<string[]> =>
      withoutNode(names, await kube.list<Node>(NODES)).map((name) => `NodePool "${name}" has no Ready node.`);
    // A probe pod that fails is left in place, so that `ekstack doctor` can explain why.
    await waitFor(run, lacking, "`ekstack doctor` says why. No pod has been moved. --rollback removes the probe.");
    return "done";
  },
};
