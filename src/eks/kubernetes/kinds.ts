const kinds = (names: string): readonly string[] => names.split(/\s+/);

/** The common kinds that an EKS cluster serves without a CRD of the user's, by API group. */
const KINDS_BY_API_GROUP: Readonly<Record<string, { namespaced?: readonly string[]; cluster?: readonly string[] }>> = {
  "": {
    namespaced: kinds(`ConfigMap Endpoints LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController
      ResourceQuota Secret Service ServiceAccount`),
    cluster: kinds("Namespace Node PersistentVolume"),
  },
  apps: { namespaced: kinds("DaemonSet Deployment ReplicaSet StatefulSet") },
  batch: { namespaced: kinds("CronJob Job") },
  autoscaling: { namespaced: kinds("HorizontalPodAutoscaler") },
  policy: { namespaced: kinds("PodDisruptionBudget") },
  "networking.k8s.io": { namespaced: kinds("Ingress NetworkPolicy"), cluster: kinds("IngressClass") },
  "rbac.authorization.k8s.io": {
    namespaced: kinds("Role RoleBinding"),
    cluster: kinds("ClusterRole ClusterRoleBinding"),
  },
  "storage.k8s.io": { cluster: kinds("CSIDriver StorageClass VolumeAttributesClass") },
  "scheduling.k8s.io": { cluster: kinds("PriorityClass") },
  "node.k8s.io": { cluster: kinds("RuntimeClass") },
  "apiextensions.k8s.io": { cluster: kinds("CustomResourceDefinition") },
  "admissionregistration.k8s.io": {
    cluster: kinds(`MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding
      ValidatingWebhookConfiguration`),
  },
  "eks.amazonaws.com": { namespaced: kinds("TargetGroupBinding"), cluster: kinds("IngressClassParams NodeClass") },
  "karpenter.sh": { cluster: kinds("NodeClaim NodePool") },
};

export const BUILT_IN_KINDS = Object.values(KINDS_BY_API_GROUP).flatMap(({ namespaced = [], cluster = [] }) => [
  ...namespaced,
  ...cluster,
]);

export const CLUSTER_SCOPED_KINDS = Object.values(KINDS_BY_API_GROUP).flatMap(({ cluster = [] }) => cluster);

/** Namespaces that every cluster has. */
export const BUILT_IN_NAMESPACES: readonly string[] = ["default", "kube-system", "kube-public", "kube-node-lease"];

/** Returns the scope of a built-in kind, or undefined for a custom kind, whose scope only its CRD defines. */
export function scopeOfKind(group: string, kind: string): "namespaced" | "cluster" | undefined {
  return (["namespaced", "cluster"] as const).find((scope) => KINDS_BY_API_GROUP[group]?.[scope]?.includes(kind));
}
