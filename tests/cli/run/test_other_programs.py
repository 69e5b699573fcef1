"""Where `run` must agree with what Terraform, OpenTofu and HCP Terraform really do."""

import json
import os
from pathlib import Path

import pytest

from tests.support.modules import variable
from tests.support.programs import require, require_oldest, require_terraform
from tests.support.terragrunt import APPLIED, applied, lay_out_units

SIZE = variable("size") + 'output "size" { value = var.size }\n'


def given(ran):
    return json.loads(ran.ok().out)


@pytest.mark.parametrize(
    "files",
    [
        {"hcp.tf": "terraform {\n  cloud {}\n}"},
        {"hcp.tf": 'terraform {\n  backend "remote" { organization = "acme" }\n}'},
        {"hcp.tf.json": '{"terraform": {"backend": {"remote": {}}}}'},
    ],
)
def test_under_hcp_it_needs_to_be_told_how_the_workspace_runs(adopt, job, stand_in, files):
    adopt(SIZE + variable("only_in_the_workspace", "default = 1"), {"size": "stored"})
    job.write(files | {"terraform.tfvars": 'size = "file"'})

    assert "--execution" in job(stand_in, "plan").failed("execution_unknown").err
    as_typed = given(job(stand_in, "plan", "-var=size=mine", VARSTACK_EXECUTION="remote"))
    assert (as_typed["words"], as_typed["tfvars"]) == (["plan", "-var=size=mine"], "")
    assert '"stored"' in given(job(stand_in, "plan", VARSTACK_EXECUTION="local"))["tfvars"]


def test_a_backend_that_overrides_hcp_runs_here(adopt, job, stand_in):
    adopt(SIZE + "terraform {\n  cloud {}\n}", {"size": "stored"})
    job.write({"override.tf": 'terraform {\n  backend "local" {}\n}'})

    assert '"stored"' in given(job(stand_in, "plan"))["tfvars"]


def test_a_targeted_plan_leaves_the_variables_rules_to_terraform(adopt, job):
    resources = 'resource "terraform_data" "a" {}\nresource "terraform_data" "b" { input = var.size }'
    rule = 'validation {\ncondition = var.size < 9\nerror_message = "Too large."\n}'
    adopt(variable("size", "type = number", rule) + resources, {"size": 1})
    words = (require_terraform(), "plan", "-no-color", "-var=size=10")

    job(*words, "-target=terraform_data.a").ok()

    assert "Invalid value for variable" in job(*words, "-target=terraform_data.b").err
    job(*words).failed("invalid_variables")


def test_opentofu_gets_a_variable_that_only_tf_encryption_reads(adopt, job):
    adopt(variable("phrase") + 'resource "terraform_data" "a" {}', {"phrase": "a passphrase of some length"})
    encryption = """
        key_provider "pbkdf2" "key" {
          passphrase = var.phrase
          iterations = 200000
        }
        method "aes_gcm" "cipher" { keys = key_provider.pbkdf2.key }
        state { method = method.aes_gcm.cipher }
    """
    for words in (("init",), ("apply", "-auto-approve"), ("state", "ls")):
        ran = job(require("tofu"), *words, TF_ENCRYPTION=encryption, TF_INPUT="0").ok()
    assert ran.out.strip() == "terraform_data.a"


def test_the_consoles_plan_flag_takes_no_value(adopt, job, stand_in):
    adopt(SIZE, {"size": "stored"})
    assert '"mine"' in given(job(stand_in, "console", "-plan", "-var=size=mine"))["tfvars"]


@pytest.mark.parametrize("name", ["terraform", "tofu"])
def test_the_oldest_supported_program_plans_and_applies_a_saved_plan(api, adopt, job, name):
    program = require_oldest(name)
    adopt(SIZE, {"size": "stored"})
    job.write({"terraform.tfvars": 'size = "file"'})

    for words in (("init",), ("plan", "-out=saved"), ("apply", "saved")):
        job(program, *words).ok()

    assert json.loads((job.folder / "terraform.tfstate").read_text())["outputs"]["size"]["value"] == "stored"
    assert [item["module"] for item in api.items("/applied")] == ["app"]


def test_the_oldest_supported_terragrunt_gives_each_unit_its_values(api, job):
    terragrunt = require_oldest("terragrunt")
    lay_out_units(api, job)
    job.settings["PATH"] = f"{Path(terragrunt).parent}{os.pathsep}{os.environ['PATH']}"
    flags = ("--terragrunt-non-interactive", "--terragrunt-working-dir", "live")

    job(terragrunt, "run-all", "apply", *flags, options=("-e", "prod")).ok()

    assert applied(job) == APPLIED
