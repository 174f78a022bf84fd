import { canonicalDuration } from "../../../src/eks/kubernetes/duration";
import { satisfies } from "../../../src/eks/kubernetes/requirements";
import { digest, type NodeClaim, type NodeClass, type NodePool } from "./objects";

const SUBNET = "lab.ekstack/subnet";
const SECURITY_GROUPS = "lab.ekstack/security-groups";
const VERSION = "lab.ekstack/kubernetes-version";

/** The hash omits requirements, because a change to them drifts only the nodes that stop meeting them. */
export function poolHash({ spec: { template } }: NodePool): Record<string, string> {
  const { requirements, terminationGracePeriod, ...rest } = template.spec;
  return {
    "karpenter.sh/nodepool-hash": digest([template.metadata, rest, canonicalDuration(terminationGracePeriod)]),
    "karpenter.sh/nodepool-hash-version": "v3",
  };
}

/** The hash omits the subnet and security group selectors, because drift depends on what they resolve to. */
export function classHash({ spec }: NodeClass): Record<string, string> {
  const { subnetSelectorTerms, securityGroupSelectorTerms, ...rest } = spec;
  return { "eks.amazonaws.com/nodeclass-hash": digest(rest), "eks.amazonaws.com/nodeclass-hash-version": "v1" };
}

/** Returns the annotations in which a NodeClaim records the settings that it was launched with. */
export function launchRecord(
  pool: NodePool,
  nodeClass: NodeClass,
  subnetId: string,
  version = "",
): Record<string, string> {
  const groups = nodeClass.status?.securityGroups?.map(({ id }) => id).join() ?? "";
  return {
    ...poolHash(pool),
    ...classHash(nodeClass),
    [SUBNET]: subnetId,
    [SECURITY_GROUPS]: groups,
    [VERSION]: version,
  };
}

export function hasAnnotations(object: Pick<NodePool, "metadata">, wanted: Record<string, string>): boolean {
  return Object.entries(wanted).every(([key, value]) => object.metadata.annotations?.[key] === value);
}

/** Whether the pool and its class, at this version of the cluster, would no longer launch this node. */
export function hasDrifted(claim: NodeClaim, pool: NodePool, nodeClass: NodeClass, version?: string): boolean {
  const subnetId = claim.metadata.annotations?.[SUBNET] ?? "";
  return (
    !hasAnnotations(claim, launchRecord(pool, nodeClass, subnetId, version)) ||
    !nodeClass.status?.subnets?.some(({ id }) => id === subnetId) ||
    !satisfies(claim.metadata.labels ?? {}, pool.spec.template.spec.requirements)
  );
}
