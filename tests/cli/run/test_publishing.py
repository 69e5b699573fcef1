"""`varstack run` publishes a module's outputs, and tries a plan's on their readers."""

import pytest

from tests.support.outputs import WEB, outputs_path, served, store
from tests.support.programs import require, require_terraform

NETWORK = """
variable "id" { default = "vpc-1" }
variable "fails" { default = false }
resource "terraform_data" "later" {
  input = var.id
  provisioner "local-exec" { command = "test ${var.fails} = false" }
}
output "vpc_id" { value = var.id }
output "later" { value = terraform_data.later.id }
output "nothing" { value = null }
output "key" {
  value     = "hunter2"
  sensitive = true
}
"""
OPTIONS = ("-e", "prod", "-m", "network")


@pytest.fixture(autouse=True)
def _reader(api, job):
    job.write({"main.tf": NETWORK})
    api.upload("network", NETWORK).ok()
    api.upload("web", WEB).ok()
    api.environment("prod", uses={"network": "latest", "web": "latest"}).ok()
    store(api, vpc_id="output.network.vpc_id", name="[output.network.later, output.network.nothing]").ok()


def test_outputs_follow_an_apply_a_saved_plan_and_a_destroy(api, job, engine):
    assert "published 2 outputs" in job(engine, "apply", "-auto-approve", options=OPTIONS).ok().err
    assert (served(api)["vpc_id"], served(api)["name"][1]) == ("vpc-1", None)
    assert api.get(outputs_path())["outputs"]["key"]["published"] is False

    planned = job(
        engine, "plan", "-out=saved", "-var=id=bad", "-replace=terraform_data.later", options=OPTIONS
    )
    assert (planned.ok().err.count("(breaks_consumer)"), "That is no VPC" in planned.err) == (1, True)
    assert served(api)["vpc_id"] == "vpc-1"
    applied = job(engine, "apply", "saved", options=(*OPTIONS, "--publish", "key")).ok()
    assert (applied.err.count("(breaks_consumer)"), "hunter2" in applied.out + applied.err) == (2, False)
    assert "published" not in api.get(outputs_path())["outputs"]["key"]

    job(engine, "destroy", "-auto-approve", options=OPTIONS).ok()
    api.tfvars("prod", "web").refused(409, "output_not_published")


def test_a_failed_apply_publishes_what_the_state_has(api, job):
    assert job(require_terraform(), "apply", "-auto-approve", "-var=fails=true", options=OPTIONS).status == 1
    assert api.get(outputs_path())["outputs"]["vpc_id"]["value"] == "vpc-1"


def test_terraform_is_not_started_without_the_role_or_without_the_outputs(api, job, stand_in):
    resolver = api.as_role("resolver").token
    refused = job(stand_in, "apply", options=OPTIONS, VARSTACK_TOKEN=resolver).failed("forbidden")
    waiting = job(stand_in, "plan", options=("-e", "prod", "-m", "web")).failed("output_not_published")
    assert (refused.out, waiting.out) == ("", "")


def test_a_script_is_not_run_again_with_other_arguments(job):
    script = job.script("deploy", 'echo "$1"')
    ran = job(script, "apply", options=OPTIONS).ok()
    assert (ran.out, "varstack outputs publish -e prod -m network" in ran.err) == ("apply\n", True)


@pytest.mark.parametrize("starter", ["env", "terragrunt"])
def test_outputs_are_published_behind_a_wrapper(api, job, starter):
    job.write({"terragrunt.hcl": ""})
    words = ["env", require_terraform()] if starter == "env" else [require("terragrunt")]
    job(*words, "apply", "-auto-approve", options=OPTIONS, TG_TF_PATH=require_terraform()).ok()
    assert served(api)["vpc_id"] == "vpc-1"


def test_outputs_are_read_from_a_state_whose_key_is_a_stored_value(api, job):
    encrypted = """
    variable "phrase" {}
    terraform {
      encryption {
        key_provider "pbkdf2" "key" {
          passphrase = var.phrase
          iterations = 200000
        }
        method "aes_gcm" "cipher" { keys = key_provider.pbkdf2.key }
        state { method = method.aes_gcm.cipher }
      }
    }
    """
    job.write({"main.tf": NETWORK + encrypted})
    api.upload("network", NETWORK + encrypted, "2.0.0").ok()
    store(api, phrase={"value": "sixteen-characters"}).ok()
    job(require("tofu"), "apply", "-auto-approve", options=OPTIONS).ok()
    assert served(api)["vpc_id"] == "vpc-1"
