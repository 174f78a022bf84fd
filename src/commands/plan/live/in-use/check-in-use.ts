import { Kubernetes } from "../../../../clients/kubernetes/kubernetes";
import * as kinds from "../../../../clients/kubernetes/objects";
import type { Stacks } from "../../../../clients/terraform/app";
import type { ResourceChange } from "../../../../clients/terraform/plan-json";
import { clusterTargetOf } from "../../../../clients/terraform/target";
import { Failure } from "../../../../diagnostics/failure";
import type { Plan } from "../../combined-plan";
import type { PlannedRemoval } from "./removals";
import { findRemovalsInUse } from "./users";

const API_PATHS_BY_KIND = {
  CronJob: "/apis/batch/v1/cronjobs",
  DaemonSet: kinds.DAEMON_SETS,
  Deployment: "/apis/apps/v1/deployments",
  Ingress: kinds.INGRESSES,
  IngressClass: "/apis/networking.k8s.io/v1/ingressclasses",
  Job: "/apis/batch/v1/jobs",
  Node: kinds.NODES,
  NodePool: kinds.NODE_POOLS,
  PersistentVolume: kinds.PERSISTENT_VOLUMES,
  PersistentVolumeClaim: kinds.FIT_OBJECT_PATHS.PersistentVolumeClaim,
  Pod: kinds.PODS,
  ReplicaSet: "/apis/apps/v1/replicasets",
  ServiceAccount: "/api/v1/serviceaccounts",
  StatefulSet: "/apis/apps/v1/statefulsets",
};

/**
 * Adds to the plan the removals that running workloads still depend on. The user who starts a Terraform Cloud run may
 * have no access to the cluster, and gets a warning.
 */
export async function addRemovalsInUse(
  plan: Plan,
  removals: readonly PlannedRemoval[],
  resources: readonly ResourceChange[],
  stacks: Stacks,
): Promise<Plan> {
  try {
    const kube = await Kubernetes.connectTo(clusterTargetOf(stacks.cluster));
    return { ...plan, inUse: findRemovalsInUse(removals, resources, await kube.listKinds(API_PATHS_BY_KIND)) };
  } catch (error) {
    if (!(error instanceof Failure) || stacks.cluster.sources.config.state.backend !== "cloud") throw error;
    const warning = `Whether running workloads need what this plan removes could not be checked. ${error.message}`;
    return { ...plan, warnings: [...plan.warnings, warning] };
  }
}
