import json

import pytest

from tests.support.programs import require, require_terraform
from tests.support.terragrunt import APPLIED, applied, lay_out_units

IN_PROD = {"options": ("-e", "prod")}
APPLY_ALL = ("run", "--all", "apply", "--non-interactive", "--working-dir", "live")
_INCLUDE = 'include "root" { path = find_in_parent_folders("root.hcl") }\n'
_TOFU = 'terraform_binary = "tofu"'
_OUTPUT = 'variable "region" {}\noutput "region" { value = var.region }'


@pytest.fixture
def terragrunt(api, job):
    lay_out_units(api, job)
    return require("terragrunt")


@pytest.mark.parametrize("binary", ["terraform", "tofu"])
def test_each_unit_gets_its_own_modules_values(job, terragrunt, binary):
    with (job.folder / "live/root.hcl").open("a") as root:
        root.write(f'terraform_binary = "{binary}"\n')

    ran = job(terragrunt, *APPLY_ALL, **IN_PROD)
    if binary == "terraform":
        # With --all, Terragrunt takes tofu whatever the setting says.
        assert (ran.status, "TG_TF_PATH" in ran.err, "OpenTofu has" in ran.err) == (1, True, False)
        ran = job(terragrunt, *APPLY_ALL, TG_TF_PATH=binary, **IN_PROD)

    assert (ran.status, applied(job)) == (0, APPLIED)
    assert ("OpenTofu" in ran.err) == (binary == "tofu")


def test_its_own_flags_are_left_as_they_are(job, terragrunt):
    unit = ("--working-dir", "live/network")

    planned = job(terragrunt, "plan", *unit, "--tf-path", "terraform", "-out=saved", **IN_PROD).ok()
    job(terragrunt, "apply", *unit, "--log-level", "debug", "saved", TG_TF_PATH="terraform", **IN_PROD).ok()

    assert "Terraform" in planned.out
    assert applied(job) == {"network": APPLIED["network"]}


def test_a_wrong_input_stops_its_unit(job, terragrunt):
    job.write({"live/network/terragrunt.hcl": _unit(job, "network") + 'inputs = { replicas = "many" }'})

    ran = job(terragrunt, *APPLY_ALL, **IN_PROD)

    assert (ran.status, "(type_mismatch)" in ran.err, applied(job)) == (1, True, {})


def test_a_unit_may_name_its_environment_and_module(api, job, terragrunt):
    api.environment("edge").ok()
    api.put_set("edge/main", {"name": "far", "region": "ap"}, modules=["other"]).ok()
    settings = json.dumps({"VARSTACK_ENVIRONMENT": "edge", "VARSTACK_MODULE": "other"})
    commands = 'concat(get_terraform_commands_that_need_vars(), ["init", "output"])'
    naming = f'extra_arguments "varstack" {{\ncommands = {commands}\nenv_vars = {settings}\n}}\nsource ='
    job.write({"live/network/terragrunt.hcl": _unit(job, "network").replace("source =", naming)})

    job(terragrunt, "apply", "-auto-approve", "--working-dir", "live/network", **IN_PROD).ok()

    assert applied(job) == {"network": "far/ap/none/1"}


def test_a_wrapper_may_come_first_and_no_mask_gets_a_prefix(api, job, terragrunt):
    api.patch_set("prod/main", {"region": {"value": "hunter2", "sensitive": True}}).ok()
    words = ("env", "TF_VAR_replicas=7", terragrunt, "validate", "--working-dir", "live/network")
    job(*words, **IN_PROD).ok()

    ran = job(*words[:3], "plan", *words[4:], GITHUB_ACTIONS="true", **IN_PROD).ok()

    assert "/none/7" in ran.out
    assert [line for line in ran.err.splitlines() if "hunter2" in line] == ["::add-mask::hunter2"]


def test_a_terraform_that_it_starts_past_varstack_fails(job, terragrunt):
    job.write({"modules/unit/terragrunt.hcl": ""})

    ran = job(
        terragrunt, "exec", "--working-dir", "modules/unit", "--", require_terraform(), "plan", **IN_PROD
    )

    assert (ran.status, "went_past_varstack" in ran.err) == (1, True), ran.err


def test_the_program_may_have_any_name(job, terragrunt):
    program = job.script("tf", 'exec terraform "$@"')

    job(terragrunt, *APPLY_ALL, "--tf-path", program, **IN_PROD).ok()

    assert applied(job) == APPLIED


@pytest.mark.parametrize(
    "files",
    [
        {"unit/terragrunt.hcl": _INCLUDE + 'terraform_binary = "terraform"', "root.hcl": _TOFU},
        {"unit/terragrunt.hcl": _INCLUDE, "root.hcl": 'terraform_binary = get_env("BINARY", "terraform")'},
        {"unit/terragrunt.hcl": f'/*\n{_TOFU}\n*/\nterraform_binary = "terraform"', "unit/other.hcl": _TOFU},
        {"unit/terragrunt.hcl.json": '{"terraform_binary": "terraform"}'},
    ],
)
def test_the_program_is_the_one_that_terragrunt_chooses(job, terragrunt, files):
    job.write(files | {"unit/main.tf": _OUTPUT})

    ran = job(terragrunt, "plan", "--working-dir", "unit", **IN_PROD).ok()

    assert ('"eu"' in ran.out, "Terraform" in ran.out, "OpenTofu" in ran.out + ran.err) == (True, True, False)


def test_a_relative_program_is_taken_from_where_terragrunt_takes_it(job, terragrunt):
    job.write({"unit/terragrunt.hcl": "", "unit/main.tf": _OUTPUT})
    job.script("tf", "exit 9")
    (job.folder / "unit/tf").write_text('#!/bin/sh\nexec terraform "$@"')
    (job.folder / "unit/tf").chmod(0o700)

    assert '"eu"' in job(terragrunt, "plan", "--working-dir", "unit", "--tf-path", "./tf", **IN_PROD).ok().out


def _unit(job, name):
    return (job.folder / "live" / name / "terragrunt.hcl").read_text()
