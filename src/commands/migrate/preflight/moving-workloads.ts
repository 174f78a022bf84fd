import { groupBy } from "es-toolkit/array/groupBy";
import { autoModePools } from "../../../check/pools";
import {
  type SubjectRef,
  isPodFinished,
  isTerminating,
  type Pod,
  podsOnNodes,
} from "../../../clients/kubernetes/objects";
import { builtInPools } from "../../../config/resolve";
import { isKind } from "../../../eks/kubernetes/object";
import { builtInPoolObjects, configuredCapacity } from "../../../fit/configured-capacity";
import { type Capacity, createFitChecker, type Verdict, type Workload, workloadOf } from "../../../fit/fit";
import { recordField } from "../../../fit/objects";
import type { BuiltInPool } from "../../../manifests/kinds/built-in-pools";
import { podsOnFargateProfiles } from "../fargate";
import { isReplacedAddonObject } from "../replaced-addons";
import { workloadId } from "../moved-workloads";
import { isAutoModeDeployed } from "../phases/enable-auto-mode";
import { isProbePod } from "../probe";
import type { PreflightInput } from "./preflight-input";

/** A workload whose nodes the migration removes. */
export interface MovingWorkload extends Omit<Workload, "spec"> {
  /** The spec of the next pod that the workload creates. */
  spec: Pod["spec"];
  /**
   * The workload's pods on the groups that are migrated. A CronJob has none, nor has a workload that is scaled to zero.
   */
  pods: Pod[];
  /** Where the workload would run without those groups. */
  fit: Verdict;
}

/** Returns the capacity that the cluster will have after phase 4. */
export function capacityAfterMigration({ snapshot, scope, target, inventory }: PreflightInput): Capacity {
  const declaredManifests = [
    ...snapshot.manifests.filter((each) => isKind(each, "NodeClass")),
    ...autoModePools(snapshot.manifests),
  ];
  const plannedObjects = [
    ...declaredManifests.map(({ object }) => object),
    ...builtInPoolObjects(builtInPools(target) as BuiltInPool[]),
  ];
  const objects = inventory.objects.filter(({ kind, metadata }) => !isReplacedAddonDaemonSet({ kind, ...metadata }));
  return {
    region: target.region,
    zones: { names: inventory.zones },
    objects: [
      ...objects,
      ...snapshot.classes,
      ...snapshot.pools,
      ...(isAutoModeDeployed(snapshot) ? [] : plannedObjects),
    ],
    groups: configuredCapacity(target, []).groups?.filter(({ name }) => scope.remainingCompute.includes(name)),
    fargateProfiles: scope.profiles.length ? {} : target.fargateProfiles,
    hasHybridNodes: Boolean(target.hybridNodes),
    isLive: true,
  };
}

/** The DaemonSets of the replaced add-ons do not run on Auto Mode nodes, and phase 5 deletes them. */
function isReplacedAddonDaemonSet(objectRef: SubjectRef): boolean {
  return objectRef.kind === "DaemonSet" && isReplacedAddonObject(objectRef);
}

export function movingWorkloadsOf(input: PreflightInput): MovingWorkload[] {
  const { snapshot, scope, inventory } = input;
  if (scope.groups.length + scope.profiles.length === 0) return [];
  const runningPods = snapshot.pods.filter(
    (pod) => pod.spec.nodeName && !isTerminating(pod) && !isPodFinished(pod) && !isProbePod(pod),
  );
  const movingPodsByWorkload = new Map(
    Object.entries(
      groupBy(
        [...podsOnNodes(runningPods, scope.nodes), ...podsOnFargateProfiles(scope.profiles, runningPods)],
        workloadId,
      ),
    ),
  );
  const runningWorkloadIds = new Set(runningPods.map(workloadId));

  const workloads = new Map<string, Workload>();
  for (const workload of inventory.objects.flatMap((object) => workloadOf(object) ?? [])) {
    const id = `${workload.kind}/${workload.namespace}/${workload.name}`;
    // A workload that has no pods at present still needs somewhere to run once the last group is deleted.
    const isIdle = !runningWorkloadIds.has(id) && scope.remainingCompute.length === 0 && workload.kind !== "DaemonSet";
    if (movingPodsByWorkload.has(id) || isIdle) workloads.set(id, workload);
  }
  for (const [id, [pod]] of movingPodsByWorkload) {
    const [kind = "", , name = ""] = id.split("/");
    if (!pod || workloads.has(id) || kind === "Node") continue;
    // The workload belongs to an operator and only its pods are visible, so use a pod's spec.
    const spec = { ...recordField(pod, "spec"), nodeName: undefined };
    const workload = workloadOf({ ...pod, apiVersion: "v1", kind: "Pod", spec });
    if (workload) workloads.set(id, { ...workload, kind, name });
  }

  const checkFit = createFitChecker(capacityAfterMigration(input));
  return [...workloads]
    .filter(([, workload]) => !isReplacedAddonDaemonSet(workload))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([id, fullWorkload]) => {
      const pods = movingPodsByWorkload.get(id) ?? [];
      // Pods that have already moved are counted against their pool's limits, so fit only those that still have to
      // move.
      const replicas = fullWorkload.claimTemplates.length || !pods.length ? fullWorkload.replicas : pods.length;
      const workload = { ...fullWorkload, replicas: fullWorkload.kind === "DaemonSet" ? 1 : replicas };
      return { ...workload, spec: workload.spec as Pod["spec"], pods, fit: checkFit(workload) };
    });
}
