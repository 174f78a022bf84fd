import { workloadRefOf, isReady, type Pod, podsOnNodes } from "../../clients/kubernetes/objects";
import { type Diagnosis, isOverdue } from "./diagnosis";
import { podsText, groupSiblingPods } from "./pods";
import type { DoctorSnapshot } from "./snapshot";

const NORMAL_WAITING_REASONS = /^(ContainerCreating|PodInitializing)$/;

/** A container's waiting state, or a warning event. Both have these fields. */
interface WaitingReason {
  reason?: string;
  message?: string;
}

function waitingReasonsOf({ status }: Pod): WaitingReason[] {
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  return containers.flatMap(({ state }) => state?.waiting ?? []);
}

const abnormalWaitingReasonOf = (pod: Pod): WaitingReason | undefined =>
  waitingReasonsOf(pod).find(({ reason = "" }) => !NORMAL_WAITING_REASONS.test(reason));

/** Diagnoses pods that are on a Ready node but still Pending, because an image, a volume or an address is missing. */
export async function diagnoseContainers({ pending, nodes, kube, now }: DoctorSnapshot): Promise<Diagnosis[]> {
  const isStuck = (pod: Pod): boolean =>
    waitingReasonsOf(pod).some(({ reason }) => reason === "ContainerCreating") && isOverdue(pod.status?.startTime, now);
  const stuckPods = podsOnNodes(pending, nodes.filter(isReady)).filter(
    (pod) => abnormalWaitingReasonOf(pod) ?? isStuck(pod),
  );

  const diagnoses = groupSiblingPods(stuckPods, (pod) => (abnormalWaitingReasonOf(pod) ? "failing" : "stuck")).map(
    async (pods): Promise<Diagnosis> => {
      const [pod] = pods;
      const { namespace, name, uid } = pod.metadata;
      const fieldSelector = `involvedObject.uid=${uid},type=Warning`;
      const listWarningEvents = (): Promise<WaitingReason[]> =>
        kube.list(`/api/v1/namespaces/${namespace}/events`, { fieldSelector });
      const { reason = "ContainerCreating", message = "" } =
        abnormalWaitingReasonOf(pod) ?? (await listWarningEvents()).at(-1) ?? {};
      return {
        rule: "pod-not-starting",
        about: workloadRefOf(pod),
        message: `${podsText(pods)} has a node, but does not start: ${reason}. ${message}`.trimEnd(),
        fix: reason.includes("Image")
          ? "check the image's name, its pull secret, and that the nodes can reach its registry."
          : `see \`kubectl describe pod --namespace ${namespace} ${name}\`.`,
      };
    },
  );
  return Promise.all(diagnoses);
}
