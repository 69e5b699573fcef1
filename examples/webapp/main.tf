terraform {
  required_version = ">= 1.10"
}

locals {
  name = "webapp-${var.environment}"
  tags = merge(var.tags, { Name = local.name })
}

module "sizing" {
  source        = "./modules/sizing"
  instance_type = var.instance_type
}

# Stands in for a cloud's servers, so that the example plans and applies with no provider.
resource "terraform_data" "server" {
  count = var.replicas

  input = {
    name      = "${local.name}-${count.index}"
    region    = var.region
    type      = var.instance_type
    image     = module.sizing.image
    vpc       = var.vpc_id
    subnet    = element(var.subnets, count.index).cidr
    encrypted = var.encrypt_disks
    logs      = var.log_bucket
    tags      = local.tags
  }
}

output "name" {
  value = local.name
}

output "server_ids" {
  value = terraform_data.server[*].id
}
