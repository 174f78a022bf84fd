import { attemptsAt, bestOf, isCertain, isOpen } from "./attempt";
import type { Capacity } from "./capacity";
import { type Daemon, type LoadedPlace, withDaemons } from "./daemons";
import { groupPlace } from "./group-place";
import { type Needs, needsOf } from "./needs";
import { indexObjects } from "./objects";
import type { Stop } from "./place";
import { fitPods } from "./pods";
import { poolPlace } from "./pool-place";
import { doubtsOf, fits, pending, stopsOf, unknown, type Verdict } from "./verdict";
import { claimedOrdinals, type Storage } from "./volumes";
import { type Workload, workloadOf } from "./workloads";

export type { Capacity } from "./capacity";
export type { Reason, Verdict } from "./verdict";
export { type Workload, workloadOf };

const NO_CAPACITY: Stop = {
  why: "the cluster has no NodePool and no node group",
  fix: "turn on a built-in pool, or add a NodePool or a node group.",
};

/** The pools and groups in the order in which pods try them, with the DaemonSets, and what volumes are judged by. */
export function placesOf(capacity: Capacity): {
  places: LoadedPlace[];
  daemons: Map<string, Daemon>;
  storage: Storage;
} {
  const objects = indexObjects(capacity.objects);
  const storage = { objects, isLive: capacity.isLive, drivers: capacity.drivers };
  const daemons = new Map<string, Daemon>();
  for (const [id, object] of objects.daemonSets) {
    const workload = workloadOf(object);
    const needs = workload && needsOf(workload, storage);
    if (workload && typeof needs === "object") daemons.set(id, { name: workload.name, needs });
  }
  const places = [
    ...(capacity.groups ?? []).map((group) => groupPlace(group, capacity)),
    ...[...objects.pools.values()].map((pool) => poolPlace(pool, objects, capacity)),
  ]
    // A node is launched only for a pod that no node has room for.
    .sort((a, b) => Number(!a.size) - Number(!b.size) || b.weight - a.weight || (a.name < b.name ? -1 : 1))
    .map((place) => withDaemons(place, [...daemons.values()]));
  return { places, daemons, storage };
}

/** Gives the function that says where a workload would run. Each is judged as if it had the capacity to itself. */
export function fitter(capacity: Capacity): (workload: Workload) => Verdict {
  const { places, daemons, storage } = placesOf(capacity);

  const judge = (workload: Workload, needs: Needs | string): Verdict => {
    if (typeof needs === "string") return unknown([{ why: needs }]);
    if (needs.stops.length) return pending([...needs.stops]);
    if (!places.length && !capacity.hasOtherNodes) return pending([NO_CAPACITY]);
    const itself = needs.isDaemon ? daemons.get(`${workload.namespace}/${workload.name}`) : undefined;
    const result = needs.isDaemon ? fitDaemon(needs, places, itself) : fitPods(needs, places);
    if (result.verdict === "pending") {
      if (!capacity.hasOtherNodes) return result;
      const why = "it fits nothing that this config makes, and the cluster's other nodes are not known";
      return unknown([{ why }, ...result.reasons]);
    }
    if (!needs.doubts.length) return result;
    return unknown([...needs.doubts.map((why) => ({ why })), ...result.reasons]);
  };

  return (workload) => {
    // Each replica that has its volumes must be able to follow them, and all must have room together.
    const ofReplicas = claimedOrdinals(workload, storage).map((ordinal) =>
      judge(workload, needsOf({ ...workload, replicas: 1 }, storage, ordinal)),
    );
    const rest = ofReplicas.length < workload.replicas ? workload : { ...workload, claimTemplates: [] };
    const ofWhole = judge(workload, needsOf(rest, storage));
    const all = [...ofReplicas, ofWhole];
    return (
      all.find(({ verdict }) => verdict === "pending") ??
      all.find(({ verdict }) => verdict === "unknown") ??
      ofReplicas[0] ??
      ofWhole
    );
  };
}

/** A DaemonSet must fit every place that it selects. It has no pods, Pending or other, anywhere else. */
function fitDaemon(needs: Needs, places: readonly LoadedPlace[], itself: Daemon | undefined): Verdict {
  const best = places.map((place) => bestOf(attemptsAt(place, needs, !!itself && place.daemons.has(itself))));
  const stuck = best.filter((each) => each.isSelected && each.isTolerated && !isOpen(each));
  if (stuck.length) return pending(stopsOf(stuck));
  const open = best.filter(isOpen);
  if (!open.length) return pending([{ why: "it would run on no node" }, ...stopsOf(best)]);
  return open.every(isCertain) ? fits(open) : unknown(doubtsOf(open));
}
