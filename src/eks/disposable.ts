// What a deploy may delete without permission from `allowLoss`. Everything else is protected.
import { valueAt } from "../data/values";
import { ADOPTED_RESOURCE_PREFIX } from "./adopted-resources";
import type { KubernetesObject } from "./kubernetes/object";
import { isSystemObject } from "./kubernetes/system-objects";
import { resourceTypeEntry } from "./resource-types/resource-types";

const words = (text: string): string[] => text.trim().split(/\s+/);

/** The disposable Kubernetes kinds, by API group. A Service is disposable only while it has no load balancer. */
const DISPOSABLE_KINDS_BY_GROUP: Record<string, string> = {
  "": `ConfigMap Endpoints LimitRange Pod PodTemplate ReplicationController ResourceQuota Secret Service
    ServiceAccount`,
  apps: "DaemonSet Deployment ReplicaSet",
  batch: "CronJob Job",
  autoscaling: "HorizontalPodAutoscaler",
  policy: "PodDisruptionBudget PodSecurityPolicy",
  "admissionregistration.k8s.io": `MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration
    ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration`,
  "apiregistration.k8s.io": "APIService",
  "coordination.k8s.io": "Lease",
  "discovery.k8s.io": "EndpointSlice",
  "flowcontrol.apiserver.k8s.io": "FlowSchema PriorityLevelConfiguration",
  "networking.k8s.io": "IngressClass NetworkPolicy",
  "node.k8s.io": "RuntimeClass",
  "rbac.authorization.k8s.io": "ClusterRole ClusterRoleBinding Role RoleBinding",
  "scheduling.k8s.io": "PriorityClass",
  "storage.k8s.io": "CSIDriver StorageClass VolumeAttributesClass",
  // A NodeClass outlives its deletion for as long as a node uses it.
  "eks.amazonaws.com": "IngressClassParams NodeClass",
  "crd.k8s.amazonaws.com": "ENIConfig",
  "vpcresources.k8s.aws": "SecurityGroupPolicy",
  "autoscaling.k8s.io": "VerticalPodAutoscaler",
  "monitoring.coreos.com": "PodMonitor Probe PrometheusRule ScrapeConfig ServiceMonitor",
};

/** The disposable kinds, each as `GROUP/KIND`. */
export const DISPOSABLE_KINDS: readonly string[] = Object.entries(DISPOSABLE_KINDS_BY_GROUP).flatMap(([group, kinds]) =>
  words(kinds).map((kind) => `${group}/${kind}`),
);

/** The disposable types that only the user's own CDKTF code creates. The stacks' own types are in `resource-types/`. */
const DISPOSABLE_USER_RESOURCE_TYPES = new Set([
  ...words(`aws_network_acl_rule aws_security_group_rule aws_kms_grant aws_cloudwatch_metric_alarm
    aws_cloudwatch_event_rule aws_cloudwatch_event_target aws_s3_bucket_policy aws_sqs_queue_policy aws_sns_topic_policy
    aws_efs_file_system_policy aws_ecr_repository_policy kubernetes_daemonset null_resource time_sleep`),
  ...words(`config_map secret service_account deployment daemon_set job cron_job role role_binding cluster_role
    cluster_role_binding network_policy pod_disruption_budget limit_range resource_quota priority_class storage_class
    `).flatMap((kind) => [`kubernetes_${kind}`, `kubernetes_${kind}_v1`]),
]);

export function isDisposableKind({ group, kind }: Pick<KubernetesObject, "group" | "kind">): boolean {
  return DISPOSABLE_KINDS.includes(`${group}/${kind}`);
}

/** A system object counts as disposable: the stacks never delete one, so removing its manifest loses nothing. */
export function isDisposableObject(object: Omit<KubernetesObject, "apiVersion">): boolean {
  if (isSystemObject(object)) return true;
  const hasLoadBalancer = object.kind === "Service" && valueAt(object.object, ["spec", "type"]) === "LoadBalancer";
  return isDisposableKind(object) && !hasLoadBalancer;
}

/** A resource that was adopted is not disposable: something outside the stacks may use it. */
export function isDisposableResource(
  { type, name }: { type: string; name: string },
  attributes: unknown,
  adoptedRoles: readonly string[],
): boolean {
  const isAdoptedRole = type === "aws_iam_role" && adoptedRoles.includes(String(valueAt(attributes, ["name"])));
  if (isAdoptedRole || name.startsWith(ADOPTED_RESOURCE_PREFIX)) return false;
  return resourceTypeEntry(type)?.disposable ?? DISPOSABLE_USER_RESOURCE_TYPES.has(type);
}
