"""`run` in a repository that is synced: the checkout's values count, or the run stops."""

import json
import random
import subprocess

import pytest

from tests.support.command_line import clean_environment
from tests.support.programs import require_terraform
from tests.support.repositories import commit, edit
from tests.support.running import QUIET_TERRAFORM, assignments

CONFIG = """managed_by = "shop"
prefix = "shop"
modules.app.path = "."
environments.global = {}
environments.prod = {inherits = ["global"], uses = ["app"]}
[[values]]
pattern = "envs/{environment}.tfvars"
"""
MODULE = """
variable "size" { default = 1 }
variable "image" { default = "none" }
variable "password" {
  default   = ""
  sensitive = true
}
variable "session" {
  default   = ""
  ephemeral = true
}
"""
FILES = {"varstack.toml": CONFIG, "main.tf": MODULE, "envs/prod.tfvars": "size = 3\n"}


@pytest.fixture
def given(cli, job, stand_in):
    """Syncs a repository. Call it with the options of `run`, for the assignments that Terraform gets."""
    job.write(FILES | {"terraform.tfvars": 'image = "placeholder"\n'})
    commit(job.folder)
    cli("sync", job.folder, "--yes").ok()

    def run(*options, environment="prod", **settings):
        ran = job(stand_in, "plan", options=("-e", environment, *options), **settings)
        return assignments(ran.json["tfvars"]) if ran.status == 0 else ran

    return run


def test_a_file_that_a_job_writes_ranks_among_the_synced_ones_as_in_terraform(given, job, api):
    assert given(TF_VAR_image="lower") == {'image = "placeholder"', "size = 3"}
    job.write({"zz-ci.auto.tfvars": 'image = "v42"\nsize = 9\n'})
    assert given() == given("--local") == {'image = "v42"', "size = 3"}
    assert api.tfvars("prod", "shop.app", {"files": {"a.auto.tfvars": 'image = "v1"'}})["image"] == "v1"


def test_a_branch_plans_with_its_own_values_or_not_at_all(given, job, api):
    api.put_set("prod/secrets", {"password": "hunter2"}).ok()
    job.write({"envs/prod.tfvars": "size = 7\n", "terraform.tfvars": ""})

    assert given("--local", "-m", "app") == {"size = 7", 'password = "hunter2"'}
    assert "for image, size" in given().failed("checkout_differs").err
    assert given("--synced") >= {"size = 3", 'image = "placeholder"'}


def test_with_synced_a_default_beats_a_file_that_terraform_would_load(given, job):
    job.write({"new.auto.tfvars": 'password = "mine"'})
    commit(job.folder)
    given().failed("checkout_differs")
    assert 'password = ""' in given("--synced")


def test_what_only_the_service_has_counts_as_usual(given, job, api):
    api.put_set("prod/temporary", entries={"size": {"value": 9, "expires_at": "2999-01-01"}}).ok()
    api.patch_set("prod/shop.app-terraform", {"image": {"value": "hotfix"}}, force=True).ok()
    assert given() >= {"size = 9", 'image = "hotfix"'}
    job.write({"envs/prod.tfvars": "size = 7\n"})
    assert "size = 9" in given("--local")


def test_an_ephemeral_value_in_a_file_reaches_terraform_and_is_not_stored(given, cli, job, api):
    job.write({"envs/prod.tfvars": 'size = 3\nsession = "abc"\n'})
    cli("sync", job.folder, "--yes").ok()
    assert ('session = "abc"' in given(), 'session = "abc"' in given("--local")) == (True, True)
    assert "session" not in api.get("/environments/prod/sets/shop.main")["variables"]


def test_a_new_environment_can_be_planned_but_inherits_no_secret_beyond_the_token(given, job, api):
    api.put_set("prod/secrets", {"password": "hunter2"}).ok()
    edit(job.folder / "varstack.toml", "[[", 'environments.qa = {inherits = ["prod"], uses = ["app"]}\n[[')
    token = api.as_role("resolver", environments=["qa"]).token
    assert given("--local", environment="qa", VARSTACK_TOKEN=token) == {"size = 3", 'image = "placeholder"'}


def test_a_checkout_cannot_widen_a_set_to_read_its_secrets(given, job, api):
    api.put_set("prod/shop.vault", {"password": "hunter2"}, modules=["other"], managed_by="shop").ok()
    job.write({"varstack.toml": CONFIG + 'set = "vault"\n'})
    assert not any("hunter2" in line for line in given("--local"))


@pytest.mark.parametrize("text", ["modules = 3", "environments.prod.uses = 1", "values = [{pattern = 1}]"])
def test_a_config_of_the_wrong_shape_is_named(given, job, text):
    job.write({"varstack.toml": text})
    given("-m", "shop.app").failed("invalid_config")


NAMES = ("a", "b", "c", "d")
AUTOMATIC = (
    "terraform.tfvars",
    "terraform.tfvars.json",
    "a.auto.tfvars",
    "m.auto.tfvars.json",
    "z.auto.tfvars",
)
VAR_FILES = ("envs/global.tfvars", "envs/prod.tfvars")


def generated_file(chance, path):
    values = {name: f"{path} {chance.randrange(1000)}" for name in chance.sample(NAMES, chance.randint(0, 2))}
    if path.endswith(".json"):
        return json.dumps(values)
    return "".join(f'{name} = "{value}"\n' for name, value in values.items())


@pytest.mark.parametrize("seed", range(6))
def test_terraform_gets_what_it_would_alone_from_generated_checkouts(cli, job, seed):
    terraform, chance = require_terraform(), random.Random(seed)
    module = "".join(f'variable "{name}" {{ default = "default" }}\n' for name in NAMES)
    named = '[[values]]\npattern = "*.auto.tfvars"\nenvironment = "prod"\n' if seed % 2 else ""
    job.write({"varstack.toml": CONFIG + named, "main.tf": module})
    job.write({path: generated_file(chance, path) for path in (*VAR_FILES, *chance.sample(AUTOMATIC, 3))})
    commit(job.folder)
    cli("sync", job.folder, "--yes").ok()
    question, outcomes = f"jsonencode([{', '.join(f'var.{name}' for name in NAMES)}])", []
    for edits in range(3):
        job.write(
            {path: generated_file(chance, path) for path in chance.sample(AUTOMATIC + VAR_FILES, edits)}
        )
        variables = {f"TF_VAR_{name}": "environment" for name in chance.sample(NAMES, 2)}
        words = [terraform, "console", *(f"-var={name}=argument" for name in chance.sample(NAMES, edits % 2))]
        alone = subprocess.run(
            [*words[:2], *(f"-var-file={path}" for path in VAR_FILES), *words[2:]],
            input=question,
            cwd=job.folder,
            env=clean_environment(QUIET_TERRAFORM | variables),
            capture_output=True,
            text=True,
            check=True,
        )

        local, plain = (
            job(*words, stdin=question, options=("-e", "prod", *more), **variables)
            for more in (["--local"], [])
        )

        assert local.ok().out == alone.stdout
        assert plain.out == alone.stdout if plain.status == 0 else plain.failed("checkout_differs")
        outcomes.append(plain.status)
    assert outcomes[0] == 0


def test_a_local_run_is_held_to_the_checkouts_rules(given, job, cli):
    small = (
        'rule "small" {\n  modules = ["app"]\n  condition = var.size < 5\n  error_message = "Too large."\n}\n'
    )
    job.write({"varstack.rules.hcl": small})
    commit(job.folder)
    cli("sync", job.folder, "--yes").ok()
    job.write({"envs/prod.tfvars": "size = 7\n"})
    assert "Too large." in given("--local").err

    job.write({"varstack.rules.hcl": small.replace("5", "9")})
    assert "size = 7" in given("--local")
    (job.folder / "varstack.rules.hcl").write_text(small.replace("< 5", "> 8"), encoding="utf-16")
    assert "Too large." in given("--local").err
    job.write({"varstack.rules.hcl": small.replace("condition", "conditon")})
    assert "varstack.rules.hcl:3" in given("--local").failed("unexpected_argument").err
    (job.folder / "varstack.rules.hcl").unlink()
    assert "size = 7" in given("--local")
