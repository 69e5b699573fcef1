"""A repository of units that has moved in, beside Terragrunt itself."""

import hashlib
import json
import os
import re
import subprocess

import pytest

from tests.support.command_line import clean_environment, write_files
from tests.support.programs import ROOT, require, require_terraform
from tests.support.repositories import commit, edit, git
from tests.support.terragrunt import LIVE, unit

PLAN_ALL = ("run", "--all", "plan", "--non-interactive", "--no-color", "--working-dir", "live/prod")
WEB = "live/prod/web/terragrunt.hcl"


@pytest.fixture
def terragrunt(job):
    job.settings |= {
        "PATH": f"{ROOT / '.tools/bin'}{os.pathsep}{os.environ['PATH']}",
        "TG_TF_PATH": str(require_terraform()),
    }
    job.write(LIVE)
    commit(job.folder)
    return require("terragrunt")


def alone(job, *words):
    ran = subprocess.run(
        words, cwd=job.folder, env=clean_environment(job.settings), capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def planned(text):
    """The planned outputs, whatever Terragrunt puts before each line."""
    return sorted(re.findall(r"terraform: +((?:\+|\]|\)).*)", text))


def test_after_init_and_sync_a_run_needs_no_flag_and_changes_no_plan(cli, api, job, terragrunt):
    cli("init", job.folder).ok()
    cli("sync", job.folder, "--yes").ok()
    before = planned(alone(job, terragrunt, *PLAN_ALL))

    assert planned(job(terragrunt, *PLAN_ALL, options=()).ok().out) == before != []

    runs = {run["module"]: run for run in api.items("/runs")}
    assert {name: list(run["inputs"]) for name, run in runs.items()} == {"vpc": [], "app": ["vpc_id"]}
    # The untyped variable gets the very text that Terragrunt passes.
    stored = api.get("/environments/prod/sets/app.terragrunt").json["variables"]["tags"]["raw"]
    assert f'+ tags = "{hashlib.md5(stored.encode()).hexdigest()}"' in before


def test_a_synced_input_never_beats_or_outlives_terragrunts_own(cli, api, job, terragrunt):
    cli("init", job.folder).ok()
    cli("sync", job.folder, "--yes").ok()
    job.write({WEB: unit("../../../modules//app", 'vpc_id = "a"\nnote = "new"')})
    web = ("--no-color", "--working-dir", "live/prod/web")

    shadowed = job(terragrunt, "plan", *web, options=("--shadow",)).ok()
    job(terragrunt, "apply", "-auto-approve", *web, options=()).ok()

    assert "no value would differ" in shadowed.err
    assert json.loads(alone(job, terragrunt, "output", "-raw", "all", *web)) == ["prod-1", 1, "", "new"]
    assert api.items("/status?environment=prod&module=app")[0]["reason"] == "overridden"


def test_a_remote_source_is_read_from_the_cache_if_that_has_its_version(cli, job, terragrunt, tmp_path):
    remote = write_files(tmp_path / "remote", {"net/main.tf": 'variable "cidr" { type = string }'})
    commit(remote)
    git(remote, "tag", "v1")
    job.write(
        {
            f"live/{name}/vpc/terragrunt.hcl": unit(f"git::file://{remote}//net?ref=v1")
            for name in ("dev", "prod")
        }
    )
    cli("init", job.folder).ok()
    cli("sync", job.folder, "--yes").ok()

    def not_read():
        document = cli("check", "--all", job.folder, "--json").json
        return [item["path"] for item in document["not_read"] if item["kind"] == "unit"]

    assert not_read() == ["live/dev/vpc", "live/prod/vpc"]
    job(terragrunt, "plan", "--working-dir", "live/prod/vpc", options=()).ok()
    assert not_read() == []
    edit(job.folder / "live/dev/vpc/terragrunt.hcl", "v1", "v2")
    edit(job.folder / "live/prod/vpc/terragrunt.hcl", "v1", "v2")
    assert not_read() == ["live/dev/vpc", "live/prod/vpc"]
