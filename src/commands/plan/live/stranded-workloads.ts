// Finds the workloads that would have nowhere to run. Each is evaluated before and after the plan, so that only
// problems that the plan causes are reported.
import { groupBy } from "es-toolkit/array/groupBy";
import {
  type SubjectRef,
  workloadRefOf,
  isAutoModeNode,
  isFargateNode,
  type LiveObject,
  type Pod,
  podsOnNodes,
} from "../../../clients/kubernetes/objects";
import { isObjectChange, kubeObjectIn } from "../../../clients/terraform/objects";
import { isWaived } from "../../../config/waivers";
import { lossNameOf } from "../../../eks/kubernetes/loss-names";
import { objectTitleOf } from "../../../eks/kubernetes/object";
import type { NodeGroupCapacity } from "../../../fit/capacity";
import { createFitChecker, type VerdictReason, type Verdict, type Workload, workloadOf } from "../../../fit/fit";
import { closestNodeSourceFix, reasonLine } from "../../../fit/reason-text";
import { needsEviction } from "../../drain/evictions";
import { nodeAsGroup, findStrandedPods, replacementWorkloadOf, possibleZonesIn } from "../../drain/stranded-pods";
import { isChanging } from "../changes";
import type { StrandedWorkload } from "../combined-plan";
import { fargateProfilesOf } from "../resources/attachments";
import { capacityAfterPlan, type LivePlanInput } from "./capacity";

const MAX_REASONS = 4;

export function findStrandedWorkloads(input: LivePlanInput): { stranded: StrandedWorkload[]; warnings: string[] } {
  const { running, config, resources } = input;
  if (running.mayGrow) {
    const warning =
      "Where the workloads would run was not checked: an autoscaler may add nodes that ekstack knows nothing about.";
    return { stranded: [], warnings: [warning] };
  }
  const plannedCapacity = capacityAfterPlan(input);
  const nodes = running.allNodes.filter((node) => !isAutoModeNode(node) && !isFargateNode(node));
  const remainingNodes = nodes.filter((node) => !plannedCapacity.leaving.includes(node));
  const fitCheckerFor = (
    objects: readonly LiveObject[],
    groups: NodeGroupCapacity[],
    phase: "before" | "after",
  ): ((workload: Workload) => Verdict) =>
    createFitChecker({
      region: running.region,
      zones: possibleZonesIn(running.region),
      objects: objects.map(withoutNodePoolStatus),
      groups,
      fargateProfiles: fargateProfilesOf(resources, phase),
      isLive: true,
    });
  const checkFitBefore = fitCheckerFor(running.objects, nodes.map(nodeAsGroup), "before");
  const checkFitAfter = fitCheckerFor(
    plannedCapacity.objects,
    [...remainingNodes.map(nodeAsGroup), ...plannedCapacity.planned],
    "after",
  );

  const { applied: appliedWorkloads, deleted: deletedNames } = plannedWorkloadChanges(input);
  const evictablePods = running.pods.filter((pod) => pod.spec.nodeName && needsEviction(pod));
  const remainingPods = evictablePods.filter(
    (pod) =>
      !deletedNames.has(lossNameOf(workloadRefOf(pod))) && !deletedNames.has(`Namespace/${pod.metadata.namespace}`),
  );
  const podsByWorkload = groupBy(remainingPods, (pod) => lossNameOf(workloadRefOf(pod)));

  // Check whether the pods of the changing node groups still fit all together, in the same way as the drain will.
  const evictedPods = podsOnNodes(remainingPods, plannedCapacity.leaving).filter(
    (pod) => !appliedWorkloads.has(lossNameOf(workloadRefOf(pod))),
  );
  const clusterWithoutEvictedPods = { ...running, pods: running.pods.filter((pod) => !evictedPods.includes(pod)) };
  const alreadyStrandedNames = new Set(
    findStrandedPods(evictedPods, { ...clusterWithoutEvictedPods, nodes }).map(({ pod }) =>
      lossNameOf(workloadRefOf(pod)),
    ),
  );
  const strandedPods = findStrandedPods(evictedPods, {
    ...clusterWithoutEvictedPods,
    ...plannedCapacity,
    nodes: running.nodes.filter((node) => !plannedCapacity.leaving.includes(node)),
  });

  const stranded = Object.entries(podsByWorkload).flatMap(([name, pods]): StrandedWorkload[] => {
    const workloadRef = workloadRefOf(pods[0] as Pod);
    if (isWaived(config.waivers, "workload-stranded", workloadRef)) return [];
    const currentWorkloads = workloadsOfPods(pods);
    const editedWorkload = appliedWorkloads.get(name);
    const verdict = (editedWorkload ? [editedWorkload] : currentWorkloads).map(checkFitAfter).find(isPending);
    if (verdict && !currentWorkloads.map(checkFitBefore).some(isPending))
      return [toStrandedWorkload(workloadRef, verdict.reasons)];
    const strandedPod = !alreadyStrandedNames.has(name) && strandedPods.find(({ pod }) => pods.includes(pod));
    return strandedPod ? [toStrandedWorkload(workloadRef, strandedPod.reasons)] : [];
  });

  const warnings = [...appliedWorkloads]
    .filter(([name, { kind }]) => !podsByWorkload[name] && kind !== "DaemonSet")
    .flatMap(([, workload]) => {
      const { verdict, reasons } = checkFitAfter(workload);
      if (verdict !== "pending") return [];
      return [[`The pods of ${objectTitleOf(workload)} would stay Pending.`, ...formatReasons(reasons)].join("\n")];
    });
  return { stranded, warnings };
}

const isPending = ({ verdict }: Verdict): boolean => verdict === "pending";

/** Drops a NodePool's status. All of its nodes are replaced eventually, so none of its limits count as used. */
function withoutNodePoolStatus(object: LiveObject): object {
  return object.kind === "NodePool" ? { ...object, status: undefined } : object;
}

/**
 * Returns the workloads to evaluate for these pods. Each pod of a StatefulSet counts alone, as it has its own volumes.
 */
function workloadsOfPods(pods: Pod[]): Workload[] {
  const newestPod = pods.reduce((a, b) => (a.metadata.creationTimestamp < b.metadata.creationTimestamp ? b : a));
  if (workloadRefOf(newestPod).kind === "StatefulSet") return pods.map(replacementWorkloadOf);
  return [{ ...replacementWorkloadOf(newestPod), replicas: pods.length }];
}

/** Returns the workloads that the plan applies, and every object that it deletes, by `KIND/NAMESPACE/NAME`. */
function plannedWorkloadChanges({ resources }: LivePlanInput): {
  applied: Map<string, Workload>;
  deleted: Set<string>;
} {
  const applied = new Map<string, Workload>();
  const deleted = new Set<string>();
  for (const { change } of resources.filter((each) => isObjectChange(each) && isChanging(each))) {
    const object = kubeObjectIn(change.after) ?? kubeObjectIn(change.before) ?? {};
    const workload = workloadOf(object);
    const name = lossNameOf(workload ?? { ...(object.metadata as SubjectRef), kind: String(object.kind) });
    if (!change.after || (object.spec as { replicas?: number } | undefined)?.replicas === 0) deleted.add(name);
    else if (workload) applied.set(name, workload);
  }
  return { applied, deleted };
}

function formatReasons(reasons: readonly VerdictReason[]): string[] {
  return [...new Set(reasons.map(reasonLine))].slice(0, MAX_REASONS);
}

function toStrandedWorkload(
  { kind, namespace = "", name }: SubjectRef,
  reasons: readonly VerdictReason[],
): StrandedWorkload {
  const fix = closestNodeSourceFix(reasons) ?? "keep or add a pool or a node group that suits it.";
  return { kind, namespace, name, reasons: formatReasons(reasons).map((line) => line.slice(2)), fix };
}
