"""The example pipelines: their `varstack` lines run as written, and sign in as their platform would."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.command_line import clean_environment
from tests.support.issuer import Issuer
from tests.support.programs import ROOT, require, require_terraform
from tests.support.running import QUIET_TERRAFORM
from tests.support.stub_server import StubServer, document
from varstack.server.example import load_example

GITHUB, GITLAB = (ROOT / "examples/ci" / name for name in ("github-actions.yml", "gitlab-ci.yml"))
JOBS = ("preview", "plan", "apply")
COMMIT = "c0ffee" * 6 + "0123"


@pytest.fixture
def jwt(service, api, cli):
    """A job's OIDC token, which the service trusts. The service has the example's data."""
    load_example(service)
    url = cli.settings["VARSTACK_URL"]
    with Issuer() as issuer:
        api.put(
            "/issuers/ci", issuer.settings({"role": "resolver"}, {"role": "publisher"}, audience=url)
        ).ok()
        yield issuer.jwt(aud=url)


@pytest.fixture
def carry_out(cli, tmp_path):
    """Runs pairs of a shell line and its variables in a checkout, and gives the state's outputs."""
    checkout = shutil.copytree(ROOT / "examples/webapp", tmp_path / "webapp")
    folders = [Path(require_terraform()).parent, Path(sys.executable).parent, os.environ["PATH"]]
    usual = {"PATH": os.pathsep.join(map(str, folders)), "VARSTACK_URL": cli.settings["VARSTACK_URL"]}

    def run_steps(steps, **platform):
        for line, variables in steps:
            environ = clean_environment(QUIET_TERRAFORM | variables | usual | platform)
            done = subprocess.run(["sh", "-c", line], cwd=checkout, env=environ, capture_output=True)
            assert done.returncode == 0, done.stderr
        return json.loads((checkout / "terraform.tfstate").read_text())["outputs"]

    return run_steps


def test_actionlint_accepts_the_github_workflow():
    done = subprocess.run([require("actionlint"), GITHUB], capture_output=True, text=True)

    assert done.returncode == 0, done.stdout


def test_the_github_workflow_plans_and_applies(jwt, carry_out):
    workflow = yaml.safe_load(GITHUB.read_text())
    steps = [
        (step["run"], workflow["env"] | step.get("env", {}))
        for job in JOBS
        for step in workflow["jobs"][job]["steps"]
        if step.get("run", "").startswith("varstack")
    ]

    with StubServer(document({"value": jwt})) as github:
        outputs = carry_out(
            steps,
            GITHUB_ACTIONS="true",
            GITHUB_SHA=COMMIT,
            ACTIONS_ID_TOKEN_REQUEST_URL=github.url,
            ACTIONS_ID_TOKEN_REQUEST_TOKEN="the-runners-token",
        )

    assert outputs["name"]["value"] == "webapp-prod"


def test_the_gitlab_pipeline_plans_and_applies(jwt, carry_out):
    pipeline = yaml.load(GITLAB.read_text(), yaml.BaseLoader)
    template = yaml.safe_load((ROOT / pipeline["include"][0]["file"]).read_text())
    steps = [
        (line, pipeline["variables"] | pipeline[job]["variables"])
        for job in JOBS
        for line in pipeline[job]["script"]
    ]

    outputs = carry_out(
        steps,
        CI_COMMIT_SHA=COMMIT,
        **dict.fromkeys(template[pipeline[".terraform"]["extends"]]["id_tokens"], jwt),
    )

    assert outputs["name"]["value"] == "webapp-prod"


def test_the_atlantis_workflow_of_the_docs_plans_and_applies(service, api, carry_out, tmp_path):
    load_example(service)
    (tmp_path / "webapp/varstack.toml").write_text('[modules.webapp]\npath = "."')
    section = (ROOT / "docs/pipelines.md").read_text().partition("## Atlantis")[2]
    workflow = yaml.safe_load(section.split("```")[1].removeprefix("yaml"))["workflows"]["prod"]
    steps = [step for stage in ("plan", "apply") for step in workflow[stage]["steps"]]
    lines = ["terraform init" if step == "init" else step["run"] for step in steps]

    outputs = carry_out(
        [(line, {}) for line in lines],
        PLANFILE=str(tmp_path / "webapp/default.tfplan"),
        VARSTACK_TOKEN=api.token,
        TF_VAR_deploy_token="from-the-server",
    )

    assert outputs["name"]["value"] == "webapp-prod"
