import { profileFor } from "../eks/fargate";
import { LABEL } from "../eks/kubernetes/labels";
import { admits } from "../eks/kubernetes/requirements";
import { attemptsAt, bestOf, isCertain, isOpen } from "./attempt";
import type { Capacity } from "./capacity";
import { type Daemon, type LoadedPlace, withDaemons } from "./daemons";
import { fitFargate } from "./fargate";
import { groupPlace } from "./group-place";
import { type Needs, needsOf, type Term } from "./needs";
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

function onlyFargate({ isDaemon }: Needs): Stop {
  return isDaemon
    ? { why: "the cluster has only Fargate, which runs no DaemonSets", fix: "make it a sidecar, or add a node group." }
    : { why: "the cluster has only Fargate, and no profile takes it", fix: "add a selector under fargateProfiles." };
}

/** Hybrid nodes may have any label except those that AWS gives its own nodes, and they cannot attach EBS volumes. */
function suitsHybridNodes({ terms, volumes }: Needs): boolean {
  const isOfAws = (key: string): boolean => /^(karpenter\.sh|eks\.amazonaws\.com|ekstack)\//.test(key);
  const isMet = (term: Term): boolean =>
    [...term].every(
      ([key, asked]) =>
        !isOfAws(key) || asked.every((each) => admits(each, key === LABEL.computeType ? "hybrid" : undefined)),
    );
  return terms.some(isMet) && !volumes.some(({ driver }) => driver?.startsWith("ebs."));
}

/**
 * Returns the node groups and NodePools in the order in which pods try them, the DaemonSets, and the context for
 * checking volumes.
 */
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
    // Existing nodes come first, because a node is launched only for a pod that no existing node has room for.
    .sort((a, b) => Number(!a.size) - Number(!b.size) || b.weight - a.weight || (a.name < b.name ? -1 : 1))
    .map((place) => withDaemons(place, [...daemons.values()]));
  return { places, daemons, storage };
}

/**
 * Returns a function that reports where a workload would run. Each workload is checked as if it had all the capacity to
 * itself.
 */
export function fitter(capacity: Capacity): (workload: Workload) => Verdict {
  const { places, daemons, storage } = placesOf(capacity);

  const fitNodes = (workload: Workload, needs: Needs): Verdict => {
    if (!places.length && !capacity.hasOtherNodes)
      return pending([Object.keys(capacity.fargateProfiles ?? {}).length ? onlyFargate(needs) : NO_CAPACITY]);
    if (!needs.isDaemon) return fitPods(needs, places);
    return fitDaemon(needs, places, daemons.get(`${workload.namespace}/${workload.name}`));
  };

  const judge = (workload: Workload, needs: Needs | string): Verdict => {
    if (typeof needs === "string") return unknown([{ why: needs }]);
    if (needs.stops.length) return pending([...needs.stops]);
    const profile = needs.isDaemon ? undefined : profileFor(workload, capacity.fargateProfiles);
    const result = profile ? fitFargate(profile, needs, capacity) : fitNodes(workload, needs);
    if (result.verdict === "pending") {
      if (!profile && capacity.hasHybridNodes && suitsHybridNodes(needs))
        return unknown([{ why: "it can run only on hybrid nodes, of which nothing is known" }]);
      if (profile || !capacity.hasOtherNodes) return result;
      const why = "it fits nothing that this config creates, and the cluster's other nodes are not known";
      return unknown([{ why }, ...result.reasons]);
    }
    if (!needs.doubts.length) return result;
    return unknown([...needs.doubts.map((why) => ({ why })), ...result.reasons]);
  };

  return (workload) => {
    // Each replica whose claims exist must be able to run where its volumes are, and all replicas must fit together.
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

/** A DaemonSet must fit on every node source that it selects. Elsewhere it has no pods, so none can be Pending. */
function fitDaemon(needs: Needs, places: readonly LoadedPlace[], itself: Daemon | undefined): Verdict {
  const best = places.map((place) => bestOf(attemptsAt(place, needs, !!itself && place.daemons.has(itself))));
  const stuck = best.filter((each) => each.isSelected && each.isTolerated && !isOpen(each));
  if (stuck.length) return pending(stopsOf(stuck));
  const open = best.filter(isOpen);
  if (!open.length) return pending([{ why: "it would run on no node" }, ...stopsOf(best)]);
  return open.every(isCertain) ? fits(open) : unknown(doubtsOf(open));
}
