"""A network whose outputs a web app reads, for tests of expressions and outputs."""

NETWORK = """
variable "cidr" { default = "10.0.0.0/16" }
variable "peer" { default = "" }
output "vpc_id" { value = "vpc-${var.cidr}" }
output "zones" {
  type  = set(string)
  value = ["a"]
}
output "peer" { value = var.peer }
output "key" {
  value     = "key"
  sensitive = true
}
"""
WEB = """
variable "vpc_id" {
  default = "vpc-none"
  validation {
    condition     = startswith(var.vpc_id, "vpc-")
    error_message = "That is no VPC."
  }
}
variable "name" { default = "web" }
variable "size" {
  type    = number
  default = 1
  validation {
    condition     = var.size < 100
    error_message = "That is too many."
  }
}
variable "tags" {
  type    = map(string)
  default = {}
}
variable "password" {
  default   = ""
  sensitive = true
}
variable "session" {
  default   = ""
  ephemeral = true
}
variable "header" {
  default   = ""
  ephemeral = true
}
output "url" { value = "https://${var.name}" }
"""


def stacks(api):
    """`staging` and `prod` use both modules and inherit from `global`. `pr-1` has only the app."""
    api.upload("network", NETWORK).ok()
    api.upload("web", WEB).ok()
    both = {"inherits": ["global"], "uses": {"network": "latest", "web": "latest"}}
    preview = {"inherits": ["staging"], "uses": {"web": "latest"}}
    api.post(
        "/changes", {"environments": {"global": {}, "staging": both, "prod": both, "pr-1": preview}}
    ).ok()
    return api


def store(api, place="prod/main", /, settings=None, options=None, **entries):
    """Text is an expression, a dict a whole entry, and None a removal."""
    variables = {
        name: {"expr": entry} if isinstance(entry, str) else entry for name, entry in entries.items()
    }
    return api.post(
        "/changes", {"sets": {place: {"variables": variables, **(settings or {})}}}, **options or {}
    )


def outputs_path(environment="prod", module="network"):
    return f"/environments/{environment}/modules/{module}/outputs"


def publish(api, environment="prod", module="network", /, options=None, **outputs):
    """A dict is a whole member of Terraform's JSON, and anything else a value."""
    body = {name: given if isinstance(given, dict) else {"value": given} for name, given in outputs.items()}
    return api.put(outputs_path(environment, module), body, **options or {})


def served(api, environment="prod", module="web", **query):
    return api.tfvars(environment, module, **query).ok().json


def status_of(api, environment="prod", module="web"):
    return api.items("/status", environment=environment, module=module)[0]


def changes_of(answer):
    """A write's effects, as the changed variables by environment and module."""
    return {
        f"{effect['environment']}/{effect['module']}": [change["variable"] for change in effect["changes"]]
        for effect in answer.ok()["impact"]
    }
