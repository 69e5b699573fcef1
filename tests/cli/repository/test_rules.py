"""A repository's rules, through `check --all` and `sync`, and `varstack rules`."""

import re

import pytest

from tests.support.command_line import write_files
from tests.support.programs import ROOT
from tests.support.repositories import edit
from tests.support.rules import rule

RULES = rule("large", 'environments = ["prod"]', "condition = var.size >= 5") + rule(
    "regions", 'modules = ["web"]', "unique = [var.region]"
)


@pytest.fixture
def ruled(shop):
    (shop / "varstack.rules.hcl").write_text(RULES)
    return shop


def annotations(ran):
    return sorted(re.findall(r"^::(\w+) title=varstack%3A (\w+),file=(.*?),line=(\d+)", ran.err, re.M))


def test_the_check_and_a_sync_annotate_the_same_lines_on_both_sides(cli, offline, ruled):
    assert "+  regions" in cli("sync", ruled, "--yes").ok().out
    edit(ruled / "envs/prod/web.tfvars", "size = 5", "size = 4")
    edit(ruled / "envs/prod/common.tfvars", 'region = "us"', '\nregion = "eu"')
    github = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(ruled)}

    checked, synced = offline("check", "--all", ruled, **github), cli("sync", ruled, "--yes", **github)

    lines = [
        ("envs/prod/common.tfvars", "2"),
        ("envs/prod/web.tfvars", "2"),
        ("envs/staging/common.tfvars", "1"),
    ]
    assert (checked.status, synced.status) == (1, 1)
    assert annotations(checked) == annotations(synced) == [("error", "rule_failed", *line) for line in lines]


def test_a_bad_rule_is_placed_and_an_unused_one_is_a_warning(offline, ruled):
    edit(ruled / "varstack.rules.hcl", "var.size", "var.sise")
    assert 'Did you mean "size"' in offline("check", "--all", ruled).ok().err
    assert offline("check", "--all", ruled, "--strict").status == 1
    edit(ruled / "varstack.rules.hcl", "modules", "moduls")
    assert "at varstack.rules.hcl:7" in offline("check", "--all", ruled).failed("unexpected_argument").err


def test_globs_name_more_files_and_one_that_fits_none_is_an_error(offline, ruled):
    edit(ruled / "varstack.toml", "[modules.web]", 'rules = ["policy/*.hcl"]\n[modules.web]')
    assert "no file of rules fits" in offline("check", "--all", ruled).failed("invalid_file").err
    (ruled / "policy").mkdir()
    (ruled / "policy/a.hcl").write_bytes(
        b"\xef\xbb\xbf" + rule("tiny", "condition = var.size < 3").encode().replace(b"\n", b"\r\n")
    )
    assert "at policy/a.hcl:2" in offline("check", "--all", ruled).failed("rule_failed").err


def test_an_admin_sets_lists_shows_and_deletes_a_rule(cli, ruled, tmp_path):
    cli("sync", ruled, "--yes").ok()
    (file := tmp_path / "own.hcl").write_text(rule("own", "condition = var.size < 50"))

    cli("rules", "set", "own", file).ok()

    assert [line.split()[0] for line in cli("rules").ok().out.splitlines()] == [
        "NAME",
        "large",
        "own",
        "regions",
    ]
    assert cli("rules", "show", "own").ok().out == file.read_text()
    assert cli("rules", "show", "large").ok().out in RULES
    assert "keeps one of that name" in cli("rules", "delete", "large").failed("not_found").err
    cli("rules", "delete", "own").ok()


def test_an_approver_is_shown_what_a_sync_changes_in_the_rules(cli, api, ruled):
    cli("sync", ruled, "--yes").ok()
    api.patch("/environments/prod", {"review": {}}).ok()
    edit(ruled / "varstack.rules.hcl", ">= 5", ">= 0")
    cli("sync", ruled, "--yes").failed("review_required")

    number = cli("sync", ruled, "--yes", "--propose", "--json").json["id"]

    assert re.search(
        r"- +condition = var.size >= 5\n +\+ +condition = var.size >= 0",
        cli("proposal", "show", number).ok().out,
    )
    api.as_role("approver").post(f"/proposals/{number}/approve").ok()
    assert ">= 0" in cli("rules", "show", "large").ok().out


GOOD = {
    "tags": '{ owner = "a", cost_centre = "b" }',
    "region": '"eu-west-1"',
    "instance_type": '"t3.small"',
    "replicas": "3",
    "backup_days": "30",
    "bucket": "null",
    "is_primary": "false",
    "cidr": "null",
    "subnets": "{}",
}
BAD = {
    "tags": "{}",
    "region": '"us-east-1"',
    "instance_type": '"m5.large"',
    "replicas": "1",
    "bucket": '"b"',
    "is_primary": "true",
    "cidr": '"10.0.0.0/16"',
    "subnets": '{ a = "10.0.0.0/24" }',
}


@pytest.mark.parametrize("mistakes", [{}, BAD])
def test_each_recipe_passes_good_values_and_fails_bad_ones(offline, tmp_path, mistakes):
    recipes = "".join(re.findall(r"```hcl\n(.*?)```", (ROOT / "docs/rule-recipes.md").read_text(), re.S))
    module = "".join(
        f'variable "{name}" {{ default = {value} }}\n' for name, value in (GOOD | mistakes).items()
    )
    config = '[modules.app]\npath = "."\n[environments]\ndev.uses = ["app"]\nprod.uses = ["app"]\n'
    write_files(tmp_path, {"varstack.toml": config, "main.tf": module, "varstack.rules.hcl": recipes})

    ran = offline("check", "--all", tmp_path, "--json", "--strict")

    failed = {diagnostic["rule"] for item in ran.json["items"] for diagnostic in item["diagnostics"]}
    assert (ran.status, failed) == (
        (1, set(re.findall(r'rule "(\w+)"', recipes))) if mistakes else (0, set())
    )
