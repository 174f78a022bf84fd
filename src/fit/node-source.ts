import type { Taint } from "../eks/kubernetes/requirements";
import type { ResourceAmounts } from "../eks/node-resources";
import type { AddonPod } from "./capacity";
import type { NodeLabel } from "./node-labels";
import type { PoolRequirement } from "./pool-types";
import { HOST_PORT_PREFIX } from "./requests";
import type { ResourceTable } from "./allocatable";
import type { InstanceTypeSet } from "./instance-type-set";

/** One reason why a pod cannot run on a node source. `why` is a clause, and `fix` is a sentence in lower case. */
export interface UnschedulableReason {
  why: string;
  fix: string;
  /** `why` without the details of this node source, so that one line of output can cover many sources. */
  summary?: string;
}

/** Where nodes come from: a NodePool or a node group. */
export interface NodeSource {
  kind: "NodePool" | "node group";
  name: string;
  /** EKS's built-in pools cannot be edited, so a fix must not suggest editing one. */
  isBuiltIn?: boolean;
  weight: number;
  /**
   * The node count of a node group or static NodePool. These do not launch nodes to suit a pod, so the pod must fit the
   * nodes that exist.
   */
  size?: { now: number; max: number };
  types: InstanceTypeSet;
  /** A pool's requirements on the instance type. */
  requirements: readonly PoolRequirement[];
  /** Why the source may launch instance types that are not in the catalog. */
  beyondCatalog?: string;
  /** The labels that come from the instance type. */
  typeKeys: { has(key: string): boolean };
  labels: ReadonlyMap<string, NodeLabel>;
  taints: readonly Taint[];
  startupTaints: readonly Taint[];
  resourceTable: ResourceTable;
  /** The resources that each node spends on DaemonSets that are not in `Capacity.objects`. */
  overhead: ResourceAmounts;
  addonPods?: readonly AddonPod[];
  /** The devices that its nodes advertise with no plugin. */
  devices: readonly string[];
  /** Its instance types may support EFA, but no EFA interface is attached. */
  lacksEfa?: boolean;
  /** What remains of a pool's limits after its current usage. */
  limits: ResourceAmounts;
  /** Why the source has no nodes for any pod. */
  broken?: UnschedulableReason;
  unknowns: readonly string[];
}

const CATALOG_RESOURCES =
  /^(cpu|memory|pods|ephemeral-storage|(nvidia|amd)\.com\/gpu|aws\.amazon\.com\/neuron(core)?|vpc\.amazonaws\.com\/efa)$/;

/**
 * Whether it is known how much of the resource each node has. Huge pages are unknown for a node group, because its user
 * data may reserve them.
 */
export function isResourceAmountKnown(resource: string, { kind }: NodeSource): boolean {
  if (resource.startsWith("hugepages-")) return kind === "NodePool";
  return CATALOG_RESOURCES.test(resource) || resource.startsWith(HOST_PORT_PREFIX);
}
