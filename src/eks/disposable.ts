// The single list of what a deploy may delete without permission from `allowLoss`. Everything else is protected.
import { valueAt } from "../data/values";
import type { KubernetesObject } from "./kubernetes/object";
import { isSystemObject } from "./kubernetes/system-objects";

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

/**
 * The disposable Terraform resource types. AWS itself refuses to delete a VPC, a subnet or a security group that is in
 * use.
 */
const DISPOSABLE_RESOURCE_TYPES = new Set([
  ...words(`aws_vpc aws_vpc_ipv4_cidr_block_association aws_subnet aws_route aws_route_table aws_route_table_association
    aws_internet_gateway aws_egress_only_internet_gateway aws_nat_gateway aws_vpc_endpoint aws_flow_log
    aws_ec2_transit_gateway_vpc_attachment aws_vpn_gateway_attachment aws_network_acl_rule aws_ec2_tag
    aws_security_group aws_default_security_group aws_security_group_rule
    aws_vpc_security_group_ingress_rule aws_vpc_security_group_egress_rule`),
  ...words(`aws_iam_role aws_iam_policy aws_iam_role_policy aws_iam_role_policy_attachment aws_iam_instance_profile
    aws_iam_openid_connect_provider aws_kms_alias aws_kms_grant aws_key_pair`),
  // A node group is drained before it is deleted.
  ...words(`aws_eks_node_group aws_autoscaling_group aws_launch_template aws_placement_group aws_eks_addon
    aws_eks_access_entry aws_eks_access_policy_association aws_eks_pod_identity_association
    aws_eks_identity_provider_config aws_eks_capability`),
  ...words(`aws_cloudwatch_metric_alarm aws_cloudwatch_event_rule aws_cloudwatch_event_target aws_s3_bucket_policy
    aws_sqs_queue_policy aws_sns_topic_policy aws_efs_file_system_policy aws_ecr_repository_policy
    terraform_data null_resource time_sleep`),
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

/** A role that was adopted is not disposable: something outside the stacks may use it. */
export function isDisposableResource(type: string, attributes: unknown, adoptedRoles: readonly string[]): boolean {
  const isAdoptedRole = type === "aws_iam_role" && adoptedRoles.includes(String(valueAt(attributes, ["name"])));
  return DISPOSABLE_RESOURCE_TYPES.has(type) && !isAdoptedRole;
}
