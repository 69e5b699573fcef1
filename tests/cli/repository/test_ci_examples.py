"""The example pipelines of a repository: their scripts run as written, with the manual's roles."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.command_line import clean_environment
from tests.support.programs import ROOT, require, require_terraform
from tests.support.repositories import commit, edit
from tests.support.running import QUIET_TERRAFORM

GITHUB, GITLAB = (ROOT / "examples/ci" / name for name in ("github-sync.yml", "gitlab-sync.yml"))


@pytest.fixture
def run(cli, api, shop):
    """Runs a script in a checkout that has one new value, for `web` in `prod`. Gives its output."""
    require("jq")
    edit(
        shop / "stacks/web/main.tf",
        'variable "region"',
        'output "size" { value = var.size }\nvariable "region"',
    )
    commit(shop)
    cli("sync", shop, "--yes").ok()
    for item in api.items("/status"):
        api.tfvars(item["environment"], item["module"], {"env_vars": {"TF_VAR_image_tag": "1"}}).ok()
    edit(shop / "envs/prod/web.tfvars", "size = 5", "size = 6")
    commit(shop, 1_800_000_001)
    folders = [Path(require_terraform()).parent, Path(sys.executable).parent, os.environ["PATH"]]
    usual = (
        QUIET_TERRAFORM | cli.settings | {"PATH": os.pathsep.join(map(str, folders)), "TF_VAR_image_tag": "1"}
    )

    def run_script(lines, *roles, **variables):
        token = api.holding(*({"role": role} for role in roles)).token
        environ = clean_environment(usual | variables | {"VARSTACK_TOKEN": token})
        command = ["bash", "-eo", "pipefail", "-c", "\n".join(lines)]
        done = subprocess.run(command, cwd=shop, env=environ, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run_script


def test_actionlint_accepts_the_github_workflow():
    done = subprocess.run([require("actionlint"), GITHUB], capture_output=True, text=True)

    assert done.returncode == 0, done.stdout


def test_the_github_workflow_previews_syncs_and_plans_what_is_affected(run, tmp_path):
    def script(job):
        steps = yaml.safe_load(GITHUB.read_text())["jobs"][job]["steps"]
        return [step["run"] for step in steps if step.get("run", "").startswith("varstack")]

    run(script("preview"), "reader", RUNNER_TEMP=str(tmp_path))
    assert "5 -> 6" in (tmp_path / "comment.md").read_text()

    run(script("sync"), "writer", "publisher", GITHUB_OUTPUT=str(tmp_path / "output"))
    pairs = json.loads((tmp_path / "output").read_text().removeprefix("pairs="))
    assert pairs == [{"environment": "prod", "module": "web", "path": "stacks/web"}]

    matrix = dict(zip(("VARSTACK_ENVIRONMENT", "VARSTACK_MODULE", "FOLDER"), pairs[0].values(), strict=True))
    assert "size = 6" in run(script("plan"), "resolver", TF_CLI_ARGS="-no-color", **matrix)


def test_the_gitlab_pipeline_previews_syncs_and_plans_what_is_affected(run, shop):
    pipeline = yaml.safe_load(GITLAB.read_text())

    run(pipeline["preview"]["script"], "reader")
    assert "5 -> 6" in (shop / "comment.md").read_text()

    run(pipeline["sync"]["script"], "writer", "publisher")
    plans = run(pipeline["plan"]["script"], "resolver", TF_CLI_ARGS="-no-color")
    assert (plans.count("size = "), "size = 6" in plans) == (1, True)
