import json
import stat
from decimal import Decimal

import pytest

from tests.support.api import ADMIN_TOKEN
from tests.support.command_line import CommandLine, write_files
from tests.support.server import Server

MODULE = 'variable "password" { sensitive = true }'
ODD = 'a"b\\c\n\r\t\x00\x1b\x85\u2028\ufeff ${x} %{y} ##[z] e\u0301 😀 '
ENTRIES = {
    "long": {
        "value": [
            Decimal("0." + "123456789" * 30),
            10**200 + 1,
            Decimal("1.10"),
            Decimal("-0"),
            Decimal("1e-30"),
        ]
    },
    "odd": {"value": {ODD: ODD, "": [], "redacted": True}, "description": "Twö\nlines", "merge": True},
    "nothing": {"value": None},
    "no": {"value": False},
    "expression": {"hcl": "<<-EOT\n  a $${b}\n  EOT\n"},
    "text": {"raw": ODD},
    "empty": {"raw": ""},
    "größe-1": {"value": 0},
    "password": {"value": "prod-hunter2"},
    "flagged": {"raw": "flagged-hunter2", "sensitive": True, "description": "Rotate it"},
    "reference": {"secret_ref": {"store": "vault", "path": "apps/a", "key": "k", "version": 3}},
    "newest": {"secret_ref": {"store": "vault", "path": "apps/b", "key": "k"}},
}


def furnish(api, url):
    """What an export names but doesn't hold. No secret is read, so the store's address is never called."""
    api.upload("app", MODULE).ok()
    api.upload("dns", "").ok()
    store = {"kind": "vault-kv2", "url": url, "mount": "kv", "auth": {"token": "t"}}
    api.put("/secret-stores/vault", {**store, "allow": [{"environments": ["*"], "paths": ["apps"]}]}).ok()


@pytest.fixture
def source(api, cli):
    furnish(api, cli.settings["VARSTACK_URL"])
    api.environment("zone", description=ODD.replace("\x00", ""), heirs=["pr-*"]).ok()
    api.environment("global").ok()
    policy = {"errors": ["shadowed"], "require_explicit": ["size*"]}
    api.environment(
        "prod", inherits=["zone", "global"], uses={"app": "1.0.0", "dns": "latest"}, policy=policy
    ).ok()
    api.put_set("prod/main", entries=ENTRIES).ok()
    api.put_set("zone/rules.v1", {"a": 1}, tier="enforced", rank=-3, modules=["d*"], inheritable=False).ok()
    api.put_set("global/empty", tier="fallback", description="Nothing yet").ok()
    return api


@pytest.fixture
def empty(tmp_path):
    """Another service, under gunicorn."""
    settings = {"VARSTACK_DATA_DIR": str(tmp_path / "other"), "VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN}
    with Server(settings, tmp_path / "other.log", "--workers", "1") as server:
        yield server


def state(api):
    """All that is stored, secrets too, without when and by whom. Numbers are compared as they are spelt."""

    def read(path, **query):
        return json.loads(
            api.get(path, **query).ok().text, parse_float=number, parse_int=number, object_hook=unstamped
        )

    def number(text):
        return ("number", text)

    def unstamped(found):
        return {name: part for name, part in found.items() if name not in ("revision", "actor", "at")}

    paths = [f"/environments/{found['name']}" for found in api.items("/environments")]
    sets = [f"{path}/sets/{found['name']}" for path in paths for found in api.items(f"{path}/sets")]
    return [*map(read, paths), *(read(path, reveal=True) for path in sets)]


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_an_export_reads_back_into_an_empty_service(cli, source, empty, tmp_path):
    other, plain, whole = CommandLine(empty.url), tmp_path / "plain", tmp_path / "whole"
    cli("export", plain).ok()
    cli("export", whole, "--reveal").ok()

    assert "app 1.0.0, dns latest" in other("import", plain, "-y").failed("unknown_module").err
    furnish(empty.api, cli.settings["VARSTACK_URL"])
    ran = other("import", plain, "-y", "--json").ok()
    assert ran.json["secrets_lacking"] == ["flagged in prod/main", "password in prod/main"]
    expected = state(source)
    (main,) = (found for found in expected if found["name"] == "main")
    del main["variables"]["flagged"], main["variables"]["password"]
    assert state(empty.api) == expected

    other("import", whole, "-y").ok()
    assert state(empty.api) == state(source)


def test_secrets_are_left_out_and_named(cli, source, tmp_path):
    ran = cli("export", tmp_path / "out").ok()

    assert not any(b"hunter2" in path.read_bytes() for path in files_in(tmp_path / "out"))
    assert "Left out 2 secrets: flagged in prod/main, password in prod/main." in ran.out
    assert "secret stores vault" in ran.out
    assert source.items("/audit/reads") == []


def test_secrets_that_are_asked_for_are_in_private_files(cli, source, tmp_path):
    cli("export", tmp_path / "out").ok()
    cli("export", tmp_path / "out", "--reveal").ok()

    assert b"prod-hunter2" in (tmp_path / "out/environments/prod/sets/main.json").read_bytes()
    assert {stat.S_IMODE(path.stat().st_mode) for path in files_in(tmp_path / "out")} == {0o600}


def test_a_reader_exports_what_it_may_see_but_no_secret(cli, source, tmp_path):
    token = source.as_role("reader", environments=["prod"]).token

    cli("export", tmp_path / "out", "--reveal", VARSTACK_TOKEN=token).failed("forbidden")
    assert not (tmp_path / "out").exists()
    summary = cli("export", tmp_path / "out", "--json", VARSTACK_TOKEN=token).ok().json
    assert (summary["sets"], summary["needs"]["environments"]) == (["prod/main"], ["global", "zone"])


def test_importing_an_export_where_it_came_from_changes_nothing(cli, source, tmp_path):
    cli("export", tmp_path / "out").ok()

    ran = cli("import", tmp_path / "out").ok()

    assert (ran.words, ran.err) == (["Nothing to change."], "")


def test_an_import_undoes_later_changes_but_never_wipes_a_secret(cli, source, tmp_path):
    cli("export", tmp_path / "out").ok()
    secrets = {
        name: {"value": "later", "sensitive": True} for name in ("password", "added", "text", "newest")
    }
    source.patch_set("prod/main", secrets).ok()
    expected = state(source)
    source.patch_set("prod/main", {"no": None, "extra": {"value": 1}, "odd": {"merge": False}}).ok()
    source.put_set("global/empty", {"a": 1}, rank=4).ok()
    source.environment("zone").ok()

    ran = cli("import", tmp_path / "out", "-y").ok()

    assert state(source) == expected
    assert "added in prod/main, newest in prod/main, text in prod/main" in ran.err


def test_a_new_export_replaces_an_earlier_one_and_nothing_else(cli, source, tmp_path):
    out = write_files(tmp_path / "out", {"README.md": ""})
    cli("export", out).ok()
    source.delete("/environments/prod").ok()
    source.delete("/environments/zone/sets/rules.v1").ok()

    cli("export", out, "-e", "zone").ok()
    assert [path.name for path in (out / "environments/zone").iterdir()] == ["environment.json"]
    assert (out / "environments/prod/sets/main.json").exists()
    cli("export", out).ok()
    assert ((out / "environments/prod").exists(), (out / "README.md").exists()) == (False, True)

    cli("export", write_files(tmp_path / "theirs", {"environments/a": ""})).failed("folder_in_use")


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("varstack.json", '{"format": 2}', "invalid_file"),
        ("varstack.json", '{"format": 1, "incomplete": true}', "invalid_file"),
        ("environments/prod/sets/main.json", '{"variables": {"a": hunter2}}', "invalid_file"),
        ("environments/prod/sets/main.json", '{"variables": {"a": "hunter2"}}', "invalid_file"),
        ("environments/prod/sets/main.json", '{"teir": "enforced", "modules": 1}', "invalid_request"),
        ("environments/prod/environment.json", "[]", "invalid_file"),
        ("environments/new/sets/main.json", "{}", "file_error"),
    ],
)
def test_a_damaged_export_is_refused(cli, source, tmp_path, name, text, code):
    cli("export", tmp_path / "out").ok()
    head = source.head_revision()

    ran = cli("import", write_files(tmp_path / "out", {name: text}), "-y").failed(code)

    assert ("hunter2" in ran.err, source.head_revision()) == (False, head)
