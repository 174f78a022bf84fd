import { untolerated } from "../eks/kubernetes/requirements";
import type { Needs } from "./needs";
import type { Place } from "./place";
import { combineResources } from "./requests";
import type { Load } from "./room";
import { selectionOf } from "./selection";
import { ALL_TYPES } from "./type-set";

export interface Daemon {
  name: string;
  needs: Needs;
}

/** A node source together with the DaemonSets that run on its nodes. */
export interface LoadedPlace extends Place {
  daemons: ReadonlySet<Daemon>;
  loads: readonly Load[];
}

/**
 * Adds the DaemonSets that run on the source's nodes. Like Karpenter, it counts every DaemonSet that may run on a node,
 * even one that runs only in some zones or only on spot.
 */
export function withDaemons(place: Place, all: readonly Daemon[]): LoadedPlace {
  const daemons = new Set<Daemon>();
  let loads: Load[] = [{ types: ALL_TYPES, taken: place.overhead, daemons: 0 }];
  for (const daemon of all) {
    const { tolerations, terms, requests } = daemon.needs;
    if (untolerated(place.taints, tolerations).length) continue;
    const selections = terms.map((term) => selectionOf(place, term)).filter(({ unmet }) => !unmet.length);
    const on = selections.reduce((set, { wanted }) => set | wanted, 0n);
    if (!(on & place.types)) continue;
    daemons.add(daemon);
    loads = loads.flatMap((load) => {
      const [inside, outside] = [load.types & on, load.types & ~on];
      const split: Load[] = outside ? [{ ...load, types: outside }] : [];
      if (inside)
        split.push({ types: inside, taken: combineResources([load.taken, requests]), daemons: load.daemons + 1 });
      return split;
    });
  }
  return { ...place, daemons, loads };
}
