// Works out why the objects of a Helm release did not become ready, from events and pod statuses.
import { groupBy } from "es-toolkit/array/groupBy";
import { maxBy } from "es-toolkit/array/maxBy";
import { type SubjectRef, conditionOf, isReady, type Pod } from "../../clients/kubernetes/objects";
import { objectTitleOf } from "../../eks/kubernetes/object";

/**
 * The fields of a Kubernetes Event that are used here. The scheduler sets `eventTime` and `series`, and older
 * components set `lastTimestamp`.
 */
export interface ClusterEvent {
  involvedObject: SubjectRef & { uid?: string };
  type?: string;
  reason?: string;
  message?: string;
  lastTimestamp?: string | null;
  eventTime?: string | null;
  series?: { lastObservedTime?: string };
}

interface ReleaseEvidence {
  /** The chart's objects. If there are none, as when the chart cannot be rendered, every event and pod counts. */
  objects: readonly SubjectRef[];
  events: readonly ClusterEvent[];
  pods: readonly Pod[];
  since: Date;
}

interface FailureCause {
  objectRef: SubjectRef;
  reason: string;
  message: string;
}

/** Events have timestamps in whole seconds, and from another machine's clock. */
const CLOCK_SLACK_MS = 2000;
const MAX_MESSAGE_LENGTH = 500;
const WORKLOAD_KIND = /^(Deployment|StatefulSet|DaemonSet|ReplicaSet|Job)$/;
const STARTING_REASON = /^(ContainerCreating|PodInitializing)$/;

/** Returns one line for each object of the chart and each reason, however many pods report that reason. */
export function releaseFailureCauses({ objects, events, pods, since }: ReleaseEvidence): string[] {
  const causes = [...eventCauses(events, pods, since), ...pods.flatMap(podCauses)].flatMap((cause) => {
    const objectRef = objects.length ? findOwningObject(objects, cause.objectRef) : cause.objectRef;
    return objectRef ? { ...cause, objectRef } : [];
  });
  const causesByTitle = groupBy(causes, ({ objectRef, reason }) => `${objectTitleOf(objectRef)}: ${reason}`);
  return Object.entries(causesByTitle).map(([title, groupedCauses]) => {
    // The kubelet follows "Failed to pull image …" with a bare "Error: ErrImagePull", under the same reason.
    const message = maxBy(groupedCauses, (each) => each.message.length)?.message ?? "";
    const line = message.replace(/\s+/g, " ").trim().slice(0, MAX_MESSAGE_LENGTH);
    return line ? `${title}: ${line}` : title;
  });
}

/** Returns the Warning events since the deploy began, except those that a pod has recovered from. */
function eventCauses(events: readonly ClusterEvent[], pods: readonly Pod[], since: Date): FailureCause[] {
  const readyPodUids = new Set(pods.filter(isReady).map(({ metadata }) => metadata.uid));
  // FailedScheduling is normal while a node is being launched, so it is ignored once the pod has been scheduled.
  const scheduledPodUids = new Set(
    events.filter(({ reason }) => reason === "Scheduled").map((each) => each.involvedObject.uid),
  );
  const isResolved = ({ involvedObject: { uid }, reason }: ClusterEvent): boolean =>
    uid !== undefined && (readyPodUids.has(uid) || (reason === "FailedScheduling" && scheduledPodUids.has(uid)));
  const isRecent = ({ series, lastTimestamp, eventTime }: ClusterEvent): boolean =>
    Date.parse(series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? "") >= since.getTime() - CLOCK_SLACK_MS;
  return events
    .filter((event) => event.type === "Warning" && isRecent(event) && !isResolved(event))
    .map(({ involvedObject, reason = "Warning", message = "" }) => ({ objectRef: involvedObject, reason, message }));
}

function podCauses(pod: Pod): FailureCause[] {
  const { metadata, status } = pod;
  const objectRef = { kind: "Pod", name: metadata.name, namespace: metadata.namespace };
  const scheduledCondition = conditionOf(pod, "PodScheduled");
  if (scheduledCondition?.status === "False")
    return [{ objectRef, reason: "FailedScheduling", message: scheduledCondition.message ?? "" }];
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  return containers.flatMap(({ name, state: { waiting, terminated } = {} }) => {
    if (waiting?.reason && !STARTING_REASON.test(waiting.reason))
      return { objectRef, reason: waiting.reason, message: waiting.message ?? "" };
    // The containers of a failing Job exit with an error. So do those that the rollback is stopping, which are ignored.
    if (!terminated?.exitCode || metadata.deletionTimestamp) return [];
    const message = `container ${name} exited with ${terminated.exitCode}`;
    return { objectRef, reason: terminated.reason ?? "Error", message };
  });
}

/**
 * Finds the chart's object that this object is, or belongs to. A controller names what it creates after the owner, and
 * after a rollback that name is the only link left.
 */
function findOwningObject(
  objects: readonly SubjectRef[],
  { kind, name, namespace }: SubjectRef,
): SubjectRef | undefined {
  const objectsInNamespace = objects.filter((each) => each.namespace === namespace);
  const exactMatch = objectsInNamespace.find((each) => each.kind === kind && each.name === name);
  const isNamedAfter = (workload: SubjectRef): boolean =>
    kind === "PersistentVolumeClaim"
      ? workload.kind === "StatefulSet" && name.replace(/-\d+$/, "").endsWith(`-${workload.name}`)
      : /^(Pod|ReplicaSet)$/.test(kind) && name.startsWith(`${workload.name}-`);
  const owningWorkloads = objectsInNamespace.filter((each) => WORKLOAD_KIND.test(each.kind) && isNamedAfter(each));
  return exactMatch ?? maxBy(owningWorkloads, (each) => each.name.length);
}
