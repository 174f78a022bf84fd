import { groupBy } from "es-toolkit/array/groupBy";
import { omitBy } from "es-toolkit/object/omitBy";
import { pick } from "es-toolkit/object/pick";
import {
  workloadRefOf,
  conditionOf,
  namespacedName,
  FIT_OBJECT_PATHS,
  type Pod,
} from "../../clients/kubernetes/objects";
import type { Config } from "../../config/resolve";
import { FARGATE_SCHEDULER, type FargateProfiles } from "../../eks/fargate";
import { configuredCapacity } from "../../fit/configured-capacity";
import { type Capacity, createFitChecker, type Verdict, workloadOf } from "../../fit/fit";
import { closestNodeSourceFix, reasonLine } from "../../fit/reason-text";
import { nodeSourcesText } from "../../fit/report";
import { type Diagnosis, isOverdue, nodeSourceKey, withPendingPods } from "./diagnosis";
import { nodeClassNameOf } from "./node-pools";
import type { DoctorSnapshot } from "./snapshot";

/** Groups the pods that have the same controller and wait for the same reason. */
export function groupSiblingPods(pods: Pod[], reasonOf: (pod: Pod) => string = () => ""): [Pod, ...Pod[]][] {
  const siblingGroups = groupBy(pods, (pod) => {
    const owner = pod.metadata.ownerReferences?.[0];
    // Each pod of a StatefulSet has volumes of its own.
    return `${owner && owner.kind !== "StatefulSet" ? owner.uid : pod.metadata.uid} ${reasonOf(pod)}`;
  });
  return Object.values(siblingGroups) as [Pod, ...Pod[]][];
}

export function podsText([first, ...others]: [Pod, ...Pod[]]): string {
  return `Pod ${namespacedName(first)}${others.length ? ` (and ${others.length} more like it)` : ""}`;
}

/**
 * Describes the live cluster as the input of `fit`. A missing NodeClass gets a placeholder, so that `fit` can still
 * tell which NodePool a pod is meant for.
 */
export async function liveCapacityOf(
  { kube, pools, classes, vpc, aws }: DoctorSnapshot,
  config: Config,
): Promise<Capacity> {
  const placeholderNodeClasses = pools.map((pool) => ({
    apiVersion: "eks.amazonaws.com/v1",
    kind: "NodeClass",
    metadata: { name: nodeClassNameOf(pool) },
  }));
  return {
    region: aws.target.region,
    zones: { names: [...new Set(vpc.subnets.flatMap(({ AvailabilityZone }) => AvailabilityZone ?? []))].sort() },
    objects: [...placeholderNodeClasses, ...classes, ...pools, ...(await kube.listKinds(FIT_OBJECT_PATHS))],
    ...pick(configuredCapacity(config, []), ["groups", "fargateProfiles", "hasHybridNodes"]),
    isLive: true,
  };
}

/**
 * Diagnoses the pods that could not be scheduled. A pod that waits for a broken NodePool or node group is added to the
 * message of that diagnosis in `capacityDiagnoses`. Returns those, followed by the diagnoses of the other pods.
 */
export async function addUnscheduledPodDiagnoses(
  snapshot: DoctorSnapshot,
  config: Config,
  capacityDiagnoses: Diagnosis[],
): Promise<Diagnosis[]> {
  const unscheduledPods = snapshot.pending.filter((pod) =>
    // Fargate's scheduler reports a failure only in an event, not in the PodScheduled condition.
    pod.spec.schedulerName === FARGATE_SCHEDULER
      ? !pod.spec.nodeName
      : conditionOf(pod, "PodScheduled")?.status === "False",
  );
  if (unscheduledPods.length === 0) return capacityDiagnoses;
  const capacity = await liveCapacityOf(snapshot, config);
  const blockedSourceKeys = new Set(capacityDiagnoses.flatMap(({ blockedNodeSources = [] }) => blockedNodeSources));
  const brokenPools = snapshot.pools.filter(({ metadata: { name } }) =>
    blockedSourceKeys.has(nodeSourceKey({ kind: "NodePool", name })),
  );
  const checkFitAfterRepair = createFitChecker(capacity);
  const checkFitNow = createFitChecker({
    ...capacity,
    objects: capacity.objects.filter((each) => !brokenPools.some((pool) => pool === each)),
    groups: capacity.groups?.filter(({ name }) => !blockedSourceKeys.has(nodeSourceKey({ kind: "node group", name }))),
    fargateProfiles: omitBy(capacity.fargateProfiles ?? {}, (_, name) =>
      blockedSourceKeys.has(nodeSourceKey({ kind: "Fargate profile", name })),
    ) as FargateProfiles,
  });

  const waitingPodsByDiagnosis = new Map<Diagnosis, string[]>();
  const podDiagnoses = groupSiblingPods(unscheduledPods).flatMap((pods): Diagnosis[] => {
    const workload = workloadOf({ ...pods[0], apiVersion: "v1", kind: "Pod" });
    if (!workload) return [];
    const verdict = checkFitNow(workload);
    if (verdict.verdict !== "pending") return [diagnoseUnscheduledPods(snapshot, pods, verdict)];
    const verdictAfterRepair = checkFitAfterRepair(workload);
    const candidateSourceKeys =
      verdictAfterRepair.verdict === "pending" ? [] : candidateNodeSources(verdictAfterRepair).map(nodeSourceKey);
    const causes = capacityDiagnoses.filter(({ blockedNodeSources = [] }) =>
      blockedNodeSources.some((sourceKey) => candidateSourceKeys.includes(sourceKey)),
    );
    for (const cause of causes)
      waitingPodsByDiagnosis.set(cause, [...(waitingPodsByDiagnosis.get(cause) ?? []), ...pods.map(namespacedName)]);
    return causes.length ? [] : [diagnoseUnscheduledPods(snapshot, pods, verdictAfterRepair)];
  });
  const diagnosesWithPods = capacityDiagnoses.map((each) => withPendingPods(each, waitingPodsByDiagnosis.get(each)));
  return [...diagnosesWithPods, ...podDiagnoses];
}

function candidateNodeSources({ on: nodeSources, reasons }: Verdict): Verdict["on"] {
  return nodeSources.length
    ? nodeSources
    : reasons.flatMap(({ nodeSource, fix }) => (nodeSource && !fix ? [nodeSource] : []));
}

function diagnoseUnscheduledPods(
  { now, hasOtherPools }: DoctorSnapshot,
  pods: [Pod, ...Pod[]],
  { verdict, on: nodeSources, reasons }: Verdict,
): Diagnosis {
  const [pod] = pods;
  const { reason, message: schedulerMessage } = conditionOf(pod, "PodScheduled") ?? {};
  const createDiagnosis = (
    rule: Diagnosis["rule"],
    lines: string[],
    fix: string,
    severity?: Diagnosis["severity"],
  ): Diagnosis => ({
    rule,
    fix,
    severity,
    about: workloadRefOf(pod),
    message: [
      `${podsText(pods)} ${lines.join("\n")}`,
      ...(schedulerMessage ? [`The scheduler says: ${schedulerMessage.replace(/,? preemption:.*/s, "")}`] : []),
    ].join("\n"),
  });
  const isLate = isOverdue(pod.metadata.creationTimestamp, now);

  if (reason === "SchedulingGated") {
    const gates = pod.spec.schedulingGates?.map(({ name }) => name).join(", ");
    return createDiagnosis(
      "pod-waiting",
      [`is held by scheduling gates: ${gates}.`],
      "wait for what set them to lift them.",
      "note",
    );
  }
  if (workloadRefOf(pod).kind === "DaemonSet") {
    const fix = "give the DaemonSet `priorityClassName: system-node-critical`, or lower its requests.";
    return createDiagnosis(
      "pod-no-room",
      ["does not fit on its node, and no new node is launched for a DaemonSet."],
      fix,
    );
  }
  if (verdict === "pending" && !hasOtherPools) {
    const fix = closestNodeSourceFix(reasons) ?? "add a pool or a node group that suits it.";
    return createDiagnosis(
      "pod-fits-nowhere",
      [
        pod.spec.schedulerName === FARGATE_SCHEDULER
          ? "cannot run on Fargate:"
          : "can run on no pool and no node group:",
        ...reasons.map(reasonLine),
      ],
      fix,
    );
  }
  if (nodeSources[0]?.kind === "Fargate profile" && pod.spec.schedulerName !== FARGATE_SCHEDULER) {
    const fix = `delete it so that it is recreated: kubectl delete pod --namespace ${pod.metadata.namespace} ${pods.map(({ metadata }) => metadata.name).join(" ")}`;
    return createDiagnosis(
      "pod-before-profile",
      [`was created before ${nodeSourcesText(nodeSources)}, which takes only new pods.`],
      fix,
    );
  }
  if (verdict === "fits" && nodeSources.every(({ kind }) => kind === "node group")) {
    const fix = "raise the group's size. Nothing adds nodes to a group unless you run an autoscaler.";
    return createDiagnosis(
      "pod-no-room",
      [`suits ${nodeSourcesText(nodeSources)}, but no node there has room for it.`],
      fix,
    );
  }
  const lines =
    verdict === "fits"
      ? [`fits ${nodeSourcesText(nodeSources)}, in which nothing is broken, but has no node yet.`]
      : ["has no node, and it is not known whether it will get one:", ...reasons.map(reasonLine)];
  const describeHint = `see \`kubectl describe pod --namespace ${pod.metadata.namespace} ${pod.metadata.name}\`.`;
  return createDiagnosis(
    "pod-waiting",
    lines,
    isLate ? describeHint : `a node takes a minute or two. After that, ${describeHint}`,
    isLate ? "error" : "note",
  );
}
