// Diagnoses workloads whose controller cannot create their pods. A pod that exists is diagnosed as a pod.
import {
  type Condition,
  conditionOf,
  DAEMON_SETS,
  isTerminating,
  type LiveObject,
  namespacedName,
} from "../../clients/kubernetes/objects";
import { type Diagnosis, isOverdue, type RootCause, toDiagnosis } from "./diagnosis";
import type { DoctorSnapshot } from "./snapshot";

const WORKLOAD_PATHS = {
  Deployment: "/apis/apps/v1/deployments",
  StatefulSet: "/apis/apps/v1/statefulsets",
  DaemonSet: DAEMON_SETS,
  Job: "/apis/batch/v1/jobs",
};

/** The fields of these four kinds that tell how many pods one should have, and how many it has. */
interface Workload extends LiveObject {
  spec: { replicas?: number; suspend?: boolean };
  status: {
    replicas?: number;
    updatedReplicas?: number;
    desiredNumberScheduled?: number;
    currentNumberScheduled?: number;
    active?: number;
    conditions?: Condition[];
  };
}

/** What the API server says when it refuses a pod, with the rule and the fix of each refusal. */
const REFUSALS: [RegExp, RootCause["rule"], string][] = [
  [
    /(exceeded|failed) quota/,
    "quota-exceeded",
    "raise the namespace's ResourceQuota, or fit the pod's requests and limits to it.",
  ],
  [/serviceaccount ".*" not found/, "service-account-missing", "create it, or correct serviceAccountName."],
  [/failed calling webhook/, "webhook-unavailable", "restore the webhook's pods, or delete its configuration."],
  [/forbidden|denied/, "admission-denied", "change the pod, or what refuses it."],
];

export async function diagnoseWorkloads(snapshot: DoctorSnapshot): Promise<Diagnosis[]> {
  const workloads = (await snapshot.kube.listKinds(WORKLOAD_PATHS)) as Workload[];
  return workloads.flatMap((workload) => {
    const { kind, metadata } = workload;
    const [created, desired] = podCountsOf(workload);
    const cause = created < desired && !isTerminating(workload) && findCause(workload, snapshot);
    if (!cause) return [];
    const about = { kind, name: metadata.name, namespace: metadata.namespace };
    return toDiagnosis(cause, `${kind} ${namespacedName(workload)} has created ${created} of its ${desired} pods`, {
      about,
    });
  });
}

function podCountsOf(workload: Workload): [created: number, desired: number] {
  const { kind, spec, status } = workload;
  if (kind === "DaemonSet") return [status.currentNumberScheduled ?? 0, status.desiredNumberScheduled ?? 0];
  if (kind === "Job") {
    const hasEnded = ["Complete", "Failed"].some((type) => conditionOf(workload, type)?.status === "True");
    return [status.active ?? 0, hasEnded || spec.suspend ? 0 : 1];
  }
  // During a rollout, the old pods of a Deployment would hide that no new one can be created.
  const isRefused = conditionOf(workload, "ReplicaFailure")?.status === "True";
  return [(isRefused ? status.updatedReplicas : status.replicas) ?? 0, spec.replicas ?? 1];
}

function findCause(workload: Workload, snapshot: DoctorSnapshot): RootCause | undefined {
  const { kind, metadata } = workload;
  const describeFix = `see \`kubectl describe ${kind.toLowerCase()} --namespace ${metadata.namespace} ${metadata.name}\`.`;
  const { message } = conditionOf(workload, "ReplicaFailure") ?? currentFailureOf(workload, snapshot) ?? {};
  if (message) {
    const [, rule = "pods-not-created", fix = describeFix] = REFUSALS.find(([pattern]) => pattern.test(message)) ?? [];
    return { rule, why: message.replace(/^.*? is forbidden: /s, ""), fix };
  }
  const availability = conditionOf(workload, "Available");
  if (availability?.status !== "False" || !isOverdue(availability.lastTransitionTime, snapshot.now)) return undefined;
  return { rule: "pods-not-created", why: "its controller gives no reason", fix: describeFix };
}

/** An event outlives its cause by an hour, so one that a pod has been created since is ignored. */
function currentFailureOf(workload: Workload, snapshot: DoctorSnapshot): { message?: string } | undefined {
  const event = snapshot.lastWarningOf(workload, "FailedCreate");
  const hasNewerPod = snapshot.pods.some(
    ({ metadata: { ownerReferences, creationTimestamp } }) =>
      ownerReferences?.[0]?.uid === workload.metadata.uid && creationTimestamp > (event?.lastTimestamp ?? ""),
  );
  return hasNewerPod ? undefined : event;
}
