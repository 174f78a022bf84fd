/**
 * The consequence of deleting a resource of each type, or an object of each kind. These texts are only shown, and no
 * guard depends on them.
 */
export const DELETION_EFFECTS: Record<string, string | undefined> = {
  aws_eks_cluster: "the cluster and everything in it is lost",
  aws_eks_access_entry: "its principal can no longer call the cluster",
  aws_eks_access_policy_association: "its principal loses these rights",
  aws_eks_addon: "the add-on's pods stop",
  aws_eks_pod_identity_association: "pods of the service account lose their AWS credentials",
  aws_iam_role: "whatever runs as the role loses its credentials",
  aws_iam_role_policy: "the role loses these rights",
  aws_iam_role_policy_attachment: "the role loses these rights",
  helm_release: "its objects are deleted, apart from those that the chart marks to keep",
  kubernetes_secret_v1: "pods that use it cannot start",
  aws_nat_gateway: "connections through it drop",
  aws_eip: "the public address is released permanently",
  aws_route: "traffic loses this route",
  aws_vpc_endpoint: "nodes lose their private route to the service",
  aws_eks_fargate_profile: "its pods stop at once, regardless of disruption budgets",
  aws_eks_identity_provider_config: "its users can no longer call the cluster",
  aws_eks_capability: "its controllers stop, and what they created is left as it is",
  aws_flow_log: "the VPC's traffic is not logged",
  aws_ec2_transit_gateway_vpc_attachment: "hybrid nodes are cut off",
  aws_vpn_gateway_attachment: "hybrid nodes are cut off",
  aws_kms_key: "what it encrypted cannot be read once the key is deleted",
  aws_cloudwatch_log_group: "the logs in it are lost",
  NodePool: "its nodes are drained and terminated",
  NodeClass: "pools that use it can launch no node",
  Namespace: "everything in the namespace is deleted with it",
  PersistentVolumeClaim: "its volume may be deleted with it",
  CustomResourceDefinition: "every object of the kind is deleted with it",
};
