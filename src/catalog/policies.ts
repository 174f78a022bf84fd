/** The ARN of a policy that AWS manages. */
export function awsPolicy(partition: string, name: string): string {
  return `arn:${partition}:iam::aws:policy/${name}`;
}

/** A node joins its cluster and pulls images with these. */
export const WORKER_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly"];
/** What a node's role holds unless the VPC CNI has a role of its own. */
export const NODE_POLICIES = [...WORKER_POLICIES, "AmazonEKS_CNI_Policy"];
/** What `ssm: true` adds. */
export const SSM_POLICY = "AmazonSSMManagedInstanceCore";
