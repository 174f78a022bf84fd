variable "name" {}
variable "cluster_name" {}
variable "subnet_ids" {}
variable "security_group_id" {}
variable "settings" {}

resource "aws_iam_role" "this" {
  name_prefix = "${var.name}-nodes-"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each   = toset(["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly"])
  role       = aws_iam_role.this.name
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}

resource "aws_launch_template" "this" {
  name_prefix            = "${var.name}-"
  vpc_security_group_ids = [var.security_group_id]

  block_device_mappings {
    device_name = var.settings.block_device_mappings.root.device_name
    ebs {
      volume_size = var.settings.block_device_mappings.root.ebs.volume_size
      volume_type = var.settings.block_device_mappings.root.ebs.volume_type
    }
  }

  metadata_options {
    http_tokens                 = var.settings.metadata_options.http_tokens
    http_put_response_hop_limit = var.settings.metadata_options.http_put_response_hop_limit
  }
}

resource "aws_eks_node_group" "this" {
  cluster_name           = var.cluster_name
  node_group_name_prefix = "${var.name}-"
  node_role_arn          = aws_iam_role.this.arn
  subnet_ids             = var.subnet_ids
  instance_types         = var.settings.instance_types
  depends_on             = [aws_iam_role_policy_attachment.this]

  launch_template {
    id      = aws_launch_template.this.id
    version = aws_launch_template.this.latest_version
  }

  scaling_config {
    min_size     = var.settings.min_size
    desired_size = var.settings.desired_size
    max_size     = var.settings.max_size
  }
}
