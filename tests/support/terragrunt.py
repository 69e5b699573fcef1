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
