# What runs on the cluster, and leaves the old root with it.
variable "repository" {}

resource "aws_iam_role" "web" {
  name = "web"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = module.eks.oidc_provider_arn }
      Condition = { StringEquals = { "${module.eks.oidc_provider}:sub" = "system:serviceaccount:default:web" } }
    }]
  })
}

resource "aws_iam_policy" "web" {
  name = "web"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }]
  })
}

resource "aws_iam_role_policy_attachment" "web" {
  role       = aws_iam_role.web.name
  policy_arn = aws_iam_policy.web.arn
}

ephemeral "aws_eks_cluster_auth" "this" {
  name = module.eks.cluster_name
}

provider "helm" {
  kubernetes = {
    host                   = module.eks.cluster_endpoint
    cluster_ca_certificate = base64decode(module.eks.cluster_certificate_authority_data)
    token                  = ephemeral.aws_eks_cluster_auth.this.token
  }
}

resource "helm_release" "web" {
  name          = "web"
  chart         = "web"
  repository    = var.repository
  version       = "1.0.0"
  values        = [yamlencode({ image = "web:2" })]
  set_sensitive = [{ name = "database.dsn", value = "correct-horse" }]
  depends_on    = [module.eks]
}
