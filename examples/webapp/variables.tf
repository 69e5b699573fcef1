variable "environment" {
  description = "The environment's name, as it appears in resource names."
  type        = string
}

variable "region" {
  description = "Where the app runs."
  type        = string

  validation {
    condition     = can(regex("^[a-z]{2}-[a-z]+-[0-9]$", var.region))
    error_message = "The region must look like eu-west-1."
  }
}

variable "instance_type" {
  description = "The size of each server."
  type        = string
  default     = "t3.small"
}

variable "replicas" {
  description = "How many servers to run."
  type        = number
  default     = 1

  validation {
    condition     = var.environment != "prod" || var.replicas >= 2
    error_message = "Production needs at least 2 replicas."
  }
}

variable "subnets" {
  description = "The networks that the servers join."
  type = list(object({
    cidr   = string
    public = optional(bool, false)
  }))

  validation {
    condition     = alltrue([for subnet in var.subnets : can(cidrhost(subnet.cidr, 0))])
    error_message = "Each subnet needs a valid CIDR block."
  }
}

variable "tags" {
  description = "Tags for every resource."
  type        = map(string)
  default     = {}
}

variable "encrypt_disks" {
  description = "Whether the servers' disks are encrypted."
  type        = bool
  default     = false
}

variable "db_password" {
  description = "The password of the app's database user."
  type        = string
  sensitive   = true

  validation {
    condition     = length(var.db_password) >= 16
    error_message = "The password needs at least 16 characters."
  }
}

variable "deploy_token" {
  description = "A short-lived token for the deployment API. The pipeline sends it with each run."
  type        = string
  ephemeral   = true
}

variable "vpc_id" {
  description = "The network that the servers are in."
  type        = string
  default     = null
}

variable "log_bucket" {
  description = "Where the servers send their logs."
  type        = string
  default     = null
}
