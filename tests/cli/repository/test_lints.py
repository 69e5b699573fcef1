"""The lints, through `check --all`, a sync's preview and `varstack lint`."""

import json
import re

import pytest

from tests.support.command_line import write_files
from tests.support.repositories import edit
from tests.support.rules import rule

TOKEN = "ghp_" + "a1B2" * 9
NAMES = ["dev", "test", "staging", "prod"]
MODULE = """variable "cidr" {}
variable "subnets" { type = map(object({ cidr = string })) }
variable "project" {}
variable "account_id" {}
variable "backups" { default = false }
variable "extra" { default = null }
variable "password" {
  default   = ""
  sensitive = true
}
"""


def values(number, name):
    return f"""cidr = "10.{number}.0.0/16"
subnets = {{
  a = {{ cidr = "10.{number}.1.0/24" }}
  b = {{ cidr = "10.{number}.2.0/24" }}
}}
project = "acme-{name}"
account_id = "{str(number + 1) * 12}"
backups = true
"""


@pytest.fixture
def repository(tmp_path):
    environments = "".join(f'[environments.{name}]\nuses = ["net"]\n' for name in NAMES)
    config = f"""managed_by = "acme"
[modules.net]
path = "net"
{environments}[[values]]
pattern = "envs/{{environment}}.tfvars"
"""
    files = {f"envs/{name}.tfvars": values(number, name) for number, name in enumerate(NAMES)}
    return write_files(tmp_path / "acme", {"varstack.toml": config, "net/main.tf": MODULE, **files})


def lints(offline, repository):
    return [
        (lint["code"], lint["environment"], lint.get("source", {}).get("line"))
        for lint in offline("check", "--all", repository, "--json").ok().json["lints"]
    ]


MISTAKES = {
    "malformed_cidr": ("10.3.0.0/16", "10.15.312.0/42", 1),
    "overlapping_subnets": ("10.3.2.0/24", "10.3.1.128/25", 4),
    "other_environment": ("acme-prod", "acme-stg", 6),
    "copied_value": ("4" * 12, "2" * 12, 7),
    "unset_here": ("backups = true", "", None),
    "secret_in_file": ("backups = true", 'backups = true\npassword = "hunter2"', 9),
}


@pytest.mark.parametrize("code", MISTAKES)
def test_a_mistake_is_found_at_its_line_here_and_in_the_service(cli, api, offline, repository, code):
    old, new, line = MISTAKES[code]
    assert lints(offline, repository) == []
    edit(repository / "envs/prod.tfvars", old, new)

    cli("sync", repository, "--yes").ok()

    assert lints(offline, repository) == [(code, "prod", line)]
    assert [lint["code"] for lint in api.items("/lint")[0]["diagnostics"]] == [code]
    assert (cli("lint").status, cli("lint", "--strict").status) == (0, 1)
    assert api.items("/status", environment="prod")[0]["diagnostics"] == []


@pytest.mark.parametrize(
    "extra",
    [
        '{ version = "15.0.2000.5" }',
        '{ allowed_subnets = ["10.0.0.0/8", "10.1.0.0/16"] }',
        '{ east = { subnets = ["10.0.0.0/24"] }, west = { subnets = ["10.0.0.0/24"] } }',
        '["010.0.0.1/8", "2001:db8::/32", "::/0"]',
        '"AKIAIOSFODNN7EXAMPLE"',
    ],
)
def test_what_only_looks_like_a_mistake_passes(offline, repository, extra):
    edit(repository / "envs/prod.tfvars", "backups", f"extra = {extra}\nbackups")
    assert lints(offline, repository) == []


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("envs/prod.tfvars", '/25" }', '/25" } # varstack:ignore overlapping_subnets'),
        (
            "envs/prod.tfvars",
            "  a =",
            "  # varstack:ignore copied_value, overlapping_subnets\n  # Why.\n  a =",
        ),
        ("envs/prod.tfvars", "subnets", "// varstack:ignore overlapping_subnets\nsubnets"),
        ("net/main.tf", 'variable "subnets"', '# varstack:ignore overlapping_subnets\nvariable "subnets"'),
        ("varstack.toml", "[modules", '[lint]\nignore = ["overlapping_subnets"]\n[modules'),
    ],
)
def test_a_lint_is_silenced_here_and_in_the_service(cli, api, offline, repository, file, old, new):
    edit(repository / "envs/prod.tfvars", *MISTAKES["overlapping_subnets"][:2])
    edit(repository / file, old, new)

    cli("sync", repository, "--yes").ok()

    assert lints(offline, repository) == api.items("/lint")[0]["diagnostics"] == []


def test_a_comment_silences_only_its_own_line_and_a_misspelt_one_is_reported(offline, repository):
    edit(repository / "envs/prod.tfvars", '1.0/24" }', '1.0/44" } # varstack:ignore malformed_cidr')
    edit(repository / "envs/prod.tfvars", '2.0/24" }', '2.0/44" } # varstack:ignore malformed_cdir')

    assert lints(offline, repository) == [("malformed_cidr", "prod", 4)]
    assert 'Did you mean "malformed_cidr"' in offline("check", "--all", repository).err


def test_a_preview_shows_only_new_lints(cli, repository):
    edit(repository / "envs/prod.tfvars", *MISTAKES["malformed_cidr"][:2])
    cli("sync", repository, "--yes").ok()
    edit(repository / "envs/prod.tfvars", *MISTAKES["copied_value"][:2])

    comment = cli("sync", repository, "--dry-run", "--format", "markdown").ok().out

    assert re.findall(r"^warning: .*\((\w+)\)$", comment, re.M) == ["copied_value"]


def test_a_reader_learns_nothing_of_other_environments(cli, api, repository):
    edit(repository / "envs/prod.tfvars", *MISTAKES["copied_value"][:2])
    cli("sync", repository, "--yes").ok()
    reader = api.as_role("reader", environments=["prod", "dev", "staging"])
    assert reader.items("/lint") == [{"module": "net", "diagnostics": []}]


def test_a_token_in_a_file_is_a_secret_from_then_on(cli, api, offline, repository):
    edit(repository / "envs/prod.tfvars", "backups", f'extra = {{ ci = "{TOKEN}" }}\nbackups')

    ran = [offline("check", "--all", repository, "-v"), cli("sync", repository, "--yes"), cli("lint")]

    assert all("a GitHub token" in command.err for command in ran)
    shown = [api.get("/environments/prod/sets/main").ok().text, api.get("/audit").ok().text]
    assert TOKEN not in "".join([*shown, *(command.out + command.err for command in ran)])
    assert api.tfvars("prod", "net")["extra"] == {"ci": TOKEN}


def test_strict_fails_on_a_warning(offline, repository):
    offline("check", "--all", repository, "--strict").ok()
    edit(repository / "envs/prod.tfvars", *MISTAKES["unset_here"][:2])
    assert offline("check", "--all", repository, "--strict").status == 1


def test_a_policy_holds_for_each_environment_that_has_none(offline, repository):
    edit(repository / "varstack.toml", "[modules", '[policy]\nrequire_explicit = ["extra"]\n[modules')
    edit(repository / "varstack.toml", "[environments.dev]", "[environments.dev]\npolicy = {}")
    items = offline("check", "--all", repository, "--json").json["items"]
    assert [item["environment"] for item in items if item["valid"]] == ["dev"]


@pytest.mark.parametrize(
    ("new", "status", "code", "level"),
    [('"10.3.0.0/66"', 0, "malformed_cidr", "warning"), ("= =", 1, "syntax_error", "error")],
)
def test_sarif_places_each_result(offline, repository, new, status, code, level):
    edit(repository / "envs/prod.tfvars", '"10.3.0.0/16"', new)

    ran = offline("check", "--all", repository, "--format", "sarif")

    [result] = json.loads(ran.out)["runs"][0]["results"]
    place = {
        "artifactLocation": {"uri": "envs/prod.tfvars"},
        "region": {"startLine": 1, "startColumn": 1, "endLine": 1},
    }
    assert (ran.status, result["ruleId"], result["level"]) == (status, code, level)
    assert result["locations"] == [{"physicalLocation": place}]


def test_init_ends_with_what_a_first_check_found(offline, repository):
    (repository / "varstack.toml").unlink()
    edit(repository / "envs/prod.tfvars", *MISTAKES["malformed_cidr"][:2])
    assert "found 1 warning (1 malformed_cidr)" in offline("init", repository).ok().out.splitlines()[-1]


def test_a_rule_that_a_default_fails_names_the_modules_file(offline, tmp_path):
    (tmp_path / "stacks/app").mkdir(parents=True)
    (tmp_path / "stacks/app/main.tf").write_text('variable "size" { default = 9 }\n')
    (tmp_path / "varstack.toml").write_text(
        'modules.app.path = "stacks/app"\nenvironments.prod.uses = ["app"]\n'
    )
    (tmp_path / "varstack.rules.hcl").write_text(rule("small", "condition = var.size < 5"))
    assert "the default at stacks/app/main.tf:1" in offline("check", "--all", tmp_path).err


@pytest.mark.parametrize("other", ["preprod", "default"])
@pytest.mark.parametrize("own", ["prod", "dev"])
def test_each_workspace_answers_only_for_its_own_part_of_a_shared_map(offline, tmp_path, other, own):
    hosts = {"dev": "dev", "prod": own, other: "dev"}
    accounts = {name: {"host": f"api.{word}.example.com"} for name, word in hosts.items()}
    environments = "".join(
        f'[environments.{name}]\nuses = ["net"]\nworkspace = "{name}"\n' for name in ("dev", "prod")
    )
    files = {
        "varstack.toml": f'[modules.net]\npath = "net"\n{environments}',
        "net/main.tf": 'variable "accounts" {}\nlocals { own = var.accounts[terraform.workspace] }',
        "net/terraform.tfvars.json": json.dumps({"accounts": accounts}),
    }
    findings = offline("check", "--all", write_files(tmp_path, files), "--json").ok().json["lints"]
    assert [(lint["environment"], lint["path"]) for lint in findings] == (
        [("prod", "accounts.prod.host")] if own == "dev" else []
    )
