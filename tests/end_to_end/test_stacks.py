"""A hub, two networks and four apps, applied wave by wave beside the same tree wired by remote state."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.command_line import CommandLine, clean_environment, served, write_files
from tests.support.programs import require_terraform
from tests.support.repositories import edit
from tests.support.running import QUIET_TERRAFORM, Job

ENVIRONMENTS = ("staging", "prod")
WAVES = [
    [("shared", "hub")],
    [(environment, "network") for environment in sorted(ENVIRONMENTS)],
    [(environment, app) for environment in sorted(ENVIRONMENTS) for app in ("api", "web")],
]
# Each module reads its upstream's outputs as `local.NAME`.
BODIES = {
    "hub": """
variable "range" { type = string }
resource "terraform_data" "this" { input = var.range }
output "range" { value = terraform_data.this.output }
output "key" {
  value     = sha1(terraform_data.this.output)
  sensitive = true
}
""",
    "network": """
variable "number" { type = number }
resource "terraform_data" "this" { input = cidrsubnet(local.range, 8, var.number) }
output "subnets" { value = toset([for n in [1, 0] : cidrsubnet(terraform_data.this.output, 8, n)]) }
""",
    "app": """
variable "name" { type = string }
resource "terraform_data" "this" { input = { name = var.name, subnets = local.subnets, key = local.key } }
output "address" { value = "${var.name}@${cidrhost(sort(local.subnets)[0], 4)}" }
""",
}
FROM_VARIABLES = {
    "hub": "",
    "network": 'variable "hub_range" { type = string }\nlocals { range = var.hub_range }',
    "app": """
variable "subnets" { type = set(string) }
variable "key" { sensitive = true }
locals {
  subnets = var.subnets
  key     = var.key
}
""",
}
REMOTE = """
data "terraform_remote_state" "%s" {
  backend = "local"
  config  = { path = "../%s/terraform.tfstate" }
}
"""
CONFIG = """
prefix = "acme"
[modules.hub]
path = "hub"
publish = ["key"]
[modules.network]
path = "network"
[modules.api]
path = "api"
[modules.web]
path = "web"
[environments.shared]
uses = ["hub"]
[environments.staging]
inherits = ["shared"]
uses = ["network", "api", "web"]
[environments.prod]
inherits = ["shared"]
uses = ["network", "api", "web"]
[[values]]
pattern = "envs/{environment}/{set}.varstack.hcl"
[[values]]
pattern = "envs/{environment}/{module}.tfvars"
"""
VALUES = {
    "envs/shared/main.varstack.hcl": """
range     = "10.0.0.0/8"
number    = index(["staging", "prod"], environment.name)
hub_range = output.hub.range
subnets   = output.network.subnets
key       = output.hub.key
name      = "${environment.name}-${var.app}"
""",
    "envs/shared/api.tfvars": 'app = "api"\n',
    "envs/shared/web.tfvars": 'app = "web"\n',
}


@pytest.fixture
def database():
    return "sqlite"


def kind_of(module):
    return module if module in BODIES else "app"


def state_of(path):
    """The outputs, and each resource's input and output. Ids are random."""
    state = json.loads(path.read_text())
    managed = (resource for resource in state["resources"] if resource["mode"] == "managed")
    resources = [{**one["attributes"], "id": None} for resource in managed for one in resource["instances"]]
    return state["outputs"], resources


def apply_by_remote_state(folder, hub_range):
    """Gives each pair's state."""

    def apply(pair):
        environment, module = pair
        wiring = {
            "hub": "",
            "network": REMOTE % ("hub", "shared-hub")
            + "locals { range = data.terraform_remote_state.hub.outputs.range }",
            "app": REMOTE % ("hub", "shared-hub")
            + REMOTE % ("network", f"{environment}-network")
            + "locals {\nsubnets = data.terraform_remote_state.network.outputs.subnets\n"
            + "key = sensitive(data.terraform_remote_state.hub.outputs.key)\n}",
        }
        given = {
            "hub": f"range={hub_range}",
            "network": f"number={int(environment == 'prod')}",
            "app": f"name={environment}-{module}",
        }
        kind = kind_of(module)
        root = write_files(folder / f"{environment}-{module}", {"main.tf": BODIES[kind] + wiring[kind]})
        command = [require_terraform(), "apply", "-auto-approve", f"-var={given[kind]}"]
        subprocess.run(
            command, cwd=root, env=clean_environment(QUIET_TERRAFORM), check=True, capture_output=True
        )
        return pair, state_of(root / "terraform.tfstate")

    with ThreadPoolExecutor(2) as pool:
        return dict(state for wave in WAVES for state in list(pool.map(apply, wave)))


def apply_in_waves(cli, job, states):
    """As a pipeline does: apply the first wave until nothing is pending. Gives the waves."""

    def apply(pair):
        words = (f"-chdir={pair[1]}", "apply", "-auto-approve", f"-state={states / '-'.join(pair)}")
        job(require_terraform(), *words, options=("-e", pair[0])).ok()

    waves = []
    with ThreadPoolExecutor(2) as pool:
        while items := cli("affected", "--json").ok().json["items"]:
            ready = (item for item in items if item["wave"] == 0)
            waves.append([(item["environment"], item["module"].removeprefix("acme.")) for item in ready])
            assert len(waves) <= len(WAVES), waves
            list(pool.map(apply, waves[-1]))
    return waves


def test_a_tree_of_stacks_reaches_the_states_that_remote_state_gives(api, app, tmp_path):
    modules = {
        f"{module}/main.tf": BODIES[kind_of(module)] + FROM_VARIABLES[kind_of(module)]
        for module in ("hub", "network", "api", "web")
    }
    repository = write_files(tmp_path / "repository", {"varstack.toml": CONFIG, **modules, **VALUES})
    with served(app) as url:
        cli = CommandLine(url)
        job = Job(repository, cli.settings | {"VARSTACK_TOKEN": api.as_role("deployer").token})
        cli("check", "--all", repository).ok()
        for old, new in (("10.0.0.0/8", "10.0.0.0/8"), ("10.0.0.0/8", "11.0.0.0/8")):
            edit(repository / "envs/shared/main.varstack.hcl", old, new)
            cli("sync", repository, "--yes").ok()

            assert apply_in_waves(cli, job, tmp_path) == WAVES

            expected = apply_by_remote_state(tmp_path / "remote", new)
            assert {pair: state_of(tmp_path / "-".join(pair)) for pair in expected} == expected
    assert expected["prod", "web"][0]["address"]["value"] == "prod-web@11.1.0.4"
