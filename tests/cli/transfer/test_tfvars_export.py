from decimal import Decimal

import pytest

MODULE = """
variable "zones" { type = list(string) }
variable "size" { type = number }
variable "label" {}
variable "tags" { type = map(string) }
variable "note" { type = string }
variable "ratio" { type = number }
variable "password" { sensitive = true }
"""
LONG = Decimal("0." + "123456789" * 9)


@pytest.fixture
def stored(api):
    api.upload("app", MODULE).ok()
    api.environment("global", supplied={"app": ["image"]}).ok()
    api.put_set("global/main", {"tags": {"team": "core"}, "ratio": LONG}).ok()
    api.environment("prod", inherits=["global"], uses={"app": "1.0.0"}, workspace="live").ok()
    entries = {
        "zones": {"raw": '["a",\n"b"]', "description": "Two,\nfor safety."},
        "size": {"raw": "3"},
        "label": {"raw": '["text"]'},
        "tags": {"value": {"for": "${x}"}, "merge": True},
        "note": {"hcl": 'true\n? "a" : "b"'},
        "password": {"value": "hunter2"},
    }
    api.put_set("prod/app", entries=entries, modules=["app"], rank=2).ok()
    return api


def test_it_writes_tfvars_with_comments_and_without_secrets(cli, stored, tmp_path):
    cli("export", tmp_path, "--format", "tfvars").ok()

    text = (tmp_path / "envs/prod/app.tfvars").read_text()
    assert ('# Two,\n# for safety.\nzones = ["a",\n"b"]\n' in text, "\nsize = 3\n" in text) == (True, True)
    assert "hunter2" not in text
    cli("export", tmp_path, "--format", "tfvars").failed("folder_in_use")


@pytest.mark.parametrize("options", [[], ["--reveal"], ["-e", "prod"]])
def test_syncing_it_changes_no_final_value(cli, stored, tmp_path, options):
    before = stored.tfvars("prod", "app").json, stored.get("/environments/global").json
    cli("export", tmp_path, "--format", "tfvars", *options).ok()

    cli("sync", tmp_path, "--yes", "--adopt").ok()

    assert (stored.tfvars("prod", "app").json, stored.get("/environments/global").json) == before
    entries = stored.get("/environments/prod/sets/app")["variables"]
    assert (entries["zones"]["description"], entries["tags"]["merge"]) == ("Two,\nfor safety.", True)
    assert 'workspace = "live"' in (tmp_path / "varstack.toml").read_text()


def test_the_json_export_carries_the_later_fields_of_an_environment(cli, stored, tmp_path):
    cli("export", tmp_path).ok()
    assert cli("import", tmp_path, "--dry-run", "--json").json["environments"] == []
    stored.patch("/environments/prod", {"workspace": None}).ok()
    cli("import", tmp_path, "--yes").ok()
    assert stored.get("/environments/prod")["workspace"] == "live"
