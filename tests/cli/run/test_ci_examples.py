"""The example pipelines of one module: their scripts run as written, and sign in as their platform would."""

import json
import shutil
import subprocess

import pytest
import yaml

from tests.support.issuer import Issuer
from tests.support.pipelines import EXAMPLES, Runner, github_script, gitlab_job, load_example
from tests.support.programs import ROOT, require, require_terraform
from tests.support.repositories import commit
from tests.support.stub_server import StubServer, document
from varstack.server import example

SESSION = {"TF_VAR_deploy_token": "from-the-job"}


@pytest.fixture
def runner(service, cli, tmp_path):
    """The service has the example's data, and the repository its module."""
    example.load_example(service)
    shutil.copytree(ROOT / "examples/webapp", tmp_path / "repository/webapp")
    sha = commit(tmp_path / "repository")
    settings = {"VARSTACK_URL": cli.settings["VARSTACK_URL"], "GITHUB_SHA": sha, "CI_COMMIT_SHA": sha}
    return Runner(tmp_path / "repository", tmp_path, settings | SESSION)


@pytest.fixture
def jwt(api, cli):
    """A job's OIDC token, which the service trusts."""
    url = cli.settings["VARSTACK_URL"]
    with Issuer() as issuer:
        grants = ({"role": "resolver"}, {"role": "publisher"})
        api.put("/issuers/ci", issuer.settings(*grants, audience=url)).ok()
        yield issuer.jwt(aud=url)


def name_in_state(runner, path="terraform.tfstate"):
    return json.loads((runner.folder / "webapp" / path).read_text())["outputs"]["name"]["value"]


def is_pushed(api, runner):
    return api.get(f"/modules/webapp/versions/{runner.settings['GITHUB_SHA']}").status == 200


def test_actionlint_accepts_the_github_workflow():
    command = [require("actionlint"), EXAMPLES / "github-actions.yml"]
    done = subprocess.run(command, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout


def test_the_github_workflow_pushes_and_applies_only_what_was_approved(api, jwt, runner):
    workflow = load_example("github-actions.yml")
    with StubServer(document({"value": jwt})) as github:
        runner.settings |= {
            "VARSTACK_MODULE": workflow["env"]["VARSTACK_MODULE"],
            "GITHUB_ACTIONS": "true",
            "ACTIONS_ID_TOKEN_REQUEST_URL": github.url,
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "the-runners-token",
        }
        for job in ("preview", "plan"):
            runner.check_out().run(github_script(workflow, job), "webapp").ok()
        assert not is_pushed(api, runner)
        apply = github_script(workflow, "apply")
        assert "no longer" in runner.check_out().run(apply, "webapp", APPROVED="another plan's").err
        assert api.items("/runs", command="apply") == []
        runner.run(apply, "webapp", APPROVED=runner.outputs["digest"]).ok()

    assert name_in_state(runner) == "webapp-prod"
    assert [run["version"] for run in api.items("/applied")] == [runner.settings["GITHUB_SHA"]]


def test_the_gitlab_pipeline_pushes_and_applies_after_the_approval(api, jwt, runner):
    pipeline = load_example("gitlab-ci.yml")
    template = yaml.safe_load((ROOT / pipeline["include"][0]["file"]).read_text())
    runner.settings |= pipeline["variables"] | dict.fromkeys(template[".varstack"]["id_tokens"], jwt)

    for job in ("preview", "plan"):
        runner.check_out().run(pipeline[job]["script"], "webapp").ok()
    assert not is_pushed(api, runner)
    runner.check_out(artifacts=pipeline["plan"]["artifacts"]["paths"])
    runner.run(pipeline["apply"]["script"], "webapp").ok()

    assert name_in_state(runner) == "webapp-prod"
    assert gitlab_job(pipeline, "apply")["image"]["entrypoint"] == [""]


def test_the_atlantis_workflow_uses_the_workspace_the_version_and_the_comments_arguments(api, runner):
    section = (ROOT / "docs/pipelines.md").read_text().partition("## Atlantis")[2]
    workflow = yaml.safe_load(section.split("```")[1].removeprefix("yaml"))["workflows"]["varstack"]
    (runner.scratch / "bin").mkdir()
    (runner.scratch / "bin/terraform9.9.9").symlink_to(require_terraform())
    (runner.check_out().folder / "webapp/varstack.toml").write_text('[modules.webapp]\npath = "."')
    runner.settings |= {
        "VARSTACK_TOKEN": api.token,
        "WORKSPACE": "staging",
        "ATLANTIS_TERRAFORM_VERSION": "9.9.9",
        "PLANFILE": str(runner.folder / "webapp/staging.tfplan"),
    }
    api.patch("/environments/staging", {"record_inputs": ["tags"]}).ok()
    arguments = {"plan": ["-var", 'tags={a = "$(false)", b = "x y"}'], "apply": []}

    for stage, words in arguments.items():
        escaped = ",".join("".join(f"\\{character}" for character in word) for word in words)
        for step in workflow[stage]["steps"]:
            line = "terraform init" if step == "init" else step["run"]
            runner.run([line], "webapp", COMMENT_ARGS=escaped).ok()

    assert name_in_state(runner, "terraform.tfstate.d/staging/terraform.tfstate") == "webapp-staging"
    (run,) = api.items("/applied")
    assert (run["environment"], run["inputs"]["tags"]["value"]) == ("staging", {"a": "$(false)", "b": "x y"})
