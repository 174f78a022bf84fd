import { KNOWN_ADDONS } from "../../../src/eks/addons";
import type { AddonSettings } from "../../cluster-view";

export interface AddonObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: object; annotations?: object };
  [field: string]: unknown;
}

const ADDON_NAMESPACES: Readonly<Record<string, string>> = {
  "amazon-cloudwatch-observability": "amazon-cloudwatch",
  "aws-guardduty-agent": "amazon-guardduty",
  "cert-manager": "cert-manager",
  "external-dns": "external-dns",
  "kube-state-metrics": "kube-state-metrics",
};

export function defaultAddonNamespaceOf(addon: string): string {
  return ADDON_NAMESPACES[addon] ?? "kube-system";
}

const RBAC_GROUP = "rbac.authorization.k8s.io";
/** The DaemonSets that use the host network, because they start before the node has a CNI. */
const HOST_NETWORK_DAEMON_SETS = ["aws-node", "kube-proxy", "eks-pod-identity-agent"];

/** Returns a node affinity for Linux nodes, excluding the nodes of these compute types. */
function linuxAffinityExcluding(...computeTypes: string[]): object {
  const matchExpressions = [
    { key: "kubernetes.io/os", operator: "In", values: ["linux"] },
    ...(computeTypes.length
      ? [{ key: "eks.amazonaws.com/compute-type", operator: "NotIn", values: computeTypes }]
      : []),
  ];
  return {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] } },
  };
}

/** Builds the objects of one add-on. They have the real names, but only the minimum content that works in the lab. */
class AddonObjectBuilder {
  constructor(readonly addon: AddonSettings) {}

  clusterScoped(apiVersion: string, kind: string, name: string, body: object = {}): AddonObject {
    return {
      apiVersion,
      kind,
      metadata: { name, labels: { "eks.amazonaws.com/component": this.addon.name } },
      ...body,
    };
  }

  namespaced(apiVersion: string, kind: string, name: string, body: object = {}): AddonObject {
    const object = this.clusterScoped(apiVersion, kind, name, body);
    return { ...object, metadata: { ...object.metadata, namespace: this.addon.namespace } };
  }

  serviceAccount(name: string): AddonObject {
    const object = this.namespaced("v1", "ServiceAccount", name);
    if (this.addon.roleArn) object.metadata.annotations = { "eks.amazonaws.com/role-arn": this.addon.roleArn };
    return object;
  }

  configMap(name: string, data?: object): AddonObject {
    return this.namespaced("v1", "ConfigMap", name, { data });
  }

  clusterRoleAndBinding(name: string, serviceAccountName: string): AddonObject[] {
    return [
      this.clusterScoped(`${RBAC_GROUP}/v1`, "ClusterRole", name, {
        rules: [{ apiGroups: [""], resources: ["namespaces", "pods"], verbs: ["list", "watch"] }],
      }),
      this.clusterScoped(`${RBAC_GROUP}/v1`, "ClusterRoleBinding", name, {
        roleRef: { apiGroup: RBAC_GROUP, kind: "ClusterRole", name },
        subjects: [{ kind: "ServiceAccount", name: serviceAccountName, namespace: this.addon.namespace }],
      }),
    ];
  }

  podDisruptionBudget(name: string, app = name): AddonObject {
    const spec = { maxUnavailable: 1, selector: { matchLabels: { "k8s-app": app } } };
    return this.namespaced("policy/v1", "PodDisruptionBudget", name, { spec });
  }

  daemonSet(name: string, serviceAccountName?: string): AddonObject {
    const autoModeTypes = KNOWN_ADDONS[this.addon.name]?.partOfAutoMode ? ["auto"] : [];
    const affinity = linuxAffinityExcluding("fargate", ...autoModeTypes, ...(name === "kube-proxy" ? [] : ["hybrid"]));
    const pod = {
      serviceAccountName,
      affinity,
      hostNetwork: HOST_NETWORK_DAEMON_SETS.includes(name),
      priorityClassName: "system-node-critical",
      tolerations: [{ operator: "Exists" }],
    };
    return this.namespaced("apps/v1", "DaemonSet", name, { spec: this.workload(name, pod) });
  }

  /** Of the add-on's configuration values, the ones for the replica count and for scheduling take effect. */
  deployment(name: string, serviceAccountName: string, replicas: number, app = name): AddonObject {
    const { values } = this.addon;
    const settings = (values.controller ?? values) as Record<string, unknown>;
    const {
      nodeSelector,
      affinity = linuxAffinityExcluding(),
      tolerations = [{ key: "CriticalAddonsOnly", operator: "Exists" }],
    } = settings;
    const spec = {
      replicas: settings.replicaCount ?? settings.replicas ?? replicas,
      ...this.workload(app, { serviceAccountName, nodeSelector, affinity, tolerations }),
    };
    return this.namespaced("apps/v1", "Deployment", name, { spec });
  }

  private workload(app: string, pod: object): object {
    const { name, version, values } = this.addon;
    const env =
      name === "vpc-cni"
        ? Object.entries((values.env ?? {}) as Record<string, string>).map(([name, value]) => ({ name, value }))
        : undefined;
    const annotations = values.computeType === "ec2" ? { "eks.amazonaws.com/compute-type": "ec2" } : undefined;
    const labels = { "k8s-app": app };
    const containers = [{ name, image: `eks/${name}:${version}`, env, resources: { requests: { cpu: "25m" } } }];
    return {
      selector: { matchLabels: labels },
      template: { metadata: { labels, annotations }, spec: { ...pod, containers } },
    };
  }
}

const ENI_CONFIG_CRD_SPEC = {
  group: "crd.k8s.amazonaws.com",
  scope: "Cluster",
  names: { kind: "ENIConfig", plural: "eniconfigs" },
  versions: [
    {
      name: "v1alpha1",
      served: true,
      storage: true,
      schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
    },
  ],
};

function eniConfigs(builder: AddonObjectBuilder): AddonObject[] {
  type Values = { create?: boolean; subnets?: Record<string, { id: string; securityGroups?: string[] }> };
  const { create, subnets = {} } = (builder.addon.values.eniConfig ?? {}) as Values;
  return Object.entries(create ? subnets : {}).map(([zone, { id, securityGroups }]) =>
    builder.clusterScoped(`${ENI_CONFIG_CRD_SPEC.group}/v1alpha1`, "ENIConfig", zone, {
      spec: { subnet: id, securityGroups },
    }),
  );
}

const OBJECTS_BY_ADDON: Readonly<Record<string, (builder: AddonObjectBuilder) => AddonObject[]>> = {
  "vpc-cni": (builder) => [
    builder.clusterScoped("apiextensions.k8s.io/v1", "CustomResourceDefinition", "eniconfigs.crd.k8s.amazonaws.com", {
      spec: ENI_CONFIG_CRD_SPEC,
    }),
    builder.serviceAccount("aws-node"),
    ...builder.clusterRoleAndBinding("aws-node", "aws-node"),
    builder.configMap(
      "amazon-vpc-cni",
      builder.addon.values.enableWindowsIpam
        ? { "enable-windows-ipam": builder.addon.values.enableWindowsIpam }
        : undefined,
    ),
    ...eniConfigs(builder),
    builder.daemonSet("aws-node", "aws-node"),
  ],
  "kube-proxy": (builder) => [
    builder.serviceAccount("kube-proxy"),
    builder.configMap("kube-proxy"),
    builder.configMap("kube-proxy-config"),
    builder.daemonSet("kube-proxy", "kube-proxy"),
  ],
  coredns: (builder) => [
    builder.serviceAccount("coredns"),
    ...builder.clusterRoleAndBinding("system:coredns", "coredns"),
    builder.configMap("coredns"),
    builder.namespaced("v1", "Service", "kube-dns", {
      spec: { selector: { "k8s-app": "kube-dns" }, ports: [{ name: "dns", port: 53, protocol: "UDP" }] },
    }),
    builder.deployment("coredns", "coredns", 2, "kube-dns"),
    builder.podDisruptionBudget("coredns", "kube-dns"),
  ],
  "aws-ebs-csi-driver": (builder) => [
    builder.clusterScoped("storage.k8s.io/v1", "CSIDriver", "ebs.csi.aws.com", { spec: { attachRequired: true } }),
    builder.serviceAccount("ebs-csi-controller-sa"),
    builder.serviceAccount("ebs-csi-node-sa"),
    builder.deployment("ebs-csi-controller", "ebs-csi-controller-sa", 2),
    builder.podDisruptionBudget("ebs-csi-controller"),
    builder.daemonSet("ebs-csi-node", "ebs-csi-node-sa"),
  ],
  "aws-efs-csi-driver": (builder) => [
    builder.clusterScoped("storage.k8s.io/v1", "CSIDriver", "efs.csi.aws.com", { spec: { attachRequired: false } }),
    builder.serviceAccount("efs-csi-controller-sa"),
    builder.serviceAccount("efs-csi-node-sa"),
    builder.deployment("efs-csi-controller", "efs-csi-controller-sa", 2),
    builder.daemonSet("efs-csi-node", "efs-csi-node-sa"),
  ],
};

/** Returns the add-on's Kubernetes objects, in an order in which they can be applied. */
export function addonObjectsOf(addon: AddonSettings): AddonObject[] {
  const { name } = addon;
  const builder = new AddonObjectBuilder(addon);
  const { daemonSetOnly, serviceAccount = name } = KNOWN_ADDONS[name] ?? {};
  if (OBJECTS_BY_ADDON[name]) return OBJECTS_BY_ADDON[name](builder);
  return daemonSetOnly
    ? [builder.daemonSet(name)]
    : [builder.serviceAccount(serviceAccount), builder.deployment(name, serviceAccount, 1)];
}
