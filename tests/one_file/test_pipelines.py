"""Whole pipelines on a machine that has nothing but Python and the file that the service gave it."""

import json
import subprocess

import pytest

from tests.support.aws import AWS_ENVIRONMENT, Aws
from tests.support.programs import require, require_terraform
from tests.support.terragrunt import APPLIED, applied, lay_out_units
from tests.support.vault import Vault

MODULE = """
variable "size" { type = number }
variable "password" { sensitive = true }
variable "api_key" { ephemeral = true }
resource "terraform_data" "app" {
  input = var.size
  provisioner "local-exec" {
    command     = "printf %s \\"$KEY\\" > key"
    environment = { KEY = var.api_key }
  }
}
output "all" {
  value     = [var.size, var.password]
  sensitive = true
}
"""


@pytest.fixture(autouse=True)
def _downloaded(job, python, tmp_path):
    fetch = 'curl -fsS --noproxy "*" --remote-name-all "$0/client/varstack.pyz{,.sha256}"'
    command = ["sh", "-ec", f"{fetch}; sha256sum --check varstack.pyz.sha256", job.settings["VARSTACK_URL"]]
    require("curl")
    subprocess.run(command, cwd=tmp_path, check=True)
    job.varstack = (python, tmp_path / "varstack.pyz")


def test_a_plan_and_its_apply_get_a_secret_from_vault_and_one_from_aws(api, job, monkeypatch):
    for name, text in AWS_ENVIRONMENT.items():
        monkeypatch.setenv(name, text)
    job.write({"main.tf": MODULE})
    api.upload("app", MODULE).ok()
    api.environment("prod").ok()
    with Vault() as vault, Aws() as aws:
        vault.put("prod/db", password="from-vault")
        aws.secrets.create_secret(Name="prod/api", SecretString='{"key": "from-aws"}')
        api.put("/secret-stores/vault", vault.store()).ok()
        api.put("/secret-stores/aws", aws.store()).ok()
        entries = {
            "size": {"value": 3},
            "password": {"secret_ref": {"store": "vault", "path": "prod/db", "key": "password"}},
            "api_key": {"secret_ref": {"store": "aws", "path": "prod/api", "key": "key"}},
        }
        api.put("/environments/prod/sets/main", {"variables": entries}).ok()

        planned = job(require_terraform(), "plan", "-out=saved").ok()
        api.patch_set("prod/main", {"size": {"value": 4}}).ok()
        aws.secrets.put_secret_value(SecretId="prod/api", SecretString='{"key": "rotated-in-aws"}')
        done = job(require_terraform(), "apply", "saved").ok()

    state = (job.folder / "terraform.tfstate").read_text()
    assert json.loads(state)["outputs"]["all"]["value"] == [3, "from-vault"]
    assert (job.folder / "key").read_text() == "rotated-in-aws"
    printed = planned.out + planned.err + done.out + done.err
    assert ("-aws" in printed + state, "from-vault" in printed) == (False, False)


def test_a_terragrunt_tree_applies_with_each_units_values(api, job):
    lay_out_units(api, job)
    words = ("run", "--all", "apply", "--non-interactive", "--working-dir", "live")

    job(require("terragrunt"), *words, options=("-e", "prod")).ok()

    assert applied(job) == APPLIED
    runs = api.items("/applied")
    assert (len(runs), any(run["partial"] for run in runs)) == (len(APPLIED), False)


def test_a_local_run_of_the_stored_module_is_whole(api, job):
    job.write({"main.tf": MODULE})
    api.upload("app", MODULE).ok()
    api.environment("prod").ok()
    given = {f"TF_VAR_{name}": "1" for name in ("size", "password", "api_key")}

    job(job.program("terraform"), "apply", options=("-e", "prod", "-m", "app", "--local"), **given).ok()

    assert [run["version"] for run in api.items("/applied")] == ["1.0.0"]
