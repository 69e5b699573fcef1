import re
import subprocess
import sys

import pytest
import yaml

from tests.support.programs import ROOT
from tests.support.repositories import commit, edit


def break_values(shop):
    edit(shop / "envs/prod/web.tfvars", "port = 81", 'port = "high"')
    edit(shop / "envs/staging/web.tfvars", "size = 2", "\nsize = 200\nsizee = 1")
    edit(shop / "envs/prod/dns.tfvars", "zone", "# zone")


def test_it_gives_what_a_sync_and_then_the_status_give(cli, api, offline, shop):
    break_values(shop)

    checked = offline("check", "--all", shop, "--json")
    cli("sync", shop, "--yes").ok()

    local, stored = checked.json["items"], api.items("/status")
    for item in stored:
        assert [item.pop(field) for field in ("applied", "pending", "reason")] == [None, [], "never_applied"]
    for item in local:
        for field in ("path", "unit", "workspace", "files", "judged", "unknown"):
            del item[field]
    for found in (found for item in (*local, *stored) for found in item["diagnostics"]):
        for field in ("line", "revision", "actor", "at"):
            found.get("source", {}).pop(field, None)
        if found["code"] == "missing_required":
            found.update(detail="", advice="")
    assert (checked.status, [item["valid"] for item in local], local) == (1, [False] * 3, stored)


def test_on_github_the_line_that_is_wrong_is_annotated(offline, shop):
    break_values(shop)

    ran = offline("check", "--all", shop, GITHUB_ACTIONS="true", GITHUB_WORKSPACE=str(shop))

    assert sorted(re.findall(r"^::(\w+) title=varstack%3A (\w+),file=(.*?),line=(\d+)", ran.err, re.M)) == [
        ("error", "missing_required", "stacks/dns/main.tf", "2"),
        ("error", "type_mismatch", "envs/prod/web.tfvars", "7"),
        ("error", "validation_failed", "envs/staging/web.tfvars", "2"),
        ("warning", "never_declared", "envs/staging/web.tfvars", "3"),
    ]


def test_a_wrong_secret_is_not_shown(offline, shop):
    edit(shop / "stacks/web/main.tf", 'default   = ""\n  sensitive', "type = number\ndefault = 0\nsensitive")
    ran = offline("check", "--all", shop, "-v").failed("type_mismatch")
    assert "hunter" not in ran.out + ran.err


def test_the_problems_of_all_files_are_told_at_once(offline, shop):
    (shop / "envs/prod/dns.tfvars").write_text("zone = 'a'")
    (shop / "stacks/web/more.tf").write_text("\nvariable {")
    ran = offline("check", "--all", shop).failed("syntax_error")
    assert re.findall(r"  at (.*)", ran.err) == ["envs/prod/dns.tfvars:1", "stacks/web/more.tf:2"]


def test_the_hook_runs_the_check_on_any_commit_and_finds_the_file_beneath(offline, shop, monkeypatch):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert (hook["always_run"], hook["pass_filenames"]) == (True, False)
    commit(shop.parent)
    monkeypatch.chdir(shop.parent)
    assert "Checked 3 pairs" in offline(*hook["entry"].split()[1:]).ok().out
    (shop / "envs/prod/dns.tfvars").unlink()
    offline(*hook["entry"].split()[1:]).failed("missing_required")


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ('inherits = ["base"]\n[environments.base]\nexpires_at = 2999-01-01', "invalid_request"),
        ("expires_at = 2001-01-01", "invalid_request"),
        ('[environments.live]\nreview = {}\nuses = {web = "latest"}', "pin_required"),
    ],
)
def test_it_refuses_the_settings_that_a_sync_refuses(cli, offline, shop, settings, code):
    edit(shop / "varstack.toml", 'uses = ["web"]', f'uses = ["web"]\n{settings}')
    cli("sync", shop, "--yes").failed(code)
    ran = offline("check", "--all", shop).failed("invalid_config")
    assert (code in ran.err, bool(re.search(r"varstack.toml:1\d", ran.err))) == (True, True)


def test_a_file_that_terraform_loads_unasked_is_read_though_no_pattern_names_it(offline, shop):
    (shop / "stacks/web/ports.auto.tfvars").write_text('subnets = "none"')
    assert "stacks/web/ports.auto.tfvars:1" in offline("check", "--all", shop).failed("type_mismatch").err


def test_it_loads_neither_flask_nor_sqlalchemy(shop):
    code = "import sys; sys.modules.update(flask=None, sqlalchemy=None); import varstack.__main__"
    ran = subprocess.run([sys.executable, "-c", code, "check", "--all", shop], capture_output=True, text=True)
    assert (ran.returncode, "all valid" in ran.stdout) == (0, True), ran.stderr
