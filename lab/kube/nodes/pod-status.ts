import { isOwnedByKind, type Pod, currentTimestamp } from "../control/objects";

type PodStatus = NonNullable<Pod["status"]>;
type Container = Pod["spec"]["containers"][number];
type ContainerStatus = NonNullable<PodStatus["containerStatuses"]>[number];

function containerStatus({ name, image = "" }: Container, exitCode?: number): ContainerStatus {
  const now = currentTimestamp();
  const running = exitCode === undefined;
  const reason = exitCode ? "Error" : "Completed";
  const state = running ? { running: { startedAt: now } } : { terminated: { exitCode, reason, finishedAt: now } };
  return { name, image, imageID: image, restartCount: 0, ready: running, started: running, state };
}

function podConditions(types: string[], status: "True" | "False", reason?: string): PodStatus["conditions"] {
  return types.map((type) => ({ type, status, reason, lastTransitionTime: currentTimestamp() }));
}

/** What a kubelet reports once every container has started and passed its probes. */
export function runningStatus({ spec }: Pod, hostIP: string, podIP: string): PodStatus {
  return {
    phase: "Running",
    startTime: currentTimestamp(),
    hostIP,
    hostIPs: [{ ip: hostIP }],
    podIP,
    podIPs: [{ ip: podIP }],
    conditions: podConditions(["PodReadyToStartContainers", "Initialized", "ContainersReady", "Ready"], "True"),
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
export function finishedStatus(pod: Pod): PodStatus {
  const interrupted = pod.metadata.deletionTimestamp !== undefined && isOwnedByKind(pod, "Job");
  const sigtermExitCode = 143;
  return {
    phase: interrupted ? "Failed" : "Succeeded",
    conditions: podConditions(["ContainersReady", "Ready"], "False", interrupted ? "PodFailed" : "PodCompleted"),
    initContainerStatuses: pod.spec.initContainers?.map((each) => containerStatus(each, 0)),
    containerStatuses: pod.spec.containers.map((each) => containerStatus(each, interrupted ? sigtermExitCode : 0)),
  };
}
