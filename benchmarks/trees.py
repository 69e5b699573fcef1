"""Roots with child modules, and the same trees as Terraform can plan them with no provider."""

import posixpath
import re
from dataclasses import dataclass

from varstack.cli.local_module import read_module

INSTANCES = 200
_NEEDS_PROVIDER = re.compile(r"^(?:resource|data|provider|terraform) (?:[^\n]*\{\}$|.*?^\}$)", re.M | re.S)
_RESOURCE = re.compile(r"(?<![\w.\"])(?:data\.)?aws_\w+\.\w+")
# Of no known type, as a resource's attribute is to varstack.
_UNKNOWN = "locals {\n  unknown = jsondecode(timestamp())\n}\n"

_ROOT = """
variable "prefix" {
  type    = string
  default = "shop"
}
variable "note" {
  type    = string
  default = ""
}
variable "services" {
  type = map(object({ port = number, size = optional(string, "small"), replicas = optional(number, 2) }))
}
module "service" {
  source   = "./service"
  for_each = var.services
  name     = "${var.prefix}-${each.key}"
  port     = each.value.port
  size     = each.value.size
  replicas = each.value.replicas
}
output "addresses" {
  value = { for key, service in module.service : key => service.address }
}
"""
_SERVICE = """
variable "name" {
  type = string
  validation {
    condition     = can(regex("^[a-z][a-z0-9-]*$", var.name))
    error_message = "Use lower case."
  }
}
variable "port" {
  type = number
  validation {
    condition     = var.port > 0 && var.port < 65536
    error_message = "That is no port."
  }
}
variable "size" {
  type = string
  validation {
    condition     = contains(["small", "large"], var.size)
    error_message = "It is small or large."
  }
}
variable "replicas" {
  type = number
}
output "address" {
  value = "${var.name}:${var.port}"
}
"""


@dataclass(frozen=True)
class Tree:
    """`path` is the root's folder among the `files`, and `values` are what it is given."""

    files: dict[str, bytes]
    path: str
    values: dict[str, object]

    def without_resources(self):
        """As text. What read a resource or a data source reads an unknown value."""
        configuration = {name: data.decode() for name, data in self.files.items() if name.endswith(".tf")}
        return {posixpath.join(posixpath.dirname(name), "unknown.tf"): _UNKNOWN for name in configuration} | {
            name: _RESOURCE.sub("local.unknown", _NEEDS_PROVIDER.sub("", text))
            for name, text in configuration.items()
        }


def many_instances():
    services = {f"service-{number}": {"port": 8000 + number} for number in range(INSTANCES)}
    return Tree({"main.tf": _ROOT.encode(), "service/main.tf": _SERVICE.encode()}, "", {"services": services})


def from_folder(folder):
    bundle = read_module(folder).bundle
    return Tree(dict(bundle.files), bundle.path, {})
