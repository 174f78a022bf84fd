import { hash } from "node:crypto";
import type { Metadata, Pod } from "../control/objects";
import type {
  NodeClaimSpec,
  NodeClaimStatus,
  NodeClassSpec,
  NodeClassStatus,
  NodePoolSpec,
  NodePoolStatus,
} from "../crds/types";

interface CustomResource<Spec, Status> {
  metadata: Metadata;
  spec: Spec;
  status?: Status;
}
export type NodeClass = CustomResource<NodeClassSpec, NodeClassStatus>;
export type NodePool = CustomResource<NodePoolSpec, NodePoolStatus>;
export type NodeClaim = CustomResource<NodeClaimSpec, NodeClaimStatus>;

export const NODE_CLASSES_PATH = "/apis/eks.amazonaws.com/v1/nodeclasses";
export const NODE_POOLS_PATH = "/apis/karpenter.sh/v1/nodepools";
export const NODE_CLAIMS_PATH = "/apis/karpenter.sh/v1/nodeclaims";

export const NODE_CLASS_FINALIZER = "eks.amazonaws.com/termination";
export const NODE_FINALIZER = "karpenter.sh/termination";

/** The taint on a node that is being replaced. */
export const DISRUPTED_TAINT = { key: "karpenter.sh/disrupted", effect: "NoSchedule" };

export function shortHash(value: unknown, length = 16): string {
  return hash("sha256", JSON.stringify(value)).slice(0, length);
}

export function instanceProfileNameOf(region: string, clusterName: string | undefined, nodeClassName: string): string {
  return `eks-${region}-${clusterName}-${shortHash(nodeClassName)}`;
}

/** Auto Mode names a node after its instance id. Deriving the id from the claim lets a partial launch be cleaned up. */
export function nodeNameOf(claim: NodeClaim): string {
  return `i-0${shortHash(claim.metadata.uid)}`;
}

/** Matches by uid, so a pool recreated under the same name does not inherit the old pool's nodes. */
export function belongsToPool(claim: NodeClaim, pool: NodePool): boolean {
  return claim.metadata.ownerReferences?.some((owner) => owner.uid === pool.metadata.uid) ?? false;
}

/** A pool that refers to another kind of node class belongs to a self-managed Karpenter, and Auto Mode ignores it. */
export function isAutoModePool({ spec }: NodePool): boolean {
  const { group, kind } = spec.template.spec.nodeClassRef;
  return group === "eks.amazonaws.com" && kind === "NodeClass";
}

export function hasDoNotDisrupt({ metadata }: Pick<Pod, "metadata">): boolean {
  return metadata.annotations?.["karpenter.sh/do-not-disrupt"] === "true";
}
