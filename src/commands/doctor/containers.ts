// Diagnoses pods that have a Ready node, and still do not serve.
import { conditionOf, isReady, type Pod, podsOnNodes, workloadRefOf } from "../../clients/kubernetes/objects";
import { type Diagnosis, isOverdue, type RootCause } from "./diagnosis";
import { groupSiblingPods, podsText } from "./pods";
import type { DoctorSnapshot } from "./snapshot";

const NORMAL_WAITING_REASONS = /^(ContainerCreating|PodInitializing)$/;

export function diagnoseContainers(snapshot: DoctorSnapshot): Diagnosis[] {
  const unreadyPods = podsOnNodes(snapshot.pods, snapshot.nodes.filter(isReady)).filter((pod) => !isReady(pod));
  const causeOf = (pod: Pod): RootCause | undefined => findCrash(pod) ?? findOtherCause(pod, snapshot);
  return groupSiblingPods(unreadyPods, (pod) => causeOf(pod)?.rule ?? "").flatMap((pods) => {
    const [pod] = pods;
    const cause = causeOf(pod);
    if (!cause) return [];
    const message = `${podsText(pods)} ${cause.why}`.trimEnd();
    return { rule: cause.rule, about: workloadRefOf(pod), message, fix: cause.fix };
  });
}

function containerStatusesOf({ status }: Pod): NonNullable<NonNullable<Pod["status"]>["containerStatuses"]> {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

function findCrash(pod: Pod): RootCause | undefined {
  // Between two back-offs, a crashing container is running or terminated for a moment.
  const container = containerStatusesOf(pod).find(
    ({ state, ready, restartCount }) =>
      state?.waiting?.reason === "CrashLoopBackOff" || (!ready && restartCount > 1 && state?.terminated?.exitCode),
  );
  if (!container) return undefined;
  const { name, restartCount, state, lastState } = container;
  const { reason, exitCode } = state?.terminated ?? lastState?.terminated ?? {};
  const isOutOfMemory = reason === "OOMKilled";
  const ending = isOutOfMemory ? "ran out of memory" : `exited${exitCode === undefined ? "" : ` with ${exitCode}`}`;
  return {
    rule: "pod-crashing",
    why: `keeps crashing: container ${name} ${ending}, and its restart count is ${restartCount}.`,
    fix: isOutOfMemory
      ? "raise the container's memory limit, or find out why it needs more."
      : `see \`kubectl logs --previous --namespace ${pod.metadata.namespace} ${pod.metadata.name} --container ${name}\`.`,
  };
}

function findOtherCause(pod: Pod, snapshot: DoctorSnapshot): RootCause | undefined {
  const describeFix = `see \`kubectl describe pod --namespace ${pod.metadata.namespace} ${pod.metadata.name}\`.`;
  const waitingStates = containerStatusesOf(pod).flatMap(({ state }) => state?.waiting ?? []);
  const abnormalState = waitingStates.find(({ reason = "" }) => !NORMAL_WAITING_REASONS.test(reason));
  const isStuck =
    waitingStates.some(({ reason }) => reason === "ContainerCreating") &&
    isOverdue(pod.status?.startTime, snapshot.now);
  if (abnormalState ?? isStuck) {
    const { reason = "ContainerCreating", message = "" } = abnormalState ?? snapshot.lastWarningOf(pod) ?? {};
    return {
      rule: "pod-not-starting",
      why: `has a node, but does not start: ${reason}. ${message}`,
      fix: reason.includes("Image")
        ? "check the image's name, its pull secret, and that the nodes can reach its registry."
        : describeFix,
    };
  }
  const unreadySince = conditionOf(pod, "Ready")?.lastTransitionTime;
  if (pod.status?.phase !== "Running" || !isOverdue(unreadySince, snapshot.now)) return undefined;
  const probeFailure = snapshot.lastWarningOf(pod, "Unhealthy")?.message ?? "";
  return {
    rule: "pod-not-ready",
    why: `runs, but has not been Ready since ${unreadySince}. ${probeFailure}`,
    fix: describeFix,
  };
}
