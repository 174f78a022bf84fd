// The objects that Kubernetes, EKS and its add-ons put in a cluster.
import { BUILT_IN_NAMESPACES } from "./kinds";

/** Object names, by kind. */
type NamesByKind = Partial<Record<string, string[]>>;

const sameNameForKinds = (name: string, ...kinds: string[]): NamesByKind =>
  Object.fromEntries(kinds.map((kind) => [kind, [name]]));
const EBS_SIDECARS = ["attacher", "provisioner", "resizer", "snapshotter"];

/** What each add-on puts in the cluster, by the names in its upstream manifests. */
export const ADDON_OBJECTS: Record<string, NamesByKind> = {
  "vpc-cni": {
    ...sameNameForKinds("aws-node", "DaemonSet", "ServiceAccount", "ClusterRole", "ClusterRoleBinding"),
    ConfigMap: ["amazon-vpc-cni"],
    CustomResourceDefinition: ["eniconfigs.crd.k8s.amazonaws.com"],
  },
  "kube-proxy": {
    ...sameNameForKinds("kube-proxy", "DaemonSet", "ServiceAccount"),
    ConfigMap: ["kube-proxy", "kube-proxy-config"],
  },
  coredns: {
    ...sameNameForKinds("coredns", "Deployment", "PodDisruptionBudget", "ServiceAccount", "ConfigMap"),
    ...sameNameForKinds("system:coredns", "ClusterRole", "ClusterRoleBinding"),
    Service: ["kube-dns"],
  },
  "eks-pod-identity-agent": sameNameForKinds("eks-pod-identity-agent", "DaemonSet"),
  "eks-node-monitoring-agent": sameNameForKinds("eks-node-monitoring-agent", "DaemonSet"),
  "aws-ebs-csi-driver": {
    ...sameNameForKinds("ebs-csi-controller", "Deployment", "PodDisruptionBudget"),
    DaemonSet: ["ebs-csi-node", "ebs-csi-node-windows"],
    ServiceAccount: ["ebs-csi-controller-sa", "ebs-csi-node-sa"],
    ClusterRole: ["ebs-csi-node-role", ...EBS_SIDECARS.map((name) => `ebs-external-${name}-role`)],
    ClusterRoleBinding: ["ebs-csi-node-getter-binding", ...EBS_SIDECARS.map((name) => `ebs-csi-${name}-binding`)],
    CSIDriver: ["ebs.csi.aws.com"],
  },
};

const SYSTEM_RBAC_NAMES = /^(system:|eks:|cluster-admin$|admin$|edit$|view$|vpc-resource-controller-)/;

/** The objects that Kubernetes and EKS create, by kind. Each pattern matches `NAME` or `NAMESPACE/NAME`. */
const SYSTEM_OBJECT_PATTERNS: Partial<Record<string, RegExp>> = {
  ServiceAccount: /\/default$/,
  Service: /^default\/kubernetes$|^kube-system\/eks-extension-metrics-api$/,
  ConfigMap: /\/kube-root-ca\.crt$|^kube-system\/(aws-auth|extension-apiserver-authentication)$/,
  ClusterRole: SYSTEM_RBAC_NAMES,
  ClusterRoleBinding: SYSTEM_RBAC_NAMES,
  Role: /^kube-(system|public)\/(system:|eks[:-]|extension-apiserver-)/,
  RoleBinding: /^kube-(system|public)\/(system:|eks[:-])/,
  StorageClass: /^gp2$/,
  PriorityClass: /^system-/,
  CSIDriver: /^(efs\.csi\.aws|ebs\.csi\.eks\.amazonaws)\.com$/,
  CustomResourceDefinition: /\.(eks\.amazonaws\.com|vpcresources\.k8s\.aws|networking\.k8s\.aws)$/,
  MutatingWebhookConfiguration: /^(pod-identity|vpc-resource-mutating|eks-load-balancing)-webhook$/,
  ValidatingWebhookConfiguration: /^(vpc-resource-validating|eks-aws-auth-configmap-validation)-webhook$/,
};

/** Whether the cluster itself creates an object of this name. A manifest may change one, but it is never deleted. */
export function isSystemObject({ kind, name, namespace }: { kind: string; name: string; namespace?: string }): boolean {
  if (kind === "Namespace") return BUILT_IN_NAMESPACES.includes(name);
  if (SYSTEM_OBJECT_PATTERNS[kind]?.test(namespace ? `${namespace}/${name}` : name)) return true;
  const isAddonObject = Object.values(ADDON_OBJECTS).some((names) => names[kind]?.includes(name));
  return isAddonObject && (namespace ?? "kube-system") === "kube-system";
}
