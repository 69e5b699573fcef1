"""Terragrunt's units in `init`, `check --all` and `sync`."""

import tomllib

import pytest

from tests.support.command_line import write_files
from tests.support.repositories import commit, edit
from tests.support.terragrunt import LIVE, unit

WEB = "live/prod/web/terragrunt.hcl"
APP = "../../../modules//app"


@pytest.fixture
def live(offline, tmp_path):
    commit(top := write_files(tmp_path / "infra", LIVE))
    offline("init", top).ok()
    return top


def check(offline, top):
    document = offline("check", "--all", top, "--json").json
    return {item["unit"] or item["path"]: item for item in document["items"]}, document["not_read"]


def units_of(offline, top, files):
    return offline("init", write_files(top, files), "--json").ok().json["units"]


def test_a_unit_is_a_pair_by_its_path_and_its_source(offline, live):
    items, not_read = check(offline, live)
    config = tomllib.loads((live / "varstack.toml").read_text())
    assert (config.keys(), not_read, len(items)) == ({"managed_by", "units"}, [], 4)
    fields = ("environment", "module", "path", "files", "judged", "unknown", "diagnostics")
    assert [items["live/prod/web"][field] for field in fields] == [
        *("prod", "app", "modules/app"),
        *(["live/root.hcl", WEB], 4, ["vpc_id"], []),
    ]


@pytest.mark.parametrize(
    "pairs",
    [
        {"live/prod/eu-west-1/vpc": "prod-eu-west-1/vpc", "live/dev/eu-west-1/vpc": "dev-eu-west-1/vpc"},
        {"stacks/vpc/prod": "prod/vpc", "stacks/vpc/dev": "dev/vpc"},
        {"live/prod/blue": "prod/blue", "live/prod/green": "prod/green"},
        {"aws/acme/net": "acme/vpc", "aws/hooli/net": "hooli/vpc"},
    ],
)
def test_other_layouts(offline, tmp_path, pairs):
    files = {
        f"{path}/terragrunt.hcl": 'terraform { source = "${get_repo_root()}/modules/vpc" }' for path in pairs
    }
    assert units_of(offline, tmp_path, files | {"modules/vpc/main.tf": ""}) == pairs


def test_a_wrong_type_and_a_misspelt_input_are_reported_at_their_lines(offline, live):
    write_files(live, {WEB: unit(APP, 'size = "many"\ntgas = 1\nnotes = get_env("A")\nvpc_id = "a"')})
    errors = offline("check", "--all", live).failed("type_mismatch").err
    assert all(text in errors for text in (f"{WEB}:5", f"{WEB}:6", f"{WEB}:7", '"tags"?', '"note"?')), errors


def test_a_missing_input_is_an_error_unless_more_may_come(offline, live):
    write_files(live, {WEB: unit(APP)})
    assert f"Set it in the inputs of {WEB}" in offline("check", "--all", live).failed("missing_required").err
    edit(live / WEB, "inputs = {\n\n}", 'inputs = merge(jsondecode(run_cmd("a")), { size = 3 })')
    item = check(offline, live)[0]["live/prod/web"]
    assert (item["valid"], item["judged"], item["unknown"]) == (True, 1, ["note", "region", "tags", "vpc_id"])


@pytest.mark.parametrize(
    ("reference", "code"),
    [
        ("dependency.vpc.outputs.ids", "undeclared_reference"),
        ("dependency.vcp.outputs.id", "invalid_reference"),
        ("local.missing", "invalid_reference"),
        ("(", "syntax_error"),
        ('try(dependency.vpc.outputs.ids, "")', None),
    ],
)
def test_a_reference_must_lead_somewhere(offline, live, reference, code):
    edit(live / WEB, "dependency.vpc.outputs.id", reference)
    ran = offline("check", "--all", live)
    assert f"at {WEB}:" in ran.failed(code).err if code else ran.ok()


def test_var_files_beat_inputs_and_a_name_that_one_unit_takes_is_in_use(offline, live):
    extra = """terraform {
      extra_arguments "a" {
        commands           = get_terraform_commands_that_need_vars()
        required_var_files = ["${get_parent_terragrunt_dir()}/all.tfvars"]
        optional_var_files = ["${get_terragrunt_dir()}/none.tfvars"]
      }
    }"""
    write_files(live, {"live/root.hcl": LIVE["live/root.hcl"] + extra, "live/all.tfvars": 'size = "x"'})
    items, not_read = check(offline, live)
    assert (items["live/dev/web"]["files"][-1], items["live/dev/vpc"]["diagnostics"], not_read) == (
        "live/all.tfvars",
        [],
        [],
    )
    assert "live/all.tfvars:1" in offline("check", "--all", live).failed("type_mismatch").err


def test_what_cannot_be_read_is_listed_and_not_synced(cli, api, live):
    files = {
        "live/dev/vpc/terragrunt.hcl": unit("git::https://example.invalid/vpc.git?ref=v1"),
        "live/qa/vpc/terragrunt.hcl": unit("../../../modules//vpc"),
        "live/prod/secret.hcl": 'locals { a = "hunter2" }',
        WEB: unit(APP, 'vpc_id = read_terragrunt_config("../secret.hcl").locals.a\ntags = fileset(".", "*")'),
    }
    items, not_read = check(cli, write_files(live, files))
    assert [(item["kind"], item["path"], item["reason"][:30]) for item in not_read] == [
        ("unit", "live/dev/vpc", "its source is remote, and not "),
        ("file", WEB, "at line 5, it reads a file tha"),
        ("file", WEB, "at line 6, fileset() is not su"),
        ("unit", "live/qa/vpc", "[units] in varstack.toml lacks"),
    ]
    assert items["live/prod/web"]["unknown"] == ["tags", "vpc_id"]
    assert "not synced: live/dev/vpc" in cli("sync", live, "--yes").ok().err
    assert list(api.get("/environments/dev").json["uses"]) == ["app"]


def test_a_unit_whose_module_differs_from_its_namesakes_is_not_judged_by_theirs(offline, live):
    write_files(live, {"live/prod/web/more.tf": 'variable "more" {}'})
    items, (passed,) = check(offline, live)
    assert (passed["path"], "differ from those of live/dev/web" in passed["reason"], len(items)) == (
        "live/prod/web",
        True,
        3,
    )
    (live / "varstack.toml").unlink()
    assert units_of(offline, live, {})["live/prod/web"] == "prod/app-prod"


def test_a_shared_file_of_plain_roots_does_not_reach_a_unit(offline, tmp_path):
    files = LIVE | {f"stacks/{name}/main.tf": 'variable "size" {}' for name in "ab"}
    units_of(offline, tmp_path, files | {"stacks/prod.tfvars": "size = 9"})
    items, _ = check(offline, tmp_path)
    assert ["stacks/prod.tfvars" in items[key]["files"] for key in ("stacks/a", "live/prod/web")] == [
        True,
        False,
    ]


@pytest.mark.parametrize("prefix", ["", "pay."])
def test_a_sync_serves_the_status_the_diff_and_the_order_of_applies(cli, api, live, prefix):
    edit(live / "varstack.toml", "managed_by =", 'prefix = "pay"\nmanaged_by =' if prefix else "managed_by =")
    cli("sync", live, "--yes").ok()

    def waves():
        return {item["module"]: item["wave"] for item in api.items("/affected?since=apply&environment=prod")}

    assert [item["valid"] for item in api.items("/status")] == [True] * 4
    assert "~ size 2 -> 5" in cli("diff", "dev", "prod").words
    assert waves() == {f"{prefix}vpc": 0, f"{prefix}app": 1}
    assert cli("sync", live, "--dry-run", "--exit-code").status == 0
    edit(
        live / "live/prod/vpc/terragrunt.hcl", "inputs", 'dependencies { paths = ["../../dev/web"] }\ninputs'
    )
    cli("sync", live, "--yes").ok()
    assert waves() == {f"{prefix}vpc": 2, f"{prefix}app": 3}


def test_an_ephemeral_input_is_never_stored_and_a_sensitive_one_is_hidden(cli, api, live):
    declarations = 'variable "token" { ephemeral = true }\nvariable "password" { sensitive = true }'
    inputs = 'vpc_id = "a"\ntoken = "hunter1"\npassword = "hunter2"'
    write_files(live, {"modules/app/more.tf": declarations, WEB: unit(APP, inputs)})
    ran = cli("sync", live, "--yes").ok()
    stored = api.get("/environments/prod/sets/app.terragrunt").json["variables"]
    assert ("token" in stored, stored["password"].get("redacted"), "hunter" in ran.out + ran.err) == (
        False,
        True,
        False,
    )


def test_two_units_cannot_be_one_pair(offline, live):
    edit(live / "varstack.toml", '"dev", module = "vpc"', '"dev", module = "app"')
    assert "the same environment and module" in offline("check", "--all", live).failed("invalid_config").err


def test_a_var_file_of_a_unit_that_is_not_read_gets_no_advice(offline, tmp_path):
    settings = """terraform {
      source = "tfr:///acme/vpc/aws?version=1"
      extra_arguments "a" {
        commands           = ["plan"]
        required_var_files = ["${get_repo_root()}/prod.tfvars"]
      }
    }"""
    files = {
        "prod/vpc/terragrunt.hcl": settings,
        "prod.tfvars": "a = 1\nb = 2",
        "boot/main.tf": 'variable "a" {}',
    }
    assert units_of(offline, tmp_path, files) == {"prod/vpc": "prod/vpc"}
    errors = offline("check", "--all", tmp_path).ok().err
    assert ("it is for a unit that is not read" in errors, "never_declared" in errors) == (True, False)
