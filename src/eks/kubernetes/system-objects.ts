// The objects that Kubernetes, EKS and its add-ons put in a cluster.
import { BUILT_IN_NAMESPACES } from "./kinds";

/** Object names, by kind. */
type Names = Partial<Record<string, string[]>>;

const each = (name: string, ...kinds: string[]): Names => Object.fromEntries(kinds.map((kind) => [kind, [name]]));
const EBS_SIDECARS = ["attacher", "provisioner", "resizer", "snapshotter"];

/** What each add-on puts in the cluster, by the names in its upstream manifests. */
export const ADDON_OBJECTS: Record<string, Names> = {
  "vpc-cni": {
    ...each("aws-node", "DaemonSet", "ServiceAccount", "ClusterRole", "ClusterRoleBinding"),
    ConfigMap: ["amazon-vpc-cni"],
    CustomResourceDefinition: ["eniconfigs.crd.k8s.amazonaws.com"],
  },
  "kube-proxy": {
    ...each("kube-proxy", "DaemonSet", "ServiceAccount"),
    ConfigMap: ["kube-proxy", "kube-proxy-config"],
  },
  coredns: {
    ...each("coredns", "Deployment", "PodDisruptionBudget", "ServiceAccount", "ConfigMap"),
    ...each("system:coredns", "ClusterRole", "ClusterRoleBinding"),
    Service: ["kube-dns"],
  },
  "eks-pod-identity-agent": each("eks-pod-identity-agent", "DaemonSet"),
  "eks-node-monitoring-agent": each("eks-node-monitoring-agent", "DaemonSet"),
  "aws-ebs-csi-driver": {
    ...each("ebs-csi-controller", "Deployment", "PodDisruptionBudget"),
    DaemonSet: ["ebs-csi-node", "ebs-csi-node-windows"],
    ServiceAccount: ["ebs-csi-controller-sa", "ebs-csi-node-sa"],
    ClusterRole: ["ebs-csi-node-role", ...EBS_SIDECARS.map((name) => `ebs-external-${name}-role`)],
    ClusterRoleBinding: ["ebs-csi-node-getter-binding", ...EBS_SIDECARS.map((name) => `ebs-csi-${name}-binding`)],
    CSIDriver: ["ebs.csi.aws.com"],
  },
};

const RBAC = /^(system:|eks:|cluster-admin$|admin$|edit$|view$|vpc-resource-controller-)/;

/** The objects that Kubernetes and EKS create, by kind. Each pattern matches `NAME` or `NAMESPACE/NAME`. */
const OF_THE_CLUSTER: Partial<Record<string, RegExp>> = {
  ServiceAccount: /\/default$/,
  Service: /^default\/kubernetes$|^kube-system\/eks-extension-metrics-api$/,
  ConfigMap: /\/kube-root-ca\.crt$|^kube-system\/(aws-auth|extension-apiserver-authentication)$/,
  ClusterRole: RBAC,
  ClusterRoleBinding: RBAC,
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
  if (OF_THE_CLUSTER[kind]?.test(namespace ? `${namespace}/${name}` : name)) return true;
  const isAddons = Object.values(ADDON_OBJECTS).some((names) => names[kind]?.includes(name));
  return isAddons && (namespace ?? "kube-system") === "kube-system";
}
