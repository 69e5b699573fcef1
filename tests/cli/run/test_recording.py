"""What `varstack run` records of each command."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.command_line import clean_environment
from tests.support.modules import variable
from tests.support.operating import set_size
from tests.support.programs import ROOT, require, require_terraform
from tests.support.repositories import commit, edit
from tests.support.runs import applied_values, pending
from varstack.model.refusals import Code, RefusalError

MODULE = variable("size") + 'resource "terraform_data" "a" { input = var.size }\n'


@pytest.fixture
def module(adopt):
    adopt(MODULE, {"size": 2})


def last_run(api):
    return api.items("/runs")[0]


@pytest.mark.usefixtures("module")
def test_a_saved_plan_leads_back_to_its_run_from_another_folder(api, job, engine, tmp_path):
    job(engine, "plan", "-out", "saved").ok()
    plan = last_run(api)
    set_size(api, 9).ok()
    job.folder = shutil.copytree(job.folder, tmp_path / "elsewhere")
    api.environment("staging").ok()

    job(engine, "apply", "saved", options=("-e", "staging", "-m", "app")).failed("plan_mismatch")
    assert "(plan_outdated)" in job(engine, "apply", "saved").ok().err

    assert (plan["has_changes"], plan["status"], last_run(api)["plan"]) == (True, "succeeded", plan["id"])
    assert (applied_values(api), pending(api)) == ({"size": 2}, ("values", ["size"]))


@pytest.mark.usefixtures("module")
def test_a_plan_with_no_changes_settles_the_pair_but_not_through_a_script_that_hides_a_2(api, job):
    terraform = require_terraform()
    hiding = job.script("terraform", f'{terraform} "$@" || test $? = 2')
    job(hiding, "plan", "-detailed-exitcode").ok()
    assert (last_run(api)["has_changes"], pending(api)[0]) == (None, "never_applied")

    job(terraform, "apply", "-auto-approve", "-target=terraform_data.a").ok()
    assert pending(api)[0] == "partial"
    job(terraform, "plan").ok()
    assert pending(api) is None


@pytest.mark.usefixtures("module")
@pytest.mark.parametrize(
    ("words", "recorded"),
    [
        (["apply", "-destroy"], [("destroy", False)]),
        (["apply", "-refresh-only"], [("apply", True)]),
        (["apply", "-destroy=false", "-refresh-only=false"], [("apply", False)]),
        (["import", "a.b", "id"], [("import", False)]),
        (["console"], []),
    ],
)
def test_the_command_is_recorded_as_what_it_does(api, job, stand_in, words, recorded):
    job(stand_in, *words).ok()
    assert [(run["command"], run["partial"]) for run in api.items("/runs")] == recorded


@pytest.mark.usefixtures("module")
def test_a_run_behind_a_wrapper_is_recorded_once_with_the_wrappers_inputs(api, job, stand_in):
    api.delete("/environments/prod/sets/main", force=True).ok()
    api.patch("/environments/prod", {"record_inputs": ["size"]}).ok()
    job("env", "TF_VAR_size=7", stand_in, "apply").ok()
    assert [run["inputs"] for run in api.items("/runs")] == [{"size": {"kind": "env", "value": "7"}}]


@pytest.mark.usefixtures("module")
def test_a_plan_that_wrote_no_file_does_not_claim_an_older_one(job, stand_in):
    job.write({"saved": "{}"})
    job(stand_in, "plan", "-out=saved").ok()
    assert (job.folder / "saved").read_text() == "{}"


@pytest.mark.usefixtures("module")
def test_only_a_plan_goes_on_if_its_start_cannot_be_recorded(job, stand_in, monkeypatch):
    def refuse(*_):
        raise RefusalError(Code.INVALID_REQUEST, "Refused.")

    monkeypatch.setattr("varstack.operations.runs.starting.add_run", refuse)
    assert job(stand_in, "plan").ok().err.count("(plan_not_recorded)") == 1
    assert job(stand_in, "apply").failed("invalid_request").out == ""


def test_any_file_of_a_modules_code_makes_it_pending_but_no_file_of_values(api, cli, job, stand_in):
    job.write(
        {
            "varstack.toml": '[modules.app]\npath = "app"\n[environments.prod]\nuses = ["app"]\n'
            '[[values]]\npattern = "app/{environment}.tfvars"\n',
            "app/main.tf": variable("size") + 'module "child" { source = "../child" }',
            "app/prod.tfvars": "size = 1",
            "app/.terraform.lock.hcl": "# one",
            "child/main.tf": "",
            "child/src/handler.py": "one",
            "README": "one",
        }
    )

    def after_changing(name=None, old="one", new="two"):
        if name:
            edit(job.folder / name, old, new)
        commit(job.folder)
        cli("sync", job.folder, "--yes").ok()
        reason = pending(api)
        job(stand_in, "-chdir=app", "apply", options=("-e", "prod", "--local")).ok()
        assert pending(api) is None
        return reason

    after_changing()
    assert after_changing("child/src/handler.py") == ("code", [])
    assert after_changing("app/.terraform.lock.hcl") == ("code", [])
    assert after_changing("README") is None
    assert after_changing("app/prod.tfvars", "1", "2") == ("values", ["size"])
    (change,) = api.get(f"/runs/{last_run(api)['id']}").ok()["changes"]
    assert change["commit"] == last_run(api)["commit"] is not None

    edit(job.folder / "child/src/handler.py", "two", "not committed")
    job(stand_in, "-chdir=app", "apply").ok()
    assert pending(api) == ("code", [])
    edit(job.folder / "app/prod.tfvars", "2", "3")
    job(stand_in, "-chdir=app", "apply", options=("-e", "prod", "--local")).ok()
    assert last_run(api)["partial"]


def test_the_manuals_pipeline_with_curl_records_its_apply(api, job):
    section = (ROOT / "docs/runs.md").read_text().partition("## With curl alone")[2]
    job.write({"main.tf": MODULE})
    api.upload("network", MODULE).ok()
    api.environment("prod", uses={"network": "latest"}).ok()
    api.put_set("prod/main", {"size": 2}).ok()
    folders = [Path(program).parent for program in (require_terraform(), require("curl"), require("jq"))]
    environ = clean_environment(job.settings | {"PATH": os.pathsep.join([*map(str, folders), os.defpath])})

    script = section.split("```")[1].removeprefix("sh")
    subprocess.run(["bash", "-ec", script], cwd=job.folder, env=environ, check=True, capture_output=True)

    assert (applied_values(api, module="network"), pending(api, module="network")) == ({"size": 2}, None)
