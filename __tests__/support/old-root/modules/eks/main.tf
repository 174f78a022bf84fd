# A test double of terraform-aws-eks 21. It has the shape that makes that module hard to leave: nested modules,
# generated names, a key and a policy of its own, and nodes that do not have the cluster security group.
variable "name" {}
variable "kubernetes_version" {}
variable "vpc_id" {}
variable "subnet_ids" {}
variable "endpoint_public_access" {}
variable "enable_cluster_creator_admin_permissions" {}
variable "include_oidc_root_ca_thumbprint" {}
variable "addons" { default = {} }
variable "eks_managed_node_groups" { default = {} }
variable "compute_config" { default = { enabled = false } }

data "aws_partition" "current" {}
data "aws_caller_identity" "current" {}

module "kms" {
  source = "./kms"
  name   = var.name
}

resource "aws_iam_role" "this" {
  name_prefix = "${var.name}-cluster-"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "eks.amazonaws.com" } }]
  })
}

resource "aws_iam_policy" "encryption" {
  name_prefix = "${var.name}-encryption-"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["kms:Encrypt", "kms:Decrypt"], Resource = module.kms.arn }]
  })
}

locals {
  aws_policy = "arn:${data.aws_partition.current.partition}:iam::aws:policy/Amazon"
  auto_mode  = var.compute_config.enabled
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each = merge(
    { encryption = aws_iam_policy.encryption.arn },
    {
      for name in local.auto_mode ? ["Cluster", "Compute", "BlockStorage", "LoadBalancing", "Networking"] : ["Cluster"] :
      name => "${local.aws_policy}EKS${name}Policy"
    },
  )
  role       = aws_iam_role.this.name
  policy_arn = each.value
}

resource "aws_iam_role" "eks_auto" {
  count       = local.auto_mode ? 1 : 0
  name_prefix = "${var.name}-eks-auto-"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "eks_auto" {
  for_each   = toset(local.auto_mode ? ["EKSWorkerNodeMinimalPolicy", "EC2ContainerRegistryPullOnly"] : [])
  role       = aws_iam_role.eks_auto[0].name
  policy_arn = "${local.aws_policy}${each.key}"
}

resource "aws_security_group" "this" {
  for_each    = toset(["cluster", "node"])
  name_prefix = "${var.name}-${each.key}-"
  vpc_id      = var.vpc_id
  tags        = each.key == "node" ? { "kubernetes.io/cluster/${var.name}" = "owned" } : {}
}

resource "aws_security_group_rule" "ingress" {
  for_each = {
    api       = { from = "node", to = "cluster", protocol = "tcp", ports = [443, 443] }
    kubelet   = { from = "cluster", to = "node", protocol = "tcp", ports = [10250, 10250] }
    webhook   = { from = "cluster", to = "node", protocol = "tcp", ports = [9443, 9443] }
    dns       = { from = "node", to = "node", protocol = "udp", ports = [53, 53] }
    ephemeral = { from = "node", to = "node", protocol = "tcp", ports = [1025, 65535] }
  }
  type                     = "ingress"
  security_group_id        = aws_security_group.this[each.value.to].id
  source_security_group_id = aws_security_group.this[each.value.from].id
  protocol                 = each.value.protocol
  from_port                = each.value.ports[0]
  to_port                  = each.value.ports[1]
}

resource "aws_vpc_security_group_egress_rule" "node" {
  security_group_id = aws_security_group.this["node"].id
  ip_protocol       = "-1"
  cidr_ipv4         = "0.0.0.0/0"
}

resource "aws_cloudwatch_log_group" "this" {
  name              = "/aws/eks/${var.name}/cluster"
  retention_in_days = 90
}

resource "aws_eks_cluster" "this" {
  count                         = 1
  name                          = var.name
  version                       = var.kubernetes_version
  role_arn                      = aws_iam_role.this.arn
  bootstrap_self_managed_addons = false
  depends_on                    = [aws_iam_role_policy_attachment.this, aws_security_group_rule.ingress]

  access_config {
    authentication_mode                         = "API_AND_CONFIG_MAP"
    bootstrap_cluster_creator_admin_permissions = false
  }

  vpc_config {
    subnet_ids              = var.subnet_ids
    security_group_ids      = [aws_security_group.this["cluster"].id]
    endpoint_private_access = true
    endpoint_public_access  = var.endpoint_public_access
  }

  compute_config {
    enabled = local.auto_mode
  }

  kubernetes_network_config {
    elastic_load_balancing {
      enabled = local.auto_mode
    }
  }

  storage_config {
    block_storage {
      enabled = local.auto_mode
    }
  }

  encryption_config {
    resources = ["secrets"]
    provider {
      key_arn = module.kms.arn
    }
  }
}

resource "aws_eks_access_entry" "creator" {
  cluster_name  = aws_eks_cluster.this[0].name
  principal_arn = data.aws_caller_identity.current.arn
}

resource "aws_eks_access_policy_association" "creator" {
  cluster_name  = aws_eks_access_entry.creator.cluster_name
  principal_arn = aws_eks_access_entry.creator.principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
  access_scope {
    type = "cluster"
  }
}

resource "aws_iam_openid_connect_provider" "this" {
  url            = aws_eks_cluster.this[0].identity[0].oidc[0].issuer
  client_id_list = ["sts.amazonaws.com"]
}

resource "aws_eks_addon" "before_compute" {
  for_each     = { for name, addon in var.addons : name => addon if can(addon.before_compute) }
  cluster_name = aws_eks_cluster.this[0].name
  addon_name   = each.key
}

resource "terraform_data" "dataplane" {
  input      = aws_eks_cluster.this[0].name
  depends_on = [aws_eks_addon.before_compute, aws_vpc_security_group_egress_rule.node]
}

module "eks_managed_node_group" {
  source            = "./node-group"
  for_each          = var.eks_managed_node_groups
  name              = each.key
  cluster_name      = terraform_data.dataplane.output
  subnet_ids        = var.subnet_ids
  security_group_id = aws_security_group.this["node"].id
  settings          = each.value
}

resource "aws_eks_addon" "this" {
  for_each     = { for name, addon in var.addons : name => addon if !can(addon.before_compute) }
  cluster_name = aws_eks_cluster.this[0].name
  addon_name   = each.key
  depends_on   = [module.eks_managed_node_group]
}

output "cluster_name" {
  value = aws_eks_cluster.this[0].name
}

output "cluster_endpoint" {
  value = aws_eks_cluster.this[0].endpoint
}

output "cluster_certificate_authority_data" {
  value = aws_eks_cluster.this[0].certificate_authority[0].data
}

output "oidc_provider" {
  value = trimprefix(aws_eks_cluster.this[0].identity[0].oidc[0].issuer, "https://")
}

output "oidc_provider_arn" {
  value = aws_iam_openid_connect_provider.this.arn
}

output "node_security_group_id" {
  value = aws_security_group.this["node"].id
}

output "node_iam_role_arn" {
  value = one(aws_iam_role.eks_auto[*].arn)
}

output "node_iam_role_name" {
  value = one(aws_iam_role.eks_auto[*].name)
}
