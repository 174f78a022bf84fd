import { fargateProfileFor } from "../eks/fargate";
import { NODE_LABEL } from "../eks/kubernetes/labels";
import { requirementAllows } from "../eks/kubernetes/requirements";
import { schedulingAttemptsOn, bestAttempt, certainlyFits, mayFit } from "./scheduling-attempt";
import type { Capacity } from "./capacity";
import { type DaemonSetNeeds, type NodeSourceWithDaemonSets, withDaemonSets } from "./daemon-sets";
import { fitFargate } from "./fargate";
import { groupNodeSource } from "./group-node-source";
import { type PodNeeds, podNeedsOf, type NodeSelectorTerm } from "./pod-needs";
import { indexObjects } from "./objects";
import type { UnschedulableReason } from "./node-source";
import { fitPods } from "./pods";
import { poolNodeSource } from "./pool-node-source";
import {
  unknownsOf,
  fitsVerdict,
  pendingVerdict,
  unschedulableReasonsOf,
  unknownVerdict,
  type Verdict,
} from "./verdict";
import { claimedOrdinals, type StorageContext } from "./volumes";
import { type Workload, workloadOf } from "./workloads";

export type { Capacity } from "./capacity";
export type { VerdictReason, Verdict } from "./verdict";
export { type Workload, workloadOf };

const NO_CAPACITY_REASON: UnschedulableReason = {
  why: "the cluster has no NodePool and no node group",
  fix: "turn on a built-in pool, or add a NodePool or a node group.",
};

function onlyFargateReason({ isDaemon }: PodNeeds): UnschedulableReason {
  return isDaemon
    ? { why: "the cluster has only Fargate, which runs no DaemonSets", fix: "make it a sidecar, or add a node group." }
    : { why: "the cluster has only Fargate, and no profile takes it", fix: "add a selector under fargateProfiles." };
}

/** Hybrid nodes may have any label except those that AWS gives its own nodes, and they cannot attach EBS volumes. */
function mayRunOnHybridNodes({ terms, volumes }: PodNeeds): boolean {
  const isAwsLabel = (key: string): boolean => /^(karpenter\.sh|eks\.amazonaws\.com|ekstack)\//.test(key);
  const isMet = (term: NodeSelectorTerm): boolean =>
    [...term].every(
      ([key, requirements]) =>
        !isAwsLabel(key) ||
        requirements.every((each) => requirementAllows(each, key === NODE_LABEL.computeType ? "hybrid" : undefined)),
    );
  return terms.some(isMet) && !volumes.some(({ driver }) => driver?.startsWith("ebs."));
}

/**
 * Returns the node groups and NodePools in the order in which pods try them, the DaemonSets, and the context for
 * checking volumes.
 */
export function nodeSourcesOf(capacity: Capacity): {
  nodeSources: NodeSourceWithDaemonSets[];
  daemons: Map<string, DaemonSetNeeds>;
  storage: StorageContext;
} {
  const objects = indexObjects(capacity.objects);
  const storage = { objects, isLive: capacity.isLive, drivers: capacity.drivers };
  const daemons = new Map<string, DaemonSetNeeds>();
  for (const [id, object] of objects.daemonSets) {
    const workload = workloadOf(object);
    const needs = workload && podNeedsOf(workload, storage);
    if (workload && typeof needs === "object") daemons.set(id, { name: workload.name, needs });
  }
  const nodeSources = [
    ...(capacity.groups ?? []).map((group) => groupNodeSource(group, capacity)),
    ...[...objects.pools.values()].map((pool) => poolNodeSource(pool, objects, capacity)),
  ]
    // Existing nodes come first, because a node is launched only for a pod that no existing node has room for.
    .sort((a, b) => Number(!a.size) - Number(!b.size) || b.weight - a.weight || (a.name < b.name ? -1 : 1))
    .map((nodeSource) => withDaemonSets(nodeSource, [...daemons.values()]));
  return { nodeSources, daemons, storage };
}

/**
 * Returns a function that reports where a workload would run. Each workload is checked as if it had all the capacity to
 * itself.
 */
export function createFitChecker(capacity: Capacity): (workload: Workload) => Verdict {
  const { nodeSources, daemons, storage } = nodeSourcesOf(capacity);

  const fitNodes = (workload: Workload, needs: PodNeeds): Verdict => {
    if (!nodeSources.length && !capacity.hasOtherNodes)
      return pendingVerdict([
        Object.keys(capacity.fargateProfiles ?? {}).length ? onlyFargateReason(needs) : NO_CAPACITY_REASON,
      ]);
    if (!needs.isDaemon) return fitPods(needs, nodeSources);
    return fitDaemonSet(needs, nodeSources, daemons.get(`${workload.namespace}/${workload.name}`));
  };

  const verdictFor = (workload: Workload, needs: PodNeeds | string): Verdict => {
    if (typeof needs === "string") return unknownVerdict([{ why: needs }]);
    if (needs.unschedulableReasons.length) return pendingVerdict([...needs.unschedulableReasons]);
    const profile = needs.isDaemon ? undefined : fargateProfileFor(workload, capacity.fargateProfiles);
    const result = profile ? fitFargate(profile, needs, capacity) : fitNodes(workload, needs);
    if (result.verdict === "pending") {
      if (!profile && capacity.hasHybridNodes && mayRunOnHybridNodes(needs))
        return unknownVerdict([{ why: "it can run only on hybrid nodes, of which nothing is known" }]);
      if (profile || !capacity.hasOtherNodes) return result;
      const why = "it fits nothing that this config creates, and the cluster's other nodes are not known";
      return unknownVerdict([{ why }, ...result.reasons]);
    }
    if (!needs.unknowns.length) return result;
    return unknownVerdict([...needs.unknowns.map((why) => ({ why })), ...result.reasons]);
  };

  return (workload) => {
    // Each replica whose claims exist must be able to run where its volumes are, and all replicas must fit together.
    const replicaVerdicts = claimedOrdinals(workload, storage).map((ordinal) =>
      verdictFor(workload, podNeedsOf({ ...workload, replicas: 1 }, storage, ordinal)),
    );
    const wholeWorkload = replicaVerdicts.length < workload.replicas ? workload : { ...workload, claimTemplates: [] };
    const workloadVerdict = verdictFor(workload, podNeedsOf(wholeWorkload, storage));
    const verdicts = [...replicaVerdicts, workloadVerdict];
    return (
      verdicts.find(({ verdict }) => verdict === "pending") ??
      verdicts.find(({ verdict }) => verdict === "unknown") ??
      replicaVerdicts[0] ??
      workloadVerdict
    );
  };
}

/** A DaemonSet must fit on every node source that it selects. Elsewhere it has no pods, so none can be Pending. */
function fitDaemonSet(
  needs: PodNeeds,
  nodeSources: readonly NodeSourceWithDaemonSets[],
  ownDaemonSet: DaemonSetNeeds | undefined,
): Verdict {
  const bestAttempts = nodeSources.map((nodeSource) =>
    bestAttempt(schedulingAttemptsOn(nodeSource, needs, !!ownDaemonSet && nodeSource.daemons.has(ownDaemonSet))),
  );
  const failedAttempts = bestAttempts.filter((each) => each.isSelected && each.isTolerated && !mayFit(each));
  if (failedAttempts.length) return pendingVerdict(unschedulableReasonsOf(failedAttempts));
  const viableAttempts = bestAttempts.filter(mayFit);
  if (!viableAttempts.length)
    return pendingVerdict([{ why: "it would run on no node" }, ...unschedulableReasonsOf(bestAttempts)]);
  return viableAttempts.every(certainlyFits) ? fitsVerdict(viableAttempts) : unknownVerdict(unknownsOf(viableAttempts));
}
