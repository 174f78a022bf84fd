import type { Taint } from "../eks/kubernetes/requirements";
import type { Resources } from "../eks/node-resources";
import type { AddonPod } from "./capacity";
import type { NodeLabel } from "./node-labels";
import type { PoolRequirement } from "./pool-types";
import { HOST_PORT } from "./requests";
import type { Room } from "./room";
import type { TypeSet } from "./type-set";

/** One reason why a pod cannot run on a node source. `why` is a clause, and `fix` is a sentence in lower case. */
export interface Stop {
  why: string;
  fix: string;
  /** `why` without the details of this node source, so that one line of output can cover many sources. */
  gist?: string;
}

/** Where nodes come from: a NodePool or a node group. */
export interface Place {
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
  types: TypeSet;
  /** A pool's requirements on the instance type. */
  requirements: readonly PoolRequirement[];
  /** Why the source may launch instance types that are not in the catalog. */
  beyondCatalog?: string;
  /** The labels that come from the instance type. */
  typeKeys: { has(key: string): boolean };
  labels: ReadonlyMap<string, NodeLabel>;
  taints: readonly Taint[];
  startupTaints: readonly Taint[];
  room: Room;
  /** The resources that each node spends on DaemonSets that are not in `Capacity.objects`. */
  overhead: Resources;
  addonPods?: readonly AddonPod[];
  /** The devices that its nodes advertise with no plugin. */
  devices: readonly string[];
  /** Its instance types may support EFA, but no EFA interface is attached. */
  lacksEfa?: boolean;
  /** What remains of a pool's limits after its current usage. */
  limits: Resources;
  /** Why the source has no nodes for any pod. */
  broken?: Stop;
  doubts: readonly string[];
}

const CATALOGUED =
  /^(cpu|memory|pods|ephemeral-storage|(nvidia|amd)\.com\/gpu|aws\.amazon\.com\/neuron(core)?|vpc\.amazonaws\.com\/efa)$/;

/**
 * Whether it is known how much of the resource each node has. Huge pages are unknown for a node group, because its user
 * data may reserve them.
 */
export function isMeasured(resource: string, { kind }: Place): boolean {
  if (resource.startsWith("hugepages-")) return kind === "NodePool";
  return CATALOGUED.test(resource) || resource.startsWith(HOST_PORT);
}
