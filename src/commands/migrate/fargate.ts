// Deleting a Fargate profile stops its pods at once. So each workload is first moved off Fargate with a rolling update,
// by annotating its pod template.
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import {
  isPodFinished,
  isTerminating,
  isReady,
  type LiveObject,
  namespacedName,
  objectPathIn,
  type Pod,
} from "../../clients/kubernetes/objects";
import { waitForConditions } from "../../clients/wait";
import { fargateProfilesOf } from "../../config/fargate";
import { FARGATE_OPT_OUT_ANNOTATION, FARGATE_PROFILE_LABEL, fargateProfileFor } from "../../eks/fargate";
import { workloadOf } from "../../fit/workloads";
import type { MigrationRun, MigrationState } from "./run";

/** Marks a workload whose pod template phase 3 annotated, so that a rollback skips those that the user annotated. */
const MOVED_FROM_FARGATE_ANNOTATION = "ekstack/moved-from-fargate";

export const POD_TEMPLATE_KINDS = {
  Deployment: "/apis/apps/v1/deployments",
  StatefulSet: "/apis/apps/v1/statefulsets",
  CronJob: "/apis/batch/v1/cronjobs",
};

export function podsOnFargateProfiles(profiles: readonly string[], pods: readonly Pod[]): Pod[] {
  return pods.filter(
    (pod) => profiles.includes(pod.metadata.labels?.[FARGATE_PROFILE_LABEL] ?? "") && !isPodFinished(pod),
  );
}

/** Returns one message for each pod that is still on Fargate, and for each replacement pod that is not Ready. */
export function describePendingFargateMoves({ snapshot: { pods }, scope }: MigrationState): string[] {
  if (scope.profiles.length === 0) return [];
  const isReplacement = (pod: Pod): boolean =>
    pod.metadata.annotations?.[FARGATE_OPT_OUT_ANNOTATION.key] === FARGATE_OPT_OUT_ANNOTATION.value &&
    pod.spec.restartPolicy === "Always";
  return [
    ...podsOnFargateProfiles(scope.profiles, pods).map((pod) => `Pod ${namespacedName(pod)} is still on Fargate.`),
    ...pods
      .filter((pod) => isReplacement(pod) && !isTerminating(pod) && !isReady(pod))
      .map((pod) => `Pod ${namespacedName(pod)} is not Ready.`),
  ];
}

async function setOffFargateAnnotation(kube: Kubernetes, workload: LiveObject, isOffFargate: boolean): Promise<void> {
  const template = {
    metadata: {
      annotations: { [FARGATE_OPT_OUT_ANNOTATION.key]: isOffFargate ? FARGATE_OPT_OUT_ANNOTATION.value : null },
    },
  };
  await kube.patch(objectPathIn(POD_TEMPLATE_KINDS[workload.kind as keyof typeof POD_TEMPLATE_KINDS], workload), {
    metadata: { annotations: { [MOVED_FROM_FARGATE_ANNOTATION]: isOffFargate ? "true" : null } },
    spec: workload.kind === "CronJob" ? { jobTemplate: { spec: { template } } } : { template },
  });
}

export async function moveWorkloadsOffFargate(run: MigrationRun, { snapshot, scope }: MigrationState): Promise<void> {
  if (scope.profiles.length === 0) return;
  for (const object of await run.kube.listKinds(POD_TEMPLATE_KINDS)) {
    const workload = workloadOf(object);
    if (workload && fargateProfileFor(workload, fargateProfilesOf(snapshot.config)))
      await setOffFargateAnnotation(run.kube, object, true);
  }
  await waitForConditions(
    run,
    async () => describePendingFargateMoves(await run.readState()),
    `let Jobs finish, and give an operator's pods the annotation ${FARGATE_OPT_OUT_ANNOTATION.key}: ${FARGATE_OPT_OUT_ANNOTATION.value}. For a pod that is not Ready, \`ekstack doctor\` says why. Then run this again, or add --rollback.`,
  );
}

export async function listWorkloadsMovedOffFargate(kube: Kubernetes): Promise<LiveObject[]> {
  return (await kube.listKinds(POD_TEMPLATE_KINDS)).filter(
    ({ metadata }) => metadata.annotations?.[MOVED_FROM_FARGATE_ANNOTATION],
  );
}

export async function returnToFargate(kube: Kubernetes, workloads: readonly LiveObject[]): Promise<void> {
  for (const workload of workloads) await setOffFargateAnnotation(kube, workload, false);
}
