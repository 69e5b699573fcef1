variable "cidr" {
  description = "The network's range."
  type        = string
  default     = "10.0.0.0/8"
}

# Stands in for a cloud's network, so that the example plans and applies with no provider.
resource "terraform_data" "network" {
  input = "vpc-${substr(sha1(var.cidr), 0, 8)}"
}

output "vpc_id" {
  description = "The network that the apps join."
  value       = terraform_data.network.output
}
