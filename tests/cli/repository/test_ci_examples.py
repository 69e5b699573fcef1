"""The example pipelines of a repository: their scripts run as written, with the manual's roles."""

import io
import json
import subprocess
import tarfile
from urllib.parse import unquote_plus

import pytest

from tests.support.command_line import write_files
from tests.support.pipelines import EXAMPLES, Runner, github_script, gitlab_job, load_example
from tests.support.programs import require
from tests.support.repositories import HOME, commit, edit, git
from tests.support.runs import applied_values
from tests.support.stub_server import StubServer, document

GITHUB, GITLAB = load_example("github-sync.yml"), load_example("gitlab-sync.yml")
MODULE = """
terraform {
  backend "local" {}
}
variable "size" { type = number }
variable "password" { sensitive = true }
resource "terraform_data" "web" {
  triggers_replace = [var.size, var.password]
  provisioner "local-exec" { command = "test ${var.size} != \\"$BROKEN_SIZE\\"" }
}
"""
# In the place of GitHub's command line: it lists two comments, and notes every other call.
GH = """#!/bin/sh
[ "$2" = --paginate ] || exec echo "$@"
echo '[{"id": 1, "user": {"login": "github-actions[bot]"}, "body": "<!-- varstack sync -->"}]'
echo '[{"id": 2, "user": {"login": "github-actions[bot]"}, "body": "Another workflow wrote this."}]'
"""


@pytest.fixture
def runner(cli, tmp_path):
    """The repository has `web` in `staging` and `prod`, each with a state outside the checkout."""
    for program in ("jq", "openssl"):
        require(program)
    files = {
        "varstack.toml": f'managed_by = "{HOME}"\n[modules.web]\npath = "web"\n'
        '[environments.staging]\nuses = ["web"]\n[environments.prod]\nuses = ["web"]\n'
        '[[values]]\npattern = "envs/{environment}.tfvars"\n',
        "web/main.tf": MODULE,
        "ci/pending.sh": (EXAMPLES / "pending.sh").read_text(),
    }
    for environment, size in (("staging", 2), ("prod", 5)):
        files[f"envs/{environment}.tfvars"] = f'size = {size}\npassword = "hunter2"\n'
        files[f"web/{environment}.tfbackend"] = f'path = "{tmp_path / environment}.tfstate"'
    repository = write_files(tmp_path / "repository", files)
    commit(repository)
    (write_files(tmp_path, {"bin/gh": GH}) / "bin/gh").chmod(0o755)
    return Runner(repository, tmp_path, cli.settings | {"PLAN_KEY": "the key"})


@pytest.fixture
def roles(api):
    return lambda *names: {"VARSTACK_TOKEN": api.holding(*({"role": name} for name in names)).token}


@pytest.fixture
def branch(cli, runner):
    """A branch that changes prod's size, from before the commit of main that was synced last."""
    git(runner.repository, "switch", "-c", "change")
    edit(runner.repository / "envs/prod.tfvars", "size = 5", "size = 6")
    head = commit(runner.repository)
    git(runner.repository, "switch", "main")
    edit(runner.repository / "envs/staging.tfvars", "size = 2", "size = 3")
    base = commit(runner.repository)
    cli("sync", runner.repository, "--yes").ok()
    runner.check_out("change")
    return head, base


def assert_previews_only_the_branch(comment, branch):
    assert ("5 -> 6" in comment, "3 -> 2" in comment) == (True, False)
    assert all(name in comment for name in branch)


def test_actionlint_accepts_the_github_workflow():
    done = subprocess.run(
        [require("actionlint"), EXAMPLES / "github-sync.yml"], capture_output=True, text=True
    )

    assert done.returncode == 0, done.stdout


def test_the_github_preview_merges_the_newest_main_and_replaces_only_its_own_comment(runner, roles, branch):
    preview, comment = github_script(GITHUB, "preview")
    runner.run([preview], GITHUB_BASE_REF="main", **roles("reader")).ok()
    assert_previews_only_the_branch((runner.scratch / "comment.md").read_text(), branch)
    sent = runner.run([comment], GITHUB_REPOSITORY="acme/shop", NUMBER="7").ok().out
    assert sent.startswith("api --method PATCH repos/acme/shop/issues/comments/1 ")


def test_the_gitlab_preview_merges_the_newest_main(runner, roles, branch):
    with StubServer(document({})) as gitlab:
        variables = {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main", "CI_API_V4_URL": gitlab.url}
        runner.run(GITLAB["preview"]["script"], **variables, **roles("reader")).ok()
    assert_previews_only_the_branch(unquote_plus(gitlab.received[0].body.decode()), branch)


def test_the_github_workflow_applies_what_is_pending_and_a_second_run_only_what_failed(api, runner, roles):
    def play(**variables):
        """Gives the exit status of each apply job."""
        runner.check_out().run(github_script(GITHUB, "sync"), **roles("writer", "publisher")).ok()
        statuses = []
        for shard in json.loads(runner.outputs["shards"]):
            job = {"SHARD": str(shard), **roles("resolver"), **variables}
            runner.check_out().run(github_script(GITHUB, "plan"), **job).ok()
            (artifact,) = (runner.folder / "plans").iterdir()
            assert not tarfile.is_tarfile(io.BytesIO(artifact.read_bytes()))
            statuses.append(
                runner.check_out(artifacts=["plans"]).run(github_script(GITHUB, "apply"), **job).status
            )
        return sorted(statuses)

    assert play(BROKEN_SIZE="5") == [0, 1]
    assert (applied_values(api, "staging", "web"), applied_values(api, "prod", "web")) == ({"size": 2}, None)
    assert play() == [0]
    assert applied_values(api, "prod", "web") == {"size": 5}
    assert [run["environment"] for run in api.items("/runs", command="plan")].count("staging") == 1
    assert play() == []


def test_the_gitlab_pipeline_applies_what_is_pending(api, runner, roles):
    edit(
        runner.repository / "varstack.toml",
        '[environments.staging]\nuses = ["web"]',
        "[environments.staging]",
    )
    commit(runner.repository)
    plan, apply = (gitlab_job(GITLAB, name) for name in ("plan", "apply"))
    runner.check_out().run(GITLAB["sync"]["script"], **roles("writer", "publisher")).ok()
    (shard,) = runner.run(["bash ci/pending.sh shards"]).ok().json
    job = {"CI_NODE_INDEX": str(shard), **roles("resolver")}

    runner.check_out().run(plan["script"], **job).ok()
    runner.check_out(artifacts=plan["artifacts"]["paths"])
    for _retry in range(2):
        runner.run(apply["script"], **job).ok()

    assert (applied_values(api, "prod", "web"), len(api.items("/runs", command="apply"))) == ({"size": 5}, 1)
    assert plan["image"]["entrypoint"] == [""]


def test_a_reader_is_planned_in_a_later_run_which_each_pipeline_starts_by_itself(api, runner, roles):
    edit(
        runner.repository / "varstack.toml",
        '[environments.staging]\nuses = ["web"]',
        "[environments.staging]",
    )
    edit(runner.repository / "varstack.toml", '["web"]', '["web", "hub"]\n[modules.hub]\npath = "hub"')
    with (runner.repository / "varstack.toml").open("a") as file:
        file.write('[[values]]\npattern = "envs/{environment}.varstack.hcl"\n')
    files = {
        "hub/main.tf": 'terraform {\n  backend "local" {}\n}\noutput "size" { value = 7 }\n',
        "hub/prod.tfbackend": f'path = "{runner.scratch}/hub.tfstate"',
        "envs/prod.tfvars": 'password = "hunter2"\n',
        "envs/prod.varstack.hcl": "size = output.hub.size\n",
    }
    commit(write_files(runner.repository, files))
    job = roles("writer", "publisher", "deployer") | {
        "GITHUB_WORKFLOW": "varstack",
        "GITHUB_REF_NAME": "main",
    }

    def play():
        """Gives what the last job of each platform asks for."""
        runner.check_out().run([*github_script(GITHUB, "sync"), *GITLAB["sync"]["script"][1:]], **job).ok()
        (shard,) = json.loads(runner.outputs["shards"])
        runner.run(
            [*github_script(GITHUB, "plan"), *github_script(GITHUB, "apply")], SHARD=str(shard), **job
        ).ok()
        github = runner.run(github_script(GITHUB, "next-wave"), WAITING=runner.outputs["waiting"], **job).ok()
        with StubServer(document({})) as gitlab:
            runner.run(GITLAB["next-wave"]["script"], CI_API_V4_URL=gitlab.url, **job).ok()
        return github.out.strip(), len(gitlab.received)

    assert play() == ("workflow run varstack --ref main", 1)
    assert api.items("/runs", module="web") == []
    assert play() == ("", 0)
    assert applied_values(api, "prod", "web") == {"size": 7}


def test_any_number_of_pairs_fits_the_jobs_that_both_platforms_start(cli, runner):
    more = "".join(f'[environments.team-{number}]\nuses = ["web"]\n' for number in range(300))
    edit(runner.repository / "varstack.toml", 'path = "web"\n', f'path = "web"\nsupplied = ["*"]\n{more}')
    commit(runner.repository)
    cli("sync", runner.repository, "--yes").ok()

    shards = runner.check_out().run(["bash ci/pending.sh shards"]).ok().json

    for job in ("plan", "apply"):
        assert shards == list(range(1, int(GITLAB[job]["parallel"]) + 1))
