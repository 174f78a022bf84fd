// Deleting a Fargate profile stops its pods at once. So each workload is first moved off Fargate with a rolling update,
// by annotating its pod template.
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import {
  isFinished,
  isGoing,
  isReady,
  type LiveObject,
  nameOf,
  pathOf,
  type Pod,
} from "../../clients/kubernetes/objects";
import { waitFor } from "../../clients/wait";
import { profilesOf } from "../../config/fargate";
import { OFF_FARGATE, PROFILE_LABEL, profileFor } from "../../eks/fargate";
import { workloadOf } from "../../fit/workloads";
import type { Run, State } from "./run";

/** Marks a workload whose pod template phase 3 annotated, so that a rollback skips those that the user annotated. */
const MOVED = "ekstack/moved-from-fargate";

export const TEMPLATED_KINDS = {
  Deployment: "/apis/apps/v1/deployments",
  StatefulSet: "/apis/apps/v1/statefulsets",
  CronJob: "/apis/batch/v1/cronjobs",
};

export function podsUnder(profiles: readonly string[], pods: readonly Pod[]): Pod[] {
  return pods.filter((pod) => profiles.includes(pod.metadata.labels?.[PROFILE_LABEL] ?? "") && !isFinished(pod));
}

/** Returns one message for each pod that is still on Fargate, and for each replacement pod that is not Ready. */
export function stillOnFargate({ survey: { pods }, scope }: State): string[] {
  if (scope.profiles.length === 0) return [];
  const isSuccessor = (pod: Pod): boolean =>
    pod.metadata.annotations?.[OFF_FARGATE.key] === OFF_FARGATE.value && pod.spec.restartPolicy === "Always";
  return [
    ...podsUnder(scope.profiles, pods).map((pod) => `Pod ${nameOf(pod)} is still on Fargate.`),
    ...pods
      .filter((pod) => isSuccessor(pod) && !isGoing(pod) && !isReady(pod))
      .map((pod) => `Pod ${nameOf(pod)} is not Ready.`),
  ];
}

async function annotate(kube: Kubernetes, workload: LiveObject, isOff: boolean): Promise<void> {
  const template = { metadata: { annotations: { [OFF_FARGATE.key]: isOff ? OFF_FARGATE.value : null } } };
  await kube.patch(pathOf(TEMPLATED_KINDS[workload.kind as keyof typeof TEMPLATED_KINDS], workload), {
    metadata: { annotations: { [MOVED]: isOff ? "true" : null } },
    spec: workload.kind === "CronJob" ? { jobTemplate: { spec: { template } } } : { template },
  });
}

export async function leaveFargate(run: Run, { survey, scope }: State): Promise<void> {
  if (scope.profiles.length === 0) return;
  for (const object of await run.kube.listKinds(TEMPLATED_KINDS)) {
    const workload = workloadOf(object);
    if (workload && profileFor(workload, profilesOf(survey.config))) await annotate(run.kube, object, true);
  }
  await waitFor(
    run,
    async () => stillOnFargate(await run.look()),
    `let Jobs finish, and give an operator's pods the annotation ${OFF_FARGATE.key}: ${OFF_FARGATE.value}. For a pod that is not Ready, \`ekstack doctor\` says why. Then run this again, or add --rollback.`,
  );
}

export async function movedFromFargate(kube: Kubernetes): Promise<LiveObject[]> {
  return (await kube.listKinds(TEMPLATED_KINDS)).filter(({ metadata }) => metadata.annotations?.[MOVED]);
}

export async function returnToFargate(kube: Kubernetes, workloads: readonly LiveObject[]): Promise<void> {
  for (const workload of workloads) await annotate(kube, workload, false);
}
