import type { FargateProfiles } from "../eks/fargate";
import type { Labels, Taint } from "../eks/kubernetes/requirements";
import type { NodeResourceOptions, ResourceAmounts } from "../eks/node-resources";
import type { KubeObject } from "./objects";

/** The zones that nodes can be in. Before a deploy, their names may be known only in part. */
export interface Zones {
  names: readonly string[];
  /** At least this many of the zones in `names` are in use. Defaults to all of them. */
  least?: number;
  /** At most this many zones are in use. Defaults to `least`. Infinity also allows zones that are not in `names`. */
  most?: number;
}

/** One pod of an add-on's Deployment. */
export interface AddonPod {
  addon: string;
  requests: ResourceAmounts;
  /** The pod can run only on this node group, so it is certain to take room there. */
  isCertain: boolean;
}

/** A managed or self-managed node group. */
export interface NodeGroupCapacity {
  name: string;
  /** Each node may have any one of these instance types. */
  instanceTypes: readonly string[];
  /**
   * The node labels, other than those for instance type, architecture, region, zone and hostname. The OS is Linux
   * unless these labels say otherwise.
   */
  labels: Labels;
  /** Labels whose value is only known to start with this text. */
  labelPrefixes?: Labels;
  taints: readonly Taint[];
  /** The current number of nodes, and the maximum that an autoscaler may scale the group to. */
  size: { now: number; max: number };
  /** Defaults to the cluster's zones. */
  zones?: Zones;
  /** Defaults to the number of pods that each instance type has IP addresses for. */
  maxPods?: number;
  addressing?: NodeResourceOptions["addressing"];
  diskBytes?: number;
  /** @default the nodes have every EFA interface that their instance types support */
  hasEfa?: boolean;
  /** The add-on pods that may run on the group's nodes and are not in `Capacity.objects`. */
  addonPods?: readonly AddonPod[];
  /** The resources that each node spends on DaemonSets that are not in `Capacity.objects`. */
  overhead?: ResourceAmounts;
  /** Devices that the image advertises with no plugin, such as `nvidia.com/gpu` on Bottlerocket. */
  devices?: readonly string[];
  /** Why no verdict about this group can be certain, as a clause. */
  unknownReason?: string;
}

/** Everything that decides where a pod can run, as plain data. */
export interface Capacity {
  region: string;
  /** The cluster's zones. A NodeClass with `status.subnets` uses the zones of those subnets instead. */
  zones: Zones;
  /**
   * NodePools (the built-in ones too) and their NodeClasses, DaemonSets, StorageClasses, claims, volumes, CSIDrivers
   * and RuntimeClasses. Other kinds are ignored. A pool's `status.resources` counts against its limits.
   */
  objects: readonly KubeObject[];
  groups?: readonly NodeGroupCapacity[];
  fargateProfiles?: FargateProfiles;
  /** The user's own machines may have joined as hybrid nodes. Nothing is known about them. */
  hasHybridNodes?: boolean;
  /** The CSI drivers that are installed, in addition to the CSIDriver objects in `objects`. */
  drivers?: readonly string[];
  /** Why a NodePool or NodeClass in `objects` will not work, as a clause. */
  faults?: ReadonlyMap<KubeObject, string>;
  isAutoModeOff?: boolean;
  /** `objects` was read from a live cluster, so a claim or class that is not in it does not exist. */
  isLive?: boolean;
  /** The cluster also has nodes that are not described here, so no pod is certain to stay Pending. */
  hasOtherNodes?: boolean;
}
