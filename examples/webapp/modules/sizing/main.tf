variable "instance_type" {
  type = string

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]*\\.[a-z0-9]+$", var.instance_type))
    error_message = "An instance type looks like m7g.large."
  }
}

output "image" {
  value = can(regex("^[a-z][0-9]g", var.instance_type)) ? "linux-arm64" : "linux-amd64"
}
