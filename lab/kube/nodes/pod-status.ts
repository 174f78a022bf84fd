import { ownedBy, type Pod, timestamp } from "../control/objects";

type Status = NonNullable<Pod["status"]>;
type Container = Pod["spec"]["containers"][number];
type ContainerStatus = NonNullable<Status["containerStatuses"]>[number];

function containerStatus({ name, image = "" }: Container, exitCode?: number): ContainerStatus {
  const now = timestamp();
  const running = exitCode === undefined;
  const reason = exitCode ? "Error" : "Completed";
  const state = running ? { running: { startedAt: now } } : { terminated: { exitCode, reason, finishedAt: now } };
  return { name, image, imageID: image, restartCount: 0, ready: running, started: running, state };
}

function conditions(types: string[], status: "True" | "False", reason?: string): Status["conditions"] {
  return types.map((type) => ({ type, status, reason, lastTransitionTime: timestamp() }));
}

/** What a kubelet reports once every container has started and passed its probes. */
export function runningStatus({ spec }: Pod, hostIP: string, podIP: string): Status {
  return {
    phase: "Running",
    startTime: timestamp(),
    hostIP,
    hostIPs: [{ ip: hostIP }],
    podIP,
    podIPs: [{ ip: podIP }],
    conditions: conditions(["PodReadyToStartContainers", "Initialized", "ContainersReady", "Ready"], "True"),
    initContainerStatuses: spec.initContainers?.map((each) => ({
      ...containerStatus(each, each.restartPolicy === "Always" ? undefined : 0),
      ready: true,
    })),
    containerStatuses: spec.containers.map((each) => containerStatus(each)),
  };
}

/**
 * What a kubelet reports once the containers have exited. A Job's pod that is deleted before it finishes has failed.
 */
export function finishedStatus(pod: Pod): Status {
  const interrupted = pod.metadata.deletionTimestamp !== undefined && ownedBy(pod, "Job");
  const sigterm = 143;
  return {
    phase: interrupted ? "Failed" : "Succeeded",
    conditions: conditions(["ContainersReady", "Ready"], "False", interrupted ? "PodFailed" : "PodCompleted"),
    initContainerStatuses: pod.spec.initContainers?.map((each) => containerStatus(each, 0)),
    containerStatuses: pod.spec.containers.map((each) => containerStatus(each, interrupted ? sigterm : 0)),
  };
}
