// Why the objects of a release did not become ready, from events and from the states of pods.
import { groupBy } from "es-toolkit/array/groupBy";
import { maxBy } from "es-toolkit/array/maxBy";
import { type About, conditionOf, isReady, type Pod } from "../../clients/kubernetes/objects";
import { titleOf } from "../../eks/kubernetes/object";

/** The parts of an Event that are read. The scheduler writes `eventTime` and `series`, and older components `lastTimestamp`. */
export interface ClusterEvent {
  involvedObject: About & { uid?: string };
  type?: string;
  reason?: string;
  message?: string;
  lastTimestamp?: string | null;
  eventTime?: string | null;
  series?: { lastObservedTime?: string };
}

interface Evidence {
  /** Those of the chart. With none, as when it cannot be rendered, every event and pod counts. */
  objects: readonly About[];
  events: readonly ClusterEvent[];
  pods: readonly Pod[];
  since: Date;
}

interface Cause {
  about: About;
  reason: string;
  message: string;
}

/** Events are stamped in whole seconds, and by another clock. */
const CLOCK_SLACK_MS = 2000;
const MOST_CHARACTERS = 500;
const WORKLOAD = /^(Deployment|StatefulSet|DaemonSet|ReplicaSet|Job)$/;
const STARTING = /^(ContainerCreating|PodInitializing)$/;

/** One line for each object of the chart and each reason, however many pods have it. */
export function releaseCauses({ objects, events, pods, since }: Evidence): string[] {
  const causes = [...eventCauses(events, pods, since), ...pods.flatMap(podCauses)].flatMap((cause) => {
    const about = objects.length ? ownerAmong(objects, cause.about) : cause.about;
    return about ? { ...cause, about } : [];
  });
  const alike = groupBy(causes, ({ about, reason }) => `${titleOf(about)}: ${reason}`);
  return Object.entries(alike).map(([title, all]) => {
    // The kubelet follows "Failed to pull image …" with a bare "Error: ErrImagePull", under the same reason.
    const message = maxBy(all, (each) => each.message.length)?.message ?? "";
    const line = message.replace(/\s+/g, " ").trim().slice(0, MOST_CHARACTERS);
    return line ? `${title}: ${line}` : title;
  });
}

/** The warnings since the deploy began, without those that a pod has got over. */
function eventCauses(events: readonly ClusterEvent[], pods: readonly Pod[], since: Date): Cause[] {
  const ready = new Set(pods.filter(isReady).map(({ metadata }) => metadata.uid));
  // A pod waits for a node whenever one has to be launched.
  const scheduled = new Set(
    events.filter(({ reason }) => reason === "Scheduled").map((each) => each.involvedObject.uid),
  );
  const isResolved = ({ involvedObject: { uid }, reason }: ClusterEvent): boolean =>
    uid !== undefined && (ready.has(uid) || (reason === "FailedScheduling" && scheduled.has(uid)));
  const isRecent = ({ series, lastTimestamp, eventTime }: ClusterEvent): boolean =>
    Date.parse(series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? "") >= since.getTime() - CLOCK_SLACK_MS;
  return events
    .filter((event) => event.type === "Warning" && isRecent(event) && !isResolved(event))
    .map(({ involvedObject, reason = "Warning", message = "" }) => ({ about: involvedObject, reason, message }));
}

function podCauses(pod: Pod): Cause[] {
  const { metadata, status } = pod;
  const about = { kind: "Pod", name: metadata.name, namespace: metadata.namespace };
  const scheduling = conditionOf(pod, "PodScheduled");
  if (scheduling?.status === "False") return [{ about, reason: "FailedScheduling", message: scheduling.message ?? "" }];
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  return containers.flatMap(({ name, state: { waiting, terminated } = {} }) => {
    if (waiting?.reason && !STARTING.test(waiting.reason))
      return { about, reason: waiting.reason, message: waiting.message ?? "" };
    // The pods of a Job that fails end with an error, and so does one that the rollback is stopping.
    if (!terminated?.exitCode || metadata.deletionTimestamp) return [];
    const message = `container ${name} exited with ${terminated.exitCode}`;
    return { about, reason: terminated.reason ?? "Error", message };
  });
}

/** A controller names what it makes after its own object. After a rollback, that name is the only link that is left. */
function ownerAmong(objects: readonly About[], { kind, name, namespace }: About): About | undefined {
  const neighbours = objects.filter((each) => each.namespace === namespace);
  const same = neighbours.find((each) => each.kind === kind && each.name === name);
  const isNamedAfter = (workload: About): boolean =>
    kind === "PersistentVolumeClaim"
      ? workload.kind === "StatefulSet" && name.replace(/-\d+$/, "").endsWith(`-${workload.name}`)
      : /^(Pod|ReplicaSet)$/.test(kind) && name.startsWith(`${workload.name}-`);
  const owners = neighbours.filter((each) => WORKLOAD.test(each.kind) && isNamedAfter(each));
  return same ?? maxBy(owners, (each) => each.name.length);
}
