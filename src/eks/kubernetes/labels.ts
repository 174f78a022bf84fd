/** Node labels that Auto Mode sets, other than those that describe the instance type. */
export const LABEL = {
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
  "beta.kubernetes.io/arch": LABEL.arch,
  "beta.kubernetes.io/os": LABEL.os,
  "beta.kubernetes.io/instance-type": LABEL.instanceType,
  "failure-domain.beta.kubernetes.io/region": LABEL.region,
  "failure-domain.beta.kubernetes.io/zone": LABEL.zone,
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
  LABEL.nodeClass,
  LABEL.computeType,
  ...INSTANCE_TRAITS.map(instanceLabel),
  ...UNCATALOGUED_LABELS,
];

/** Self-managed Karpenter's keys and their Auto Mode names. The old ones pass admission, but no node has them. */
export const KARPENTER_LABELS: Readonly<Record<string, string>> = {
  "karpenter.k8s.aws/ec2nodeclass": LABEL.nodeClass,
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
    allowedKeys: [LABEL.arch, LABEL.os, LABEL.region, LABEL.zone, ...Object.keys(LABEL_ALIASES)],
    openSubdomains: ["node.kubernetes.io", "node-restriction.kubernetes.io"],
  },
  { domain: "k8s.io", allowedKeys: [], openSubdomains: ["kops.k8s.io"] },
  { domain: "karpenter.sh", allowedKeys: [LABEL.capacityType], openSubdomains: [] },
  { domain: "karpenter.k8s.aws", allowedKeys: [LABEL.tenancy, ...Object.keys(KARPENTER_LABELS)], openSubdomains: [] },
  { domain: "eks.amazonaws.com", allowedKeys: AUTO_MODE_LABELS, openSubdomains: [] },
];
