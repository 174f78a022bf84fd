# A test double of terraform-aws-vpc, with one NAT gateway.
variable "name" {}
variable "cidr" {}
variable "azs" {}
variable "private_subnets" {}
variable "public_subnets" {}
variable "private_subnet_tags" {}
variable "enable_nat_gateway" {}
variable "single_nat_gateway" {}

resource "aws_vpc" "this" {
  cidr_block           = var.cidr
  enable_dns_hostnames = true
  tags                 = { Name = var.name }
}

resource "aws_subnet" "private" {
  count             = length(var.private_subnets)
  vpc_id            = aws_vpc.this.id
  availability_zone = var.azs[count.index]
  cidr_block        = var.private_subnets[count.index]
  tags              = var.private_subnet_tags
}

resource "aws_subnet" "public" {
  vpc_id            = aws_vpc.this.id
  availability_zone = var.azs[0]
  cidr_block        = var.public_subnets[0]
}

resource "aws_nat_gateway" "this" {
  connectivity_type = "private"
  subnet_id         = aws_subnet.public.id
}

resource "aws_route" "private" {
  route_table_id         = aws_vpc.this.main_route_table_id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.this.id
}

output "vpc_id" {
  value = aws_vpc.this.id
}

output "private_subnets" {
  value      = aws_subnet.private[*].id
  depends_on = [aws_route.private]
}
