/** A kind that Kubernetes no longer serves in an API version, from a minor version on. */
export interface Removal {
  apiVersion: string;
  kind: string;
  plural: string;
  minor: number;
  /** What to write instead. */
  successor: string;
}

const pluralOf = (kind: string): string => kind.toLowerCase().replace(/y$/, "ie").replace(/s$/, "se") + "s";

const removed = (
  minor: number,
  apiVersion: string,
  kinds: string,
  successor = apiVersion.replace(/v\d\w+$/, "v1"),
): Removal[] => kinds.split(" ").map((kind) => ({ apiVersion, kind, plural: pluralOf(kind), minor, successor }));

const FLOW_CONTROL = "FlowSchema PriorityLevelConfiguration";

/**
 * The sources are the lifecycle of each type in k8s.io/api v0.37 and, for types that have been deleted from that
 * module, Kubernetes' deprecation guide.
 */
export const REMOVALS: readonly Removal[] = [
  ...removed(16, "extensions/v1beta1", "DaemonSet Deployment ReplicaSet", "apps/v1"),
  ...removed(16, "extensions/v1beta1", "NetworkPolicy", "networking.k8s.io/v1"),
  ...removed(16, "apps/v1beta1", "Deployment StatefulSet"),
  ...removed(16, "apps/v1beta2", "DaemonSet Deployment ReplicaSet StatefulSet"),
  ...removed(22, "extensions/v1beta1", "Ingress", "networking.k8s.io/v1"),
  ...removed(22, "networking.k8s.io/v1beta1", "Ingress IngressClass"),
  ...removed(22, "admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration"),
  ...removed(22, "apiextensions.k8s.io/v1beta1", "CustomResourceDefinition"),
  ...removed(22, "apiregistration.k8s.io/v1beta1", "APIService"),
  ...removed(22, "coordination.k8s.io/v1beta1", "Lease"),
  ...removed(22, "rbac.authorization.k8s.io/v1beta1", "ClusterRole ClusterRoleBinding Role RoleBinding"),
  ...removed(22, "scheduling.k8s.io/v1beta1", "PriorityClass"),
  ...removed(22, "storage.k8s.io/v1beta1", "CSIDriver CSINode StorageClass VolumeAttachment"),
  ...removed(25, "batch/v1beta1", "CronJob"),
  ...removed(25, "discovery.k8s.io/v1beta1", "EndpointSlice"),
  ...removed(25, "autoscaling/v2beta1", "HorizontalPodAutoscaler", "autoscaling/v2"),
  ...removed(25, "policy/v1beta1", "PodDisruptionBudget"),
  ...removed(25, "policy/v1beta1", "PodSecurityPolicy", "Pod Security labels on the namespace"),
  ...removed(25, "node.k8s.io/v1beta1", "RuntimeClass"),
  ...removed(26, "autoscaling/v2beta2", "HorizontalPodAutoscaler", "autoscaling/v2"),
  ...removed(26, "flowcontrol.apiserver.k8s.io/v1beta1", FLOW_CONTROL),
  ...removed(27, "storage.k8s.io/v1beta1", "CSIStorageCapacity"),
  ...removed(29, "flowcontrol.apiserver.k8s.io/v1beta2", FLOW_CONTROL),
  ...removed(32, "flowcontrol.apiserver.k8s.io/v1beta3", FLOW_CONTROL),
  ...removed(34, "admissionregistration.k8s.io/v1beta1", "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding"),
  ...removed(37, "networking.k8s.io/v1beta1", "IPAddress ServiceCIDR"),
  ...removed(37, "storage.k8s.io/v1beta1", "VolumeAttributesClass"),
  ...removed(38, "resource.k8s.io/v1beta1", "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice"),
  ...removed(39, "resource.k8s.io/v1beta2", "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice"),
];

/**
 * The successors of removed APIs, for Helm's `--api-versions`. Charts test whether they are served, by API group or by
 * kind. Without a cluster, Helm knows most of the groups but none of the kinds.
 */
export const MOVED_APIS = [
  ...new Set(
    REMOVALS.filter(({ minor }) => minor < 30).flatMap(({ successor, kind }) => [successor, `${successor}/${kind}`]),
  ),
].filter((api) => !api.includes(" "));
