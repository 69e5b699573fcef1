"""`varstack outputs`, and expressions in the other commands."""

import json

import pytest

from tests.support.outputs import served, stacks, store

PAIR = ("-e", "prod", "-m", "network")
PRINTED = json.dumps(
    {
        "vpc_id": {"sensitive": False, "type": "string", "value": "vpc-1"},
        "key": {"sensitive": True, "type": "string", "value": "hunter2"},
    }
)


@pytest.fixture(autouse=True)
def _stacks(api):
    stacks(api)


def test_explain_shows_the_chain_down_to_the_publication(cli, api):
    cli(
        "set",
        "-e",
        "prod",
        "id=output.network.vpc_id",
        'name="${var.id}-${environment.name}"',
        "--as",
        "expr",
    ).ok()
    assert "waiting for network" in cli("status", "-e", "prod").ok().out
    assert "wave 1, after network" in cli("affected", "-e", "prod").ok().out
    assert "output.network.vpc_id (no value) not published" in cli("explain", "name", "-e", "prod").words
    revision = cli("outputs", "publish", *PAIR, "--json", stdin=PRINTED).ok().json["revision"]

    lines = cli("explain", "name", "-e", "prod").ok().words

    assert lines[0] == 'name = "vpc-1-prod"'
    assert lines[-5:] == [
        'expr "${var.id}-${environment.name}"',
        'var.id "vpc-1" from set prod/main',
        "expr output.network.vpc_id",
        f'output.network.vpc_id "vpc-1" from network in prod, published by admin, revision {revision}',
        'environment.name "prod"',
    ]


def test_a_sensitive_output_is_sent_only_if_it_is_named(cli, api, tmp_path):
    store(api, password="output.network.key").ok()
    (tmp_path / "outputs.json").write_text(PRINTED, "utf-16")
    assert (
        "not sent without --publish: key"
        in cli("outputs", "publish", tmp_path / "outputs.json", *PAIR).ok().out
    )
    assert "(sensitive, and not sent)" in cli("outputs", "-e", "prod").ok().out
    cli("outputs", "publish", *PAIR, "--publish", "key", stdin=PRINTED).ok()
    assert (served(api), "hunter2" in cli("outputs", "list", *PAIR).ok().out) == (
        {"password": "hunter2"},
        False,
    )
    cli("outputs", "purge", "key", *PAIR, "--yes").ok()
    cli("outputs", "withdraw", *PAIR).ok()
    assert cli("outputs", "list", *PAIR, "--json").ok().json["items"] == []
    audit = cli("audit", "writes", "-e", "prod", "--action", "outputs.publish").ok().words
    assert [line for line in audit if line[:1] in ("+", "~")] == ["~ key", "+ key", "+ vpc_id"]


@pytest.mark.parametrize(
    "text", ["", "{}", "[]", 'vpc_id = "vpc-1"', '{"vpc_id": "vpc-1"}', '{"key": {"value": 1}}']
)
def test_what_is_not_terraforms_json_is_refused(cli, api, text):
    head = api.head_revision()
    assert (cli("outputs", "publish", *PAIR, stdin=text).status, api.head_revision()) == (1, head)


@pytest.mark.parametrize("form", ["json", "tfvars"])
def test_an_export_keeps_expressions(cli, api, tmp_path, form):
    heredoc = "<<-EOT\n  ${var.size} in ${environment.name}\n  EOT\n"
    store(
        api, name={"expr": heredoc, "description": "Derived."}, size="var.base\n+ 1", base={"value": 2}
    ).ok()
    before = served(api)
    cli("export", tmp_path, "--format", form).ok()
    store(api, name=None, size=None).ok()

    cli(*(["import"] if form == "json" else ["sync", "--adopt"]), tmp_path, "--yes").ok()

    entry = api.get("/environments/prod/sets/main")["variables"]["name"]
    assert (served(api), entry["expr"], entry["description"]) == (before, heredoc, "Derived.")
    assert (tmp_path / "envs/prod/main.varstack.hcl").exists() == (form == "tfvars")
