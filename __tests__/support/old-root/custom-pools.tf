# What the nodes of a custom NodeClass need, and the outputs that its manifest is filled from.
resource "aws_eks_access_entry" "nodes" {
  cluster_name  = module.eks.cluster_name
  principal_arn = module.eks.node_iam_role_arn
  type          = "EC2"
}

resource "aws_eks_access_policy_association" "nodes" {
  cluster_name  = aws_eks_access_entry.nodes.cluster_name
  principal_arn = aws_eks_access_entry.nodes.principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSAutoNodePolicy"
  access_scope {
    type = "cluster"
  }
}

output "node_class" {
  value = {
    role                       = module.eks.node_iam_role_name
    subnetSelectorTerms        = [{ tags = { "kubernetes.io/role/internal-elb" = "1" } }]
    securityGroupSelectorTerms = [{ id = module.eks.node_security_group_id }]
  }
}
