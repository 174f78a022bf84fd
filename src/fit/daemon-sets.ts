import { untoleratedTaints } from "../eks/kubernetes/requirements";
import type { PodNeeds } from "./pod-needs";
import type { NodeSource } from "./node-source";
import { combineResources } from "./requests";
import type { DaemonSetLoad } from "./allocatable";
import { matchNodeLabels } from "./label-match";
import { ALL_TYPES } from "./instance-type-set";

export interface DaemonSetNeeds {
  name: string;
  needs: PodNeeds;
}

/** A node source together with the DaemonSets that run on its nodes. */
export interface NodeSourceWithDaemonSets extends NodeSource {
  daemons: ReadonlySet<DaemonSetNeeds>;
  loads: readonly DaemonSetLoad[];
}

/**
 * Adds the DaemonSets that run on the source's nodes. Like Karpenter, it counts every DaemonSet that may run on a node,
 * even one that runs only in some zones or only on spot.
 */
export function withDaemonSets(nodeSource: NodeSource, all: readonly DaemonSetNeeds[]): NodeSourceWithDaemonSets {
  const daemons = new Set<DaemonSetNeeds>();
  let loads: DaemonSetLoad[] = [{ types: ALL_TYPES, taken: nodeSource.overhead, daemons: 0 }];
  for (const daemon of all) {
    const { tolerations, terms, requests } = daemon.needs;
    if (untoleratedTaints(nodeSource.taints, tolerations).length) continue;
    const selections = terms.map((term) => matchNodeLabels(nodeSource, term)).filter(({ unmet }) => !unmet.length);
    const on = selections.reduce((set, { wanted }) => set | wanted, 0n);
    if (!(on & nodeSource.types)) continue;
    daemons.add(daemon);
    loads = loads.flatMap((load) => {
      const inside = load.types & on;
      const outside = load.types & ~on;
      const split: DaemonSetLoad[] = outside ? [{ ...load, types: outside }] : [];
      if (inside)
        split.push({ types: inside, taken: combineResources([load.taken, requests]), daemons: load.daemons + 1 });
      return split;
    });
  }
  return { ...nodeSource, daemons, loads };
}
