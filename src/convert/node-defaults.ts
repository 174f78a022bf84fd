// What ekstack gives node groups unasked. An import leaves it out of the config, and an export spells it out.

export function awsPolicy(partition: string, name: string): string {
  return `arn:${partition}:iam::aws:policy/${name}`;
}

/** Every node role that ekstack makes has the rights of these. */
export const NODE_POLICIES = [
  "AmazonEKSWorkerNodePolicy",
  "AmazonEC2ContainerRegistryPullOnly",
  "AmazonEKS_CNI_Policy",
];
/** What `ssm: true` adds. */
export const SSM_POLICY = "AmazonSSMManagedInstanceCore";

/** The add-ons that a config with node groups installs unless it is told not to. */
export const CORE_ADDONS = ["vpc-cni", "kube-proxy", "coredns"];
