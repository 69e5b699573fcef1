import pytest

from tests.support.repositories import SHOP, commit, edit

SHADOW = {"options": ("--shadow", "-e", "prod"), "TF_VAR_image_tag": "1"}
PLAN = ("-chdir=stacks/web", "plan", "-var-file=../../envs/prod/common.tfvars")
OWN = "-var-file=../../envs/prod/web.tfvars"


@pytest.fixture
def terraform(cli, job):
    job.write(SHOP | {"extra.tfvars": 'size = 7\npassword = "hunter3"'})
    commit(job.folder)
    cli("sync", job.folder, "--yes").ok()
    return job.program("terraform")


def test_the_command_runs_as_typed_and_is_not_recorded(api, job, terraform):
    ran = job(terraform, *PLAN, OWN, "-var=size=6", **SHADOW).ok()
    assert ran.json["words"] == [*PLAN, OWN, "-var=size=6"]
    assert ("no value would differ, of 6 variables" in ran.err, api.items("/runs")) == (True, [])


def test_a_file_that_varstack_toml_lacks_shows_and_no_secret_does(job, terraform):
    errors = job(terraform, *PLAN, OWN, "-var-file=../../extra.tfvars", **SHADOW).ok().err
    assert "As typed: 7, from" in errors
    assert "By varstack: 5, from set prod/web" in errors
    assert ("give password another" in errors, "2 of 6 variables" in errors, "hunter" in errors) == (
        True,
        True,
        False,
    )


def test_a_file_that_the_pipeline_does_not_pass_shows(job, terraform):
    assert "As typed: 1, from the default" in job(terraform, *PLAN, **SHADOW).ok().err


def test_a_failure_of_varstack_does_not_stop_the_command(job, terraform):
    edit(job.folder / "varstack.toml", "[modules.web]", "[modules.web")
    ran = job(terraform, *PLAN, **SHADOW).ok()
    assert ("(shadow_failed)" in ran.err, ran.json["words"]) == (True, list(PLAN))
