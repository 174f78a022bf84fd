import { canonicalDuration } from "../../../src/eks/kubernetes/duration";
import { satisfiesRequirements } from "../../../src/eks/kubernetes/requirements";
import { shortHash, type NodeClaim, type NodeClass, type NodePool } from "./objects";

const SUBNET_ANNOTATION = "lab.ekstack/subnet";
const SECURITY_GROUPS_ANNOTATION = "lab.ekstack/security-groups";
const VERSION_ANNOTATION = "lab.ekstack/kubernetes-version";

/** The hash omits requirements, because a change to them drifts only the nodes that stop meeting them. */
export function nodePoolHashAnnotations({ spec: { template } }: NodePool): Record<string, string> {
  const { requirements, terminationGracePeriod, ...rest } = template.spec;
  return {
    "karpenter.sh/nodepool-hash": shortHash([template.metadata, rest, canonicalDuration(terminationGracePeriod)]),
    "karpenter.sh/nodepool-hash-version": "v3",
  };
}

/** The hash omits the subnet and security group selectors, because drift depends on what they resolve to. */
export function nodeClassHashAnnotations({ spec }: NodeClass): Record<string, string> {
  const { subnetSelectorTerms, securityGroupSelectorTerms, ...rest } = spec;
  return { "eks.amazonaws.com/nodeclass-hash": shortHash(rest), "eks.amazonaws.com/nodeclass-hash-version": "v1" };
}

/** Returns the annotations in which a NodeClaim records the settings that it was launched with. */
export function launchAnnotations(
  pool: NodePool,
  nodeClass: NodeClass,
  subnetId: string,
  version = "",
): Record<string, string> {
  const groups = nodeClass.status?.securityGroups?.map(({ id }) => id).join() ?? "";
  return {
    ...nodePoolHashAnnotations(pool),
    ...nodeClassHashAnnotations(nodeClass),
    [SUBNET_ANNOTATION]: subnetId,
    [SECURITY_GROUPS_ANNOTATION]: groups,
    [VERSION_ANNOTATION]: version,
  };
}

export function hasAnnotations(
  object: Pick<NodePool, "metadata">,
  expectedAnnotations: Record<string, string>,
): boolean {
  return Object.entries(expectedAnnotations).every(([key, value]) => object.metadata.annotations?.[key] === value);
}

/** Whether the pool and its class, at this version of the cluster, would no longer launch this node. */
export function hasDrifted(claim: NodeClaim, pool: NodePool, nodeClass: NodeClass, version?: string): boolean {
  const subnetId = claim.metadata.annotations?.[SUBNET_ANNOTATION] ?? "";
  return (
    !hasAnnotations(claim, launchAnnotations(pool, nodeClass, subnetId, version)) ||
    !nodeClass.status?.subnets?.some(({ id }) => id === subnetId) ||
    !satisfiesRequirements(claim.metadata.labels ?? {}, pool.spec.template.spec.requirements)
  );
}
