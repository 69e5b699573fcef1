"""Syncs of Terragrunt's units that are unread or faulty, or whose code changes."""

import base64
import hashlib
import shutil

import pytest

from tests.support.command_line import write_files
from tests.support.operating import operate, succeeded
from tests.support.repositories import commit, edit
from tests.support.runs import pending, record
from tests.support.terragrunt import LIVE, unit
from varstack.cli.run.checkout_values import find_repository_module

REMOTE = "git::https://example.invalid/modules.git"
WEB = "live/prod/web/terragrunt.hcl"
WORKSPACE = """terraform {
  extra_arguments "a" {
    commands = ["plan", "apply"]
    env_vars = { TF_WORKSPACE = "blue" }
  }
}
"""


def hashed(text):
    return base64.urlsafe_b64encode(hashlib.sha1(text.encode()).digest()).decode().rstrip("=")


def download(top, ref="v1"):
    """Put both modules where Terragrunt would have downloaded them."""
    files = {
        path.removeprefix("modules/"): text for path, text in LIVE.items() if path.startswith("modules/")
    }
    files["app/more.tf"] = '# varstack:ignore unset_here\nvariable "more" { default = 1 }'
    files[".terragrunt-source-version"] = hashed(f"ref={ref}")
    write_files(top / "live/prod/web/.terragrunt-cache/a" / hashed(REMOTE), files)


def make_remote(top, module):
    for path in top.glob("live/*/*/terragrunt.hcl"):
        path.write_text(path.read_text().replace(f"../../../modules//{module}", f"{REMOTE}//{module}?ref=v1"))


@pytest.fixture
def live(offline, tmp_path):
    top = write_files(tmp_path / "infra", LIVE)
    commit(top)
    offline("init", top).ok()
    return top


def stored(api):
    last = api.get("/syncs?managed_by=infra").ok()["last"]
    last["lint"] = sorted(repr(item) for item in last["lint"]["silenced"] if item["path"] in ("size", "more"))
    return api.items("/environments"), api.items("/environments/prod/sets"), last | {"number": 0}


@pytest.mark.parametrize("prefix", ["", "pay."])
def test_a_sync_without_the_cache_changes_nothing_and_says_so(cli, api, live, prefix):
    edit(live / "varstack.toml", "managed_by =", 'prefix = "pay"\nmanaged_by =' if prefix else "managed_by =")
    edit(live / WEB, "size = 5", "size = 5 # varstack:ignore copied_value")
    edit(
        live / "live/prod/vpc/terragrunt.hcl", "inputs", 'dependencies { paths = ["../../dev/web"] }\ninputs'
    )
    rule = 'rule "small" {\n condition = var.size < 9\n error_message = "Too many."\n}'
    write_files(live, {"live/root.hcl": LIVE["live/root.hcl"] + WORKSPACE, "varstack.rules.hcl": rule})
    make_remote(live, "app")
    download(live)
    assert cli("sync", live, "--yes", "--json").ok().json["pairs_kept"] == []
    before = stored(api)
    assert (len(before[2]["lint"]), len(before[2]["after"])) == (2, 3)
    assert [environment["workspace"] for environment in before[0]] == ["blue", "blue"]
    shutil.rmtree(live / "live/prod/web/.terragrunt-cache")

    preview = cli("sync", live, "--dry-run", "--exit-code", "--format", "markdown").ok().out
    cli("sync", live, "--yes").ok()

    assert f"stored for dev/{prefix}app, prod/{prefix}app" in preview
    assert "Not read, and so left unchanged: 2 pairs." in preview
    assert stored(api) == before
    download(live)
    assert cli("sync", live, "--dry-run", "--exit-code").status == 0


@pytest.mark.parametrize(
    "spoil",
    [
        lambda top: (top / WEB).unlink(),
        lambda top: write_files(top, {"live/prod/web/more.tf": 'variable "more" {}'}),
        lambda top: write_files(top, {WEB: unit('${get_env("A")}')}),
    ],
    ids=["no file", "another module", "unknown source"],
)
def test_an_unread_unit_stays_while_the_rest_moves_on_until_its_line_goes(cli, api, live, spoil):
    cli("sync", live, "--yes").ok()
    before = api.get("/environments/prod").json, api.items("/environments/prod/sets")
    spoil(live)
    write_files(live, {"modules/app/new.tf": 'variable "new" { default = 1 }'})

    synced = cli("sync", live, "--yes", "--json").ok().json

    assert (synced["pairs_kept"], list(synced["modules"])) == (["prod/app"], ["app"])
    assert (api.get("/environments/prod").json, api.items("/environments/prod/sets")) == before
    edit(live / "varstack.toml", '"live/prod/web" =', "#")
    assert cli("sync", live, "--yes", "--json").ok().json["sets"] == {"prod/app.terragrunt": None}
    assert list(api.get("/environments/prod").json["uses"]) == ["vpc"]


def test_an_undeclared_output_fails_the_check_and_the_sync_alike(cli, api, live):
    edit(live / WEB, "outputs.id", "outputs.ids")
    cli("check", "--all", live).failed("undeclared_reference")

    assert (
        "undeclared_reference"
        in cli("sync", live, "--dry-run", "--format=markdown").failed("would_break").out
    )
    assert f"at {WEB}:" in cli("sync", live, "--yes").failed("would_break").err

    assert api.items("/environments") == []
    cli("sync", live, "--yes", "--force").ok()


def apply(api, top):
    """Record an apply of prod/app, with the digest that `varstack run` would send from the checkout."""
    code = find_repository_module(top / "varstack.toml", "app").code_digest("prod")
    assert code
    record(api, code=code)


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("modules/app/boot.sh", "code"),
        ("modules/child/boot.sh", "code"),
        ("modules/vpc/boot.sh", None),
        ("live/dev/web/notes.txt", None),
    ],
)
def test_any_file_of_a_units_module_makes_it_pending(cli, api, live, path, reason):
    child = 'module "child" { source = "../child" }'
    commit(write_files(live, {"modules/app/child.tf": child, "modules/child/main.tf": "", path: "old"}))
    cli("sync", live, "--yes").ok()
    apply(api, live)
    commit(write_files(live, {path: "new"}))
    cli("sync", live, "--yes").ok()

    assert api.items("/status?environment=prod&module=app")[0].get("reason") == reason
    apply(api, live)
    assert not api.items("/status?environment=prod&module=app")[0].get("reason")


def test_a_remote_modules_code_is_its_version(cli, api, live):
    make_remote(live, "app")
    download(live)
    cli("sync", live, "--yes").ok()
    apply(api, live)
    assert not api.items("/status?environment=prod&module=app")[0].get("reason")
    for name in ("dev", "prod"):
        edit(live / f"live/{name}/web/terragrunt.hcl", "v1", "v2")
    download(live, "v2")
    cli("sync", live, "--yes").ok()
    assert pending(api) == ("code", [])


def test_the_inputs_of_a_unit_with_no_source_are_not_its_code(cli, api, tmp_path):
    files = {"prod/app/main.tf": 'variable "a" {}', "prod/app/terragrunt.hcl": "inputs = { a = 1 }"}
    commit(top := write_files(tmp_path / "infra", files))
    cli("init", top).ok()
    cli("sync", top, "--yes").ok()
    apply(api, top)
    for path, expected in (("terragrunt.hcl", None), ("boot.sh", ("code", []))):
        commit(write_files(top, {f"prod/app/{path}": "inputs = { a = 1 } # Why."}))
        cli("sync", top, "--yes").ok()
        assert pending(api) == expected


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_the_order_of_applies_survives_a_restore(kind, cli, api, live, environ, empty, api_on, tmp_path):
    cli("sync", live, "--yes").ok()
    succeeded(operate(environ, "backup", tmp_path / "backup"))
    settings = empty(kind)

    succeeded(operate(settings, "restore", tmp_path / "backup"))

    restored = api_on(settings)
    after = restored.get("/syncs?managed_by=infra").ok()["last"]["after"]
    assert after == {"dev/app": ["dev/vpc"], "prod/app": ["prod/vpc"]}
    affected = restored.items("/affected?since=apply&environment=prod")
    assert {item["module"]: item["wave"] for item in affected} == {"vpc": 0, "app": 1}


def test_init_does_not_call_a_repository_sound_when_it_read_nothing(offline, tmp_path):
    files = {
        f"prod/{name}/terragrunt.hcl": f'terraform {{ source = "{REMOTE}//{name}" }}' for name in "abcdef"
    }
    assert "nothing is checked yet" in offline("init", write_files(tmp_path, files)).ok().out
    notes = offline("check", "--all", tmp_path).ok().err
    assert ("prod/e, prod/f (not_read)" in notes, "terragrunt run --all init" in notes) == (True, True)
