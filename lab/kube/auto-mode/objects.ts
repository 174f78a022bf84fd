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

interface Custom<Spec, Status> {
  metadata: Metadata;
  spec: Spec;
  status?: Status;
}
export type NodeClass = Custom<NodeClassSpec, NodeClassStatus>;
export type NodePool = Custom<NodePoolSpec, NodePoolStatus>;
export type NodeClaim = Custom<NodeClaimSpec, NodeClaimStatus>;

export const NODE_CLASSES = "/apis/eks.amazonaws.com/v1/nodeclasses";
export const NODE_POOLS = "/apis/karpenter.sh/v1/nodepools";
export const NODE_CLAIMS = "/apis/karpenter.sh/v1/nodeclaims";

export const CLASS_FINALIZER = "eks.amazonaws.com/termination";
export const NODE_FINALIZER = "karpenter.sh/termination";

/** The taint on a node that is being replaced. */
export const DISRUPTED = { key: "karpenter.sh/disrupted", effect: "NoSchedule" };

export function digest(value: unknown, length = 16): string {
  return hash("sha256", JSON.stringify(value)).slice(0, length);
}

/** Auto Mode names a node after its instance id. Deriving the id from the claim lets a partial launch be cleaned up. */
export function nodeNameOf(claim: NodeClaim): string {
  return `i-0${digest(claim.metadata.uid)}`;
}

/** Matches by uid, so a pool recreated under the same name does not inherit the old pool's nodes. */
export function belongsTo(claim: NodeClaim, pool: NodePool): boolean {
  return claim.metadata.ownerReferences?.some((owner) => owner.uid === pool.metadata.uid) ?? false;
}

/** A pool that refers to another kind of node class belongs to a self-managed Karpenter, and Auto Mode ignores it. */
export function isAutoModePool({ spec }: NodePool): boolean {
  const { group, kind } = spec.template.spec.nodeClassRef;
  return group === "eks.amazonaws.com" && kind === "NodeClass";
}

export function refusesDisruption({ metadata }: Pick<Pod, "metadata">): boolean {
  return metadata.annotations?.["karpenter.sh/do-not-disrupt"] === "true";
}
