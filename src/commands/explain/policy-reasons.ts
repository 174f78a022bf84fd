/** The purpose of each IAM policy, by name: first AWS's managed policies, then the inline policies of the stacks. */
const POLICY_REASONS = new Map(
  Object.entries({
    AmazonEKSClusterPolicy: "Lets Kubernetes read and manage the cluster's EC2 resources.",
    AmazonEKSVPCResourceController:
      "Gives addresses to Windows pods, and interfaces to pods with security groups of their own.",
    AmazonEKSFargatePodExecutionRolePolicy: "Fargate pulls images from ECR.",
    AmazonEKSComputePolicy: "Auto Mode launches instances.",
    AmazonEKSBlockStoragePolicy: "Auto Mode creates EBS volumes and snapshots.",
    AmazonEKSBlockStoragePolicyV2: "Auto Mode creates EBS volumes and snapshots.",
    AmazonEKSLoadBalancingPolicy: "Auto Mode creates load balancers.",
    AmazonEKSNetworkingPolicy: "Auto Mode gives pods their addresses.",
    AmazonEKSWorkerNodeMinimalPolicy: "Gets pods their Pod Identity credentials.",
    AmazonEKSWorkerNodePolicy: "Lets a node find its cluster, and get pods their Pod Identity credentials.",
    AmazonEC2ContainerRegistryPullOnly: "Pulls images from ECR.",
    AmazonEC2ContainerRegistryReadOnly: "Lists and pulls images from ECR.",
    AmazonEKS_CNI_Policy: "The VPC CNI gives pods their addresses.",
    AmazonSSMManagedInstanceCore: "Systems Manager reaches the node.",
    AmazonEBSCSIDriverPolicy: "The EBS driver creates and attaches volumes.",
    AmazonEFSCSIDriverPolicy: "The EFS driver creates access points.",
    CloudWatchAgentServerPolicy: "The CloudWatch agent sends metrics and logs.",
    secrets: "Encrypts Secrets with the cluster's KMS key.",
    "custom-tags": "AWS's policies allow only EKS's own tags. This lets Auto Mode add yours.",
    "volume-keys": "Uses the KMS keys that NodeClasses and StorageClasses name.",
    delivery: "Writes the flow log to its log group.",
    nodeadm: "Lets a hybrid node find its cluster, get pods their Pod Identity credentials, and deregister itself.",
    "target-role": "Assumes the service account's targetRoleArn.",
    "cni-ipv6": "The VPC CNI's managed policy covers IPv4 alone.",
  }),
);

export function policyReason(name: string): string {
  return POLICY_REASONS.get(name) ?? "Your config or main.ts attaches it.";
}
