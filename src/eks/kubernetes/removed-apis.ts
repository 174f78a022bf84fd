/** A kind that Kubernetes no longer serves in an API version, from a minor version on. */
export interface RemovedApi {
  apiVersion: string;
  kind: string;
  plural: string;
  minor: number;
  /** What to write instead. */
  successor: string;
}

const pluralOf = (kind: string): string => kind.toLowerCase().replace(/y$/, "ie").replace(/s$/, "se") + "s";

const removedApis = (
  minor: number,
  apiVersion: string,
  kinds: string,
  successor = apiVersion.replace(/v\d\w+$/, "v1"),
): RemovedApi[] => kinds.split(" ").map((kind) => ({ apiVersion, kind, plural: pluralOf(kind), minor, successor }));

const FLOW_CONTROL_KINDS = "FlowSchema PriorityLevelConfiguration";

/**
 * The sources are the lifecycle of each type in k8s.io/api v0.37 and, for types that have been deleted from that
 * module, Kubernetes' deprecation guide.
 */
export const REMOVED_APIS: readonly RemovedApi[] = [
  ...removedApis(16, "extensions/v1beta1", "DaemonSet Deployment ReplicaSet", "apps/v1"),
  ...removedApis(16, "extensions/v1beta1", "NetworkPolicy", "networking.k8s.io/v1"),
  ...removedApis(16, "apps/v1beta1", "Deployment StatefulSet"),
  ...removedApis(16, "apps/v1beta2", "DaemonSet Deployment ReplicaSet StatefulSet"),
  ...removedApis(22, "extensions/v1beta1", "Ingress", "networking.k8s.io/v1"),
  ...removedApis(22, "networking.k8s.io/v1beta1", "Ingress IngressClass"),
  ...removedApis(
    22,
    "admissionregistration.k8s.io/v1beta1",
    "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
  ),
  ...removedApis(22, "apiextensions.k8s.io/v1beta1", "CustomResourceDefinition"),
  ...removedApis(22, "apiregistration.k8s.io/v1beta1", "APIService"),
  ...removedApis(22, "coordination.k8s.io/v1beta1", "Lease"),
  ...removedApis(22, "rbac.authorization.k8s.io/v1beta1", "ClusterRole ClusterRoleBinding Role RoleBinding"),
  ...removedApis(22, "scheduling.k8s.io/v1beta1", "PriorityClass"),
  ...removedApis(22, "storage.k8s.io/v1beta1", "CSIDriver CSINode StorageClass VolumeAttachment"),
  ...removedApis(25, "batch/v1beta1", "CronJob"),
  ...removedApis(25, "discovery.k8s.io/v1beta1", "EndpointSlice"),
  ...removedApis(25, "autoscaling/v2beta1", "HorizontalPodAutoscaler", "autoscaling/v2"),
  ...removedApis(25, "policy/v1beta1", "PodDisruptionBudget"),
  ...removedApis(25, "policy/v1beta1", "PodSecurityPolicy", "Pod Security labels on the namespace"),
  ...removedApis(25, "node.k8s.io/v1beta1", "RuntimeClass"),
  ...removedApis(26, "autoscaling/v2beta2", "HorizontalPodAutoscaler", "autoscaling/v2"),
  ...removedApis(26, "flowcontrol.apiserver.k8s.io/v1beta1", FLOW_CONTROL_KINDS),
  ...removedApis(27, "storage.k8s.io/v1beta1", "CSIStorageCapacity"),
  ...removedApis(29, "flowcontrol.apiserver.k8s.io/v1beta2", FLOW_CONTROL_KINDS),
  ...removedApis(32, "flowcontrol.apiserver.k8s.io/v1beta3", FLOW_CONTROL_KINDS),
  ...removedApis(
    34,
    "admissionregistration.k8s.io/v1beta1",
    "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding",
  ),
  ...removedApis(37, "networking.k8s.io/v1beta1", "IPAddress ServiceCIDR"),
  ...removedApis(37, "storage.k8s.io/v1beta1", "VolumeAttributesClass"),
  ...removedApis(38, "resource.k8s.io/v1beta1", "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice"),
  ...removedApis(39, "resource.k8s.io/v1beta2", "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice"),
];

/**
 * The successors of removed APIs, for Helm's `--api-versions`. Charts test whether they are served, by API group or by
 * kind. Without a cluster, Helm knows most of the groups but none of the kinds.
 */
export const SUCCESSOR_APIS = [
  ...new Set(
    REMOVED_APIS.filter(({ minor }) => minor < 30).flatMap(({ successor, kind }) => [
      successor,
      `${successor}/${kind}`,
    ]),
  ),
].filter((api) => !api.includes(" "));
