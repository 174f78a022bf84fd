/** What is known of an EKS add-on. One that is not listed is taken to run as a Deployment and to need no role. */
export interface KnownAddon {
  /** It has no Deployment, so it becomes ACTIVE on a cluster without nodes. */
  daemonSetOnly?: true;
  /** Auto Mode nodes have this built in. */
  partOfAutoMode?: true;
  /** The workload in `kube-system` whose presence shows that a cluster runs the add-on. */
  workload?: { kind: "DaemonSet" | "Deployment"; name: string };
  /** @default "kube-system" */
  namespace?: string;
  serviceAccount?: string;
  /** The AWS managed policies that it cannot work without, as the end of their ARNs. */
  policies?: string[];
}

const daemonSet = (name: string): KnownAddon => ({ daemonSetOnly: true, workload: { kind: "DaemonSet", name } });
const deployment = (name: string): KnownAddon => ({ workload: { kind: "Deployment", name } });

export const KNOWN_ADDONS: Readonly<Record<string, KnownAddon>> = {
  "vpc-cni": { ...daemonSet("aws-node"), partOfAutoMode: true, serviceAccount: "aws-node" },
  "kube-proxy": { ...daemonSet("kube-proxy"), partOfAutoMode: true },
  "eks-pod-identity-agent": { ...daemonSet("eks-pod-identity-agent"), partOfAutoMode: true },
  "eks-node-monitoring-agent": { ...daemonSet("eks-node-monitoring-agent"), partOfAutoMode: true },
  "aws-guardduty-agent": { daemonSetOnly: true },
  coredns: { ...deployment("coredns"), partOfAutoMode: true },
  "aws-ebs-csi-driver": {
    ...deployment("ebs-csi-controller"),
    partOfAutoMode: true,
    serviceAccount: "ebs-csi-controller-sa",
    policies: ["service-role/AmazonEBSCSIDriverPolicy"],
  },
  "aws-efs-csi-driver": {
    ...deployment("efs-csi-controller"),
    serviceAccount: "efs-csi-controller-sa",
    policies: ["service-role/AmazonEFSCSIDriverPolicy"],
  },
  "aws-mountpoint-s3-csi-driver": { serviceAccount: "s3-csi-driver-sa" },
  "amazon-cloudwatch-observability": {
    namespace: "amazon-cloudwatch",
    serviceAccount: "cloudwatch-agent",
    policies: ["CloudWatchAgentServerPolicy"],
  },
  "external-dns": { namespace: "external-dns", serviceAccount: "external-dns" },
  "snapshot-controller": deployment("snapshot-controller"),
  "metrics-server": deployment("metrics-server"),
  "kube-state-metrics": {},
  "cert-manager": {},
};

/** The add-ons without which a group's nodes have no network. */
export const NETWORK_ADDONS = ["vpc-cni", "kube-proxy"];

/** The add-ons that serve the pods of every node outside Auto Mode. */
export const NODE_ADDONS = [...NETWORK_ADDONS, "coredns", "eks-pod-identity-agent"];

/** The CSI driver that each add-on installs. */
export const CSI_DRIVERS: Readonly<Partial<Record<string, string>>> = {
  "aws-ebs-csi-driver": "ebs.csi.aws.com",
  "aws-efs-csi-driver": "efs.csi.aws.com",
  "aws-fsx-csi-driver": "fsx.csi.aws.com",
  "aws-mountpoint-s3-csi-driver": "s3.csi.aws.com",
};

/** The config keys that add nodes outside Auto Mode. */
export interface NonAutoModeCompute {
  nodeGroups?: unknown;
  fargateProfiles?: unknown;
  hybridNodes?: unknown;
}

/**
 * Returns the add-ons that nodes outside Auto Mode cannot work without. Fargate has its own CNI and proxy, and hybrid
 * nodes have their own CNI.
 */
export function impliedAddons(
  { nodeGroups, fargateProfiles, hybridNodes }: NonAutoModeCompute,
  usesPodIdentity = false,
): string[] {
  const hasEntries = (section: unknown): boolean => Object.keys(section ?? {}).length > 0;
  const addonsOfEveryNode = ["kube-proxy", "coredns", ...(usesPodIdentity ? ["eks-pod-identity-agent"] : [])];
  if (hasEntries(nodeGroups)) return ["vpc-cni", ...addonsOfEveryNode];
  if (hybridNodes) return addonsOfEveryNode;
  return hasEntries(fargateProfiles) ? ["coredns"] : [];
}

export function namespaceOfAddon(name: string): string {
  return KNOWN_ADDONS[name]?.namespace ?? "kube-system";
}
