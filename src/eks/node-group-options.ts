import type { NodeOs } from "./node-groups";
import type { IamPermissions } from "./policies";

export interface NodeGroupSize {
  /** @default `desired` */
  readonly min?: number;
  /**
   * The number of nodes when the group is created, and whenever this value is edited. Other deploys keep the size that
   * an autoscaler has set.
   * @default `min`
   */
  readonly desired?: number;
  /** @default `desired` */
  readonly max?: number;
}

export interface NodeGroupDisk {
  /** @default 80 */
  readonly sizeGiB?: number;
  /** @default "gp3" */
  readonly type?: "gp3" | "gp2" | "io1" | "io2";
  /** @default EBS's own */
  readonly iops?: number;
  /** In MiB/s, for gp3. @default EBS's own */
  readonly throughput?: number;
  /** @default the account's EBS key */
  readonly kmsKeyArn?: string;
}

export interface NodeGroupSsh {
  /** An EC2 key pair that exists. Give this or `publicKey`. */
  readonly keyName?: string;
  readonly publicKey?: string;
  /** The CIDR ranges that may connect. @default the VPC, unless `securityGroups` is given */
  readonly cidrs?: readonly string[];
  /** @default none */
  readonly securityGroups?: readonly string[];
}

export interface NodeGroupTaint {
  readonly key: string;
  readonly value?: string;
  readonly effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
}

export interface NodeGroupUpdate {
  /** How many nodes EKS replaces at once. @default 1 */
  readonly maxUnavailable?: number;
  readonly maxUnavailablePercentage?: number;
  /** `MINIMAL` terminates old nodes before it launches new ones. @default the group's current strategy */
  readonly updateStrategy?: "DEFAULT" | "MINIMAL";
  /** Lets EKS continue a rolling update that a PodDisruptionBudget blocks. @default false */
  readonly force?: boolean;
}

/** The names and defaults are Auto Scaling's, except that the strategy defaults to price-capacity-optimized. */
export interface InstancesDistribution {
  readonly onDemandBaseCapacity?: number;
  readonly onDemandPercentageAboveBaseCapacity?: number;
  readonly spotAllocationStrategy?: string;
  readonly spotInstancePools?: number;
  readonly spotMaxPrice?: number;
}

/** The settings of node auto repair. The names and defaults are those of the EKS API. */
export interface NodeRepair {
  readonly maxUnhealthyNodeThresholdCount?: number;
  readonly maxUnhealthyNodeThresholdPercentage?: number;
  readonly maxParallelNodesRepairedCount?: number;
  readonly maxParallelNodesRepairedPercentage?: number;
  readonly nodeRepairConfigOverrides?: readonly {
    readonly nodeMonitoringCondition: string;
    readonly nodeUnhealthyReason: string;
    readonly minRepairWaitTimeMins: number;
    readonly repairAction: "Replace" | "Reboot" | "NoAction";
  }[];
}

/** One node group. Each key means what it does under `nodeGroups` in the config. */
export interface NodeGroupOptions extends IamPermissions {
  /** @default "managed" */
  readonly type?: "managed" | "selfManaged";
  /** EC2 instance types, in order of preference. They determine the AMI. @default ["t3.medium"] */
  readonly instanceTypes?: readonly string[];
  /** @default "onDemand" */
  readonly capacityType?: "onDemand" | "spot" | "capacityBlock";
  /** For a self-managed group. @default all instances are bought as `capacityType` says */
  readonly instancesDistribution?: InstancesDistribution;
  /** A reservation's id, a resource group's ARN, "open" or "none". @default "open" */
  readonly capacityReservation?: string;
  /** An Elastic Fabric Adapter on every network card. @default false */
  readonly efa?: boolean;
  /**
   * `true` creates a cluster placement group, and a name selects an existing one.
   * @default on with `efa`, unless capacity is reserved
   */
  readonly placementGroup?: boolean | string;
  /** Keeps ephemeral storage on the instance's local NVMe disks. @default false */
  readonly localNvme?: boolean;
  /** @default 2 */
  readonly size?: number | NodeGroupSize;
  /** The group's previous name. The new group starts at the current size of the old one. @default none */
  readonly renamedFrom?: string;
  /** Pins the nodes to this Kubernetes version. @default the cluster's */
  readonly version?: string;
  /** @default "al2023" */
  readonly os?: NodeOs;
  /** @default AWS's image */
  readonly ami?: string;
  /** Changing this text moves the nodes to AWS's newest image. @default none */
  readonly amiRefresh?: string;
  /** @default derived from `os` and the instance types */
  readonly amiType?: string;
  /** @default the private subnets, or the public ones if there are none */
  readonly subnets?: "private" | "public" | string[];
  /** @default all zones of the network */
  readonly zones?: readonly string[];
  readonly disk?: NodeGroupDisk;
  /** @default none */
  readonly labels?: Record<string, string>;
  /** @default none */
  readonly taints?: readonly NodeGroupTaint[];
  /** @default none */
  readonly tags?: Record<string, string>;
  /** @default what the instance type has addresses for */
  readonly maxPods?: number;
  /** Fields of KubeletConfiguration, on AL2023. @default none */
  readonly kubelet?: Record<string, unknown>;
  /**
   * The name of the node role to create. Groups with the same `roleName` share it.
   * @default `<cluster>-<region>-group-<group>`
   */
  readonly roleName?: string;
  /** An existing IAM role for the nodes. @default a new role */
  readonly roleArn?: string;
  /** Security groups to attach in addition to the cluster security group. @default none */
  readonly securityGroups?: readonly string[];
  /** Whether the nodes get the cluster security group. @default true */
  readonly clusterSecurityGroup?: boolean;
  /** A shell script, TOML on Bottlerocket, or PowerShell on Windows. @default none */
  readonly userData?: string;
  /** The shell commands that join a node of an `ami` that has no nodeadm. @default none */
  readonly bootstrapCommand?: string;
  /** The hop limit of the instance metadata service. @default 1, which keeps pods from using the node's role */
  readonly metadataHopLimit?: number;
  /** Allow Session Manager. @default false */
  readonly ssm?: boolean;
  /** The name of a key pair, or the long form. @default no SSH */
  readonly ssh?: string | NodeGroupSsh;
  readonly update?: NodeGroupUpdate;
  /** Let EKS replace unhealthy nodes. @default false */
  readonly nodeRepair?: boolean | NodeRepair;
  /** `false` uses no launch template, and an id and version select your own. @default true */
  readonly launchTemplate?: boolean | { readonly id: string; readonly version: number };
}
