/** The tags by which AWS finds subnets for load balancers. */
export const LOAD_BALANCER_TAGS = { private: "kubernetes.io/role/internal-elb", public: "kubernetes.io/role/elb" };

/** Marks a VPC or a cluster as created by ekstack. Its value is the cluster's name. */
export const CLUSTER_OWNER_TAG = "ekstack:cluster";

/** Marks the subnets that ekstack creates for pods. Its value is the cluster's name. */
export const POD_SUBNET_TAG = "ekstack:pods";

/** The tags of the subnets that ekstack creates, apart from Name and the user's own. */
export function subnetTags(cluster: string, tier: "private" | "public"): Record<string, string> {
  return {
    [LOAD_BALANCER_TAGS[tier]]: "1",
    [`kubernetes.io/cluster/${cluster}`]: "shared",
    ...(tier === "private" && { "karpenter.sh/discovery": cluster }),
  };
}

/** The tags whose value is the name of the cluster that owns a resource: ours, EKS's, its controllers' and eksctl's. */
const CLUSTER_NAME_TAGS = [
  CLUSTER_OWNER_TAG,
  POD_SUBNET_TAG,
  "aws:eks:cluster-name",
  "eks:cluster-name",
  "eks:eks-cluster-name",
  "elbv2.k8s.aws/cluster",
  "alpha.eksctl.io/cluster-name",
];

/** The name of another cluster that these tags give as the owner. A resource that is only shared has no owner. */
export function otherOwningClusterOf(tags: Record<string, string | undefined>, cluster: string): string | undefined {
  const owners = Object.entries(tags).map(([key, value]) => {
    if (CLUSTER_NAME_TAGS.includes(key)) return value;
    return value === "owned" ? /^kubernetes\.io\/cluster\/(.+)/.exec(key)?.[1] : undefined;
  });
  return owners.find((owner) => owner && owner !== cluster);
}
