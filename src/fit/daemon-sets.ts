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
export function withDaemonSets(
  nodeSource: NodeSource,
  daemonSets: readonly DaemonSetNeeds[],
): NodeSourceWithDaemonSets {
  const daemons = new Set<DaemonSetNeeds>();
  let loads: DaemonSetLoad[] = [{ types: ALL_TYPES, overhead: nodeSource.overhead, daemons: 0 }];
  for (const daemon of daemonSets) {
    const { tolerations, terms, requests } = daemon.needs;
    if (untoleratedTaints(nodeSource.taints, tolerations).length) continue;
    const labelMatches = terms.map((term) => matchNodeLabels(nodeSource, term)).filter(({ unmet }) => !unmet.length);
    const selectedTypes = labelMatches.reduce((set, { allowedTypes }) => set | allowedTypes, 0n);
    if (!(selectedTypes & nodeSource.types)) continue;
    daemons.add(daemon);
    loads = loads.flatMap((load) => {
      const typesWithDaemon = load.types & selectedTypes;
      const typesWithoutDaemon = load.types & ~selectedTypes;
      const splitLoads: DaemonSetLoad[] = typesWithoutDaemon ? [{ ...load, types: typesWithoutDaemon }] : [];
      if (typesWithDaemon)
        splitLoads.push({
          types: typesWithDaemon,
          overhead: combineResources([load.overhead, requests]),
          daemons: load.daemons + 1,
        });
      return splitLoads;
    });
  }
  return { ...nodeSource, daemons, loads };
}
