"""A Terragrunt tree of three units, each of which depends on the one before."""

import json
import os

from tests.support.programs import ROOT

_MODULE = """
variable "name" { type = string }
variable "upstream" { default = "none" }
variable "replicas" {
  type    = number
  default = 1
}
module "joined" {
  source = "../joined"
  parts  = [var.name, var.region, var.upstream, var.replicas]
}
output "id" { value = module.joined.text }
"""
_CHILD = 'variable "parts" { type = list(string) }\noutput "text" { value = join("/", var.parts) }'
_ROOT = """
generate "region" {
  path      = "region.tf"
  if_exists = "overwrite"
  contents  = "variable \\"region\\" { default = \\"unset\\" }"
}
"""
_UNIT = """
include "root" { path = find_in_parent_folders("root.hcl") }
terraform {
  source = "../../modules//unit"
}
"""
_DEPENDENT = """
dependency "before" { config_path = "../%s" }
inputs = { upstream = dependency.before.outputs.id, name = "beaten", replicas = 2 }
"""
# A stored value beats an input, which beats a fallback. `region` is declared by a generated file.
APPLIED = {
    "network": "net/eu/none/1",
    "database": "db/eu/net/eu/none/1/2",
    "app": "web/eu/db/eu/net/eu/none/1/2/5",
}


def lay_out_units(api, job):
    job.settings["PATH"] = f"{ROOT / '.tools/bin'}{os.pathsep}{os.environ['PATH']}"
    job.write(
        {
            "modules/unit/main.tf": _MODULE,
            "modules/joined/main.tf": _CHILD,
            "live/root.hcl": _ROOT,
            "live/network/terragrunt.hcl": _UNIT,
            "live/database/terragrunt.hcl": _UNIT + _DEPENDENT % "network",
            "live/app/terragrunt.hcl": _UNIT + _DEPENDENT % "database",
        }
    )
    api.environment("prod").ok()
    api.put_set("prod/main", {"region": "eu"}).ok()
    api.put_set("prod/network", {"name": "net"}, modules=["network"]).ok()
    api.put_set("prod/database", {"name": "db"}, modules=["database"]).ok()
    api.put_set("prod/weak", {"replicas": 9}, modules=["database"], tier="fallback").ok()
    api.put_set("prod/app", {"name": "web", "replicas": 5}, modules=["app"]).ok()


def applied(job):
    """The output of each unit that has a state."""
    states = (job.folder / "live").glob("*/.terragrunt-cache/*/*/unit/terraform.tfstate")
    return {path.parts[-6]: json.loads(path.read_text())["outputs"]["id"]["value"] for path in states}


def unit(source, inputs="", more=""):
    """A unit's file, two folders beneath `live`."""
    return (
        'include "root" { path = find_in_parent_folders("root.hcl") }\n'
        f'terraform {{ source = "{source}" }}\n{more}\ninputs = {{\n{inputs}\n}}\n'
    )


_ON_VPC = 'dependency "vpc" {\n config_path = "../vpc"\n mock_outputs = { id = "mock" }\n}'
# Two environments of two units. `region` is declared by a generated file.
LIVE = {
    ".gitignore": ".terragrunt-cache\n.terragrunt-stack\n.terraform*\nsecret*\n",
    "modules/vpc/main.tf": 'variable "cidr" { type = string }\n'
    'output "id" { value = "${var.region}:${var.cidr}" }',
    "modules/app/main.tf": """variable "vpc_id" { type = string }
variable "size" {
  type    = number
  default = 1
}
variable "tags" { default = "" }
variable "note" { default = "unset" }
output "all" { value = jsonencode([var.region, var.size, var.tags, var.note]) }
output "tags" { value = md5(var.tags) }
""",
    "live/root.hcl": _ROOT
    + """locals { env = read_terragrunt_config(find_in_parent_folders("env.hcl")) }
inputs = merge(local.env.locals, { cidr = "10.0.0.0/8" })
""",
    **{f"live/{name}/env.hcl": f'locals {{ region = "{name}-1" }}' for name in ("dev", "prod")},
    **{f"live/{name}/vpc/terragrunt.hcl": unit("../../../modules//vpc") for name in ("dev", "prod")},
    **{
        f"live/{name}/web/terragrunt.hcl": unit(
            "../../../modules//app",
            f'vpc_id = dependency.vpc.outputs.id\nsize = {size}\ntags = {{ a = "<$${{b}}>" }}\nnote = null',
            _ON_VPC,
        )
        for name, size in (("dev", 2), ("prod", 5))
    },
}
