// The tags, labels and AMI types of node groups. The tags and labels mark a live group as created by ekstack. They are
// on users' resources, and a deploy finds old groups by them, so they must not change.

export const NODE_GROUP_TAGS = {
  /** The group's name in the config. Its name in AWS changes with each replacement. */
  key: "ekstack:node-group",
  /** Which Terraform state holds the group. Two configs may add groups to one cluster. */
  owner: "ekstack:state",
  /**
   * The `size.desired` and `amiRefresh` that were last deployed. They distinguish an edit of the config from a change
   * by an autoscaler or by AWS.
   */
  desired: "ekstack:desired-size",
  amiRefresh: "ekstack:ami-refresh",
  /** On a group in a Capacity Block: a hash of the launch template's settings that were last deployed. */
  launchSettings: "ekstack:launch-settings",
  /** The last scale-down that a deploy started, as `FROM to TO at TIME`. A new value triggers the drain. */
  shrunk: "ekstack:shrunk",
} as const;

/** On an instance: the day, as YYYY-MM-DD in UTC, on which `ekstack drain` emptied its node. */
export const DRAINED_TAG = "ekstack:drained";

export const NODE_GROUP_LABELS = {
  /** Set by ekstack on managed and self-managed nodes: the group's name in the config. */
  key: "ekstack/node-group",
  /** Set by EKS, on managed nodes only. */
  name: "eks.amazonaws.com/nodegroup",
  capacityType: "eks.amazonaws.com/capacityType",
} as const;

export type NodeOs = "al2023" | "bottlerocket" | "windows";

/** The capacity types as they appear in the EKS API and in a managed node's label. */
export const CAPACITY_TYPES = { onDemand: "ON_DEMAND", spot: "SPOT", capacityBlock: "CAPACITY_BLOCK" } as const;

export const DEFAULT_WINDOWS_AMI_TYPE = "WINDOWS_CORE_2022_x86_64";

/** Which of AWS's images a set of instance types needs. */
export interface AmiKind {
  os: NodeOs;
  arch: "amd64" | "arm64";
  devices: "standard" | "nvidia" | "neuron";
}

/** Returns the EKS AMI type. Bottlerocket's standard AMI includes the Neuron driver. */
export function amiTypeOf({ os, arch, devices }: AmiKind): string {
  if (os === "windows") return DEFAULT_WINDOWS_AMI_TYPE;
  const cpu = arch === "arm64" ? "ARM_64" : "x86_64";
  if (os === "al2023") return `AL2023_${cpu}_${devices.toUpperCase()}`;
  return `BOTTLEROCKET_${cpu}${devices === "nvidia" ? "_NVIDIA" : ""}`;
}

/** Returns the name of the SSM parameter for AWS's latest AMI, as the parts before and after the Kubernetes version. */
export function amiSsmParameter(
  { os, arch, devices }: AmiKind,
  attribute: "id" | "release",
  amiType = DEFAULT_WINDOWS_AMI_TYPE,
): [string, string] {
  if (os === "windows") {
    const edition = amiType.includes("FULL") ? "Full" : "Core";
    const year = /\d{4}/.exec(amiType)?.[0];
    return [`/aws/service/ami-windows-latest/Windows_Server-${year}-English-${edition}-EKS_Optimized-`, "/image_id"];
  }
  const cpu = arch === "arm64" ? "arm64" : "x86_64";
  return os === "al2023"
    ? [
        "/aws/service/eks/optimized-ami/",
        `/amazon-linux-2023/${cpu}/${devices}/recommended/${attribute === "id" ? "image_id" : "release_version"}`,
      ]
    : [
        "/aws/service/bottlerocket/aws-k8s-",
        `${devices === "nvidia" ? "-nvidia" : ""}/${cpu}/latest/${attribute === "id" ? "image_id" : "image_version"}`,
      ];
}

export const TAINT_EFFECTS = {
  NoSchedule: "NO_SCHEDULE",
  PreferNoSchedule: "PREFER_NO_SCHEDULE",
  NoExecute: "NO_EXECUTE",
} as const;

/** The AMI types that the EKS API's CreateNodegroup accepts. */
export const AMI_TYPES: readonly string[] = [
  "CUSTOM",
  ...["x86_64", "x86_64_GPU", "ARM_64"].map((suffix) => `AL2_${suffix}`),
  ...["x86_64_STANDARD", "x86_64_NVIDIA", "x86_64_NEURON", "ARM_64_STANDARD", "ARM_64_NVIDIA"].map(
    (suffix) => `AL2023_${suffix}`,
  ),
  ...["x86_64", "ARM_64"].flatMap((cpu) =>
    ["", "_FIPS", "_NVIDIA", "_NVIDIA_FIPS"].map((suffix) => `BOTTLEROCKET_${cpu}${suffix}`),
  ),
  ...["CORE", "FULL"].flatMap((kind) => [2019, 2022, 2025].map((year) => `WINDOWS_${kind}_${year}_x86_64`)),
];

/** Returns the operating system of an AMI type, which determines the form of its user data and disks. */
export function osOfAmiType(amiType: string | undefined): NodeOs {
  if (amiType?.startsWith("WINDOWS")) return "windows";
  return amiType?.startsWith("BOTTLEROCKET") ? "bottlerocket" : "al2023";
}

const EPHEMERAL_STORAGE = ["apiclient", "ephemeral-storage"];

/** The bootstrap commands with which Bottlerocket joins its local disks, and keeps the node's data there. */
export const BOTTLEROCKET_LOCAL_NVME = {
  "local-nvme": {
    mode: "always",
    essential: true,
    commands: [
      [...EPHEMERAL_STORAGE, "init"],
      [...EPHEMERAL_STORAGE, "bind", "--dirs", "/var/lib/containerd", "/var/lib/kubelet", "/var/log/pods"],
    ],
  },
};
