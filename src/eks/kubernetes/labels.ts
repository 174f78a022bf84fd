/** Node labels that Auto Mode sets, other than those that describe the instance type. */
export const NODE_LABEL = {
  arch: "kubernetes.io/arch",
  os: "kubernetes.io/os",
  hostname: "kubernetes.io/hostname",
  instanceType: "node.kubernetes.io/instance-type",
  region: "topology.kubernetes.io/region",
  zone: "topology.kubernetes.io/zone",
  zoneId: "topology.k8s.aws/zone-id",
  capacityType: "karpenter.sh/capacity-type",
  nodePool: "karpenter.sh/nodepool",
  nodeClass: "eks.amazonaws.com/nodeclass",
  computeType: "eks.amazonaws.com/compute-type",
  /** The one key that kept Karpenter's prefix in Auto Mode. */
  tenancy: "karpenter.k8s.aws/instance-tenancy",
} as const;

/** Deprecated keys that nodes still carry, each with the key that replaced it. */
export const LABEL_ALIASES: Readonly<Record<string, string>> = {
  "beta.kubernetes.io/arch": NODE_LABEL.arch,
  "beta.kubernetes.io/os": NODE_LABEL.os,
  "beta.kubernetes.io/instance-type": NODE_LABEL.instanceType,
  "failure-domain.beta.kubernetes.io/region": NODE_LABEL.region,
  "failure-domain.beta.kubernetes.io/zone": NODE_LABEL.zone,
};

/** What follows `instance-` in the keys that Auto Mode shares with Karpenter. */
export const INSTANCE_TRAITS = [
  "category",
  "family",
  "generation",
  "size",
  "hypervisor",
  "cpu",
  "cpu-manufacturer",
  "cpu-sustained-clock-speed-mhz",
  "capability-flex",
  "memory",
  "ebs-bandwidth",
  "network-bandwidth",
  "local-nvme",
  "encryption-in-transit-supported",
  "gpu-name",
  "gpu-manufacturer",
  "gpu-count",
  "gpu-memory",
  "accelerator-name",
  "accelerator-manufacturer",
  "accelerator-count",
] as const;
export type InstanceTrait = (typeof INSTANCE_TRAITS)[number];

/** `eks.amazonaws.com/instance-cpu` for `cpu`. */
export function instanceLabel(trait: InstanceTrait): string {
  return `eks.amazonaws.com/instance-${trait}`;
}

/** Keys that Auto Mode knows, but whose values DescribeInstanceTypes does not give. */
export const UNCATALOGUED_LABELS: readonly string[] = [
  "eks.amazonaws.com/instance-numa-nodes",
  "eks.amazonaws.com/instance-min-cpus-per-numa",
  "eks.amazonaws.com/instance-min-memory-per-numa",
  "eks.amazonaws.com/capacity-reservation-interruptible",
];

/** Every `eks.amazonaws.com/` key that a NodePool may use. */
export const AUTO_MODE_LABELS: readonly string[] = [
  NODE_LABEL.nodeClass,
  NODE_LABEL.computeType,
  ...INSTANCE_TRAITS.map(instanceLabel),
  ...UNCATALOGUED_LABELS,
];

/** Self-managed Karpenter's keys and their Auto Mode names. The old ones pass admission, but no node has them. */
export const KARPENTER_TO_AUTO_MODE_LABELS: Readonly<Record<string, string>> = {
  "karpenter.k8s.aws/ec2nodeclass": NODE_LABEL.nodeClass,
  "karpenter.k8s.aws/capacity-reservation-interruptible": "eks.amazonaws.com/capacity-reservation-interruptible",
  ...Object.fromEntries(INSTANCE_TRAITS.map((trait) => [`karpenter.k8s.aws/instance-${trait}`, instanceLabel(trait)])),
};

export interface RestrictedDomain {
  /** Restricts every key whose prefix ends with this. */
  domain: string;
  allowedKeys: readonly string[];
  openSubdomains: readonly string[];
}

/** The label domains in which a NodePool's labels and requirements may not use custom keys. */
export const RESTRICTED_DOMAINS: readonly RestrictedDomain[] = [
  {
    domain: "kubernetes.io",
    allowedKeys: [NODE_LABEL.arch, NODE_LABEL.os, NODE_LABEL.region, NODE_LABEL.zone, ...Object.keys(LABEL_ALIASES)],
    openSubdomains: ["node.kubernetes.io", "node-restriction.kubernetes.io"],
  },
  { domain: "k8s.io", allowedKeys: [], openSubdomains: ["kops.k8s.io"] },
  { domain: "karpenter.sh", allowedKeys: [NODE_LABEL.capacityType], openSubdomains: [] },
  {
    domain: "karpenter.k8s.aws",
    allowedKeys: [NODE_LABEL.tenancy, ...Object.keys(KARPENTER_TO_AUTO_MODE_LABELS)],
    openSubdomains: [],
  },
  { domain: "eks.amazonaws.com", allowedKeys: AUTO_MODE_LABELS, openSubdomains: [] },
];
