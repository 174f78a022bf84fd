import { aboutPod, isReady, type Pod, podsOn } from "../../clients/kubernetes/objects";
import { type Fault, isOverdue } from "./fault";
import { podsText, siblings } from "./pods";
import type { Snapshot } from "./snapshot";

const NORMAL = /^(ContainerCreating|PodInitializing)$/;

/** A container's waiting state, or a warning event. Both have these fields. */
interface Trouble {
  reason?: string;
  message?: string;
}

function waitingOf({ status }: Pod): Trouble[] {
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  return containers.flatMap(({ state }) => state?.waiting ?? []);
}

const troubleOf = (pod: Pod): Trouble | undefined => waitingOf(pod).find(({ reason = "" }) => !NORMAL.test(reason));

/** Diagnoses pods that are on a Ready node but still Pending, because an image, a volume or an address is missing. */
export async function containerFaults({ pending, nodes, kube, now }: Snapshot): Promise<Fault[]> {
  const isStuck = (pod: Pod): boolean =>
    waitingOf(pod).some(({ reason }) => reason === "ContainerCreating") && isOverdue(pod.status?.startTime, now);
  const stuck = podsOn(pending, nodes.filter(isReady)).filter((pod) => troubleOf(pod) ?? isStuck(pod));

  const faults = siblings(stuck, (pod) => (troubleOf(pod) ? "failing" : "stuck")).map(async (pods): Promise<Fault> => {
    const [pod] = pods;
    const { namespace, name, uid } = pod.metadata;
    const fieldSelector = `involvedObject.uid=${uid},type=Warning`;
    const warnings = (): Promise<Trouble[]> => kube.list(`/api/v1/namespaces/${namespace}/events`, { fieldSelector });
    const { reason = "ContainerCreating", message = "" } = troubleOf(pod) ?? (await warnings()).at(-1) ?? {};
    return {
      rule: "pod-not-starting",
      about: aboutPod(pod),
      message: `${podsText(pods)} has a node, but does not start: ${reason}. ${message}`.trimEnd(),
      fix: reason.includes("Image")
        ? "check the image's name, its pull secret, and that the nodes can reach its registry."
        : `see \`kubectl describe pod --namespace ${namespace} ${name}\`.`,
    };
  });
  return Promise.all(faults);
}
