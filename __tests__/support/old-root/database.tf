# What stays in the old root, and refers to the cluster.
resource "aws_security_group" "database" {
  name   = "database"
  vpc_id = module.vpc.vpc_id
}

resource "aws_vpc_security_group_ingress_rule" "database" {
  security_group_id            = aws_security_group.database.id
  referenced_security_group_id = module.eks.node_security_group_id
  ip_protocol                  = "tcp"
  from_port                    = 5432
  to_port                      = 5432
}

output "endpoint" {
  value = module.eks.cluster_endpoint
}
