"""An export carries what environments, sets and entries have gained since the first release."""

import json

import msgspec
import pytest

from tests.support.api import Api
from tests.support.command_line import CommandLine, served
from varstack.model.environments.environment import EnvironmentSettings
from varstack.operations.views.sets import EntryView
from varstack.server.app import create_app

END = "2999-01-01T00:00:00Z"
HOME = "https://git.example.com/acme/shop"
SETTINGS = {
    "description": "All of them",
    "inherits": ["global"],
    "heirs": ["pr-*"],
    "uses": {"app": "1.0.0"},
    "policy": {"errors": ["shadowed"], "require_explicit": ["a"]},
    "workspace": "live",
    "supplied": {"app": ["image"]},
    "expires_at": END,
    "advisory": True,
    "record_inputs": ["image"],
    "retired": ["old"],
    "review": {"approvals": 2, "exempt": ["admin"]},
}
ENTRY = {
    "value": {"a": 1},
    "description": "Why",
    "merge": True,
    "file": "a.tfvars",
    "expires_at": END,
    "promote": False,
}
STAMP = {"revision", "actor", "at"}


@pytest.fixture
def exported(api, cli, tmp_path):
    api.upload("app", 'variable "a" { default = {} }').ok()
    api.environment("global").ok()
    api.put_set("global/main", {"a": {}}).ok()
    api.environment("prod", **SETTINGS).ok()
    api.put(
        "/environments/prod/sets/main", {"variables": {"a": ENTRY}, "managed_by": HOME}, managed_by=HOME
    ).ok()
    cli("export", tmp_path / "export").ok()
    return tmp_path / "export"


def test_these_tests_know_every_field():
    assert SETTINGS.keys() == {found.name for found in msgspec.structs.fields(EnvironmentSettings)}
    others = {
        "hcl",
        "expr",
        "raw",
        "patch",
        "secret_ref",
        "redacted",
        "purged",
        "placeholder",
        "sensitive",
        *STAMP,
    }
    assert ENTRY.keys() == {found.name for found in msgspec.structs.fields(EntryView)} - others


def test_an_empty_service_gets_them_all(exported, open_service, fresh):
    app = create_app(open_service(**fresh))
    other = Api.of_app(app)
    other.upload("app", 'variable "a" { default = {} }').ok()

    with served(app) as url:
        CommandLine(url)("import", exported, "--yes").ok()

    found = other.get("/environments/prod/sets/main")
    assert SETTINGS.items() <= other.get("/environments/prod").json.items()
    assert ENTRY.items() <= found["variables"]["a"].items()
    assert found["managed_by"] == HOME


def test_an_import_takes_back_what_was_set_since(api, cli, exported):
    assert not cli("import", exported, "--dry-run", "--json").ok().json["changed"]
    before = api.get("/environments/global").json
    api.patch("/environments/global", {"workspace": "blue", "supplied": {"*": ["a"]}, "advisory": True}).ok()
    api.patch_set("global/main", {"a": {"expires_at": END, "promote": False}}).ok()

    cli("import", exported, "--yes").ok()

    assert {
        name for name, value in api.get("/environments/global").json.items() if before[name] != value
    } <= STAMP
    assert not api.get("/environments/global/sets/main")["variables"]["a"].keys() & {"expires_at", "promote"}


def test_an_export_that_lacks_a_later_field_leaves_it(api, cli, exported):
    (exported / "environments/prod/environment.json").write_text(json.dumps({"uses": {"app": "1.0.0"}}))
    cli("import", exported, "--yes").ok()

    assert api.get("/environments/prod")["review"] == SETTINGS["review"]


@pytest.mark.parametrize(
    ("file", "name"), [("environment.json", "prod"), ("sets/main.json", "a in prod/main")]
)
def test_what_has_expired_meanwhile_is_left_out(api, cli, exported, file, name):
    api.delete("/environments/prod", force=True).ok()
    path = exported / "environments/prod" / file
    path.write_text(path.read_text().replace("2999", "2001"))

    assert f"passed: {name}." in cli("import", exported, "--yes").ok().err
