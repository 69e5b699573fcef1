"""`history`, `rollback` and `audit`."""

import csv
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path


def test_history_shows_who_changed_a_variable_and_why(cli, company):
    company.patch_set("prod/main", {"size": {"value": 6}, "other": {"value": 1}}, message="Grow").ok()

    words = cli("history", "size", "-e", "prod").ok().words

    assert re.fullmatch(rf"revision {company.head_revision()} \S+Z admin set.update prod/main Grow", words[0])
    assert words[1::2] == ["~ size 5 -> 6", "+ size 5"]
    assert cli("history", "size", "-e", "prod", "--all").ok().words[-1] == "+ size 2"


def test_a_list_that_is_cut_says_so(cli, company):
    cut, whole = cli("audit", "-n", "2", "--json").ok(), cli("audit", "-n", "0", "--json").ok()

    assert (cut.json["items"], "--limit 0" in cut.err) == (whole.json["items"][:2], True)
    assert (whole.json["items"], whole.err) == (company.items("/audit"), "")


def test_rollback_brings_back_a_deleted_set(cli, company):
    revision, values = company.head_revision(), company.tfvars("prod", "app").json
    company.delete("/environments/prod/sets/main", force=True).ok()

    ran = cli("rollback", revision, "-e", "prod").ok()

    assert (company.tfvars("prod", "app").json, "hunter2" in ran.out) == (values, False)


def test_audit_shows_every_kind_of_change_and_takes_filters(cli, company):
    company.as_role("writer").patch_set("prod/main", {"size": {"value": 6}}).ok()

    everything = cli("audit", "--since", "1h").ok().out
    assert all(
        action in everything for action in ("module.upload app 1.0.0", "token.create writer", "(inherits)")
    )
    assert cli("audit", "writes", "--actor", "writer", "-e", "prod").ok().words[1:] == ["~ size 5 -> 6"]
    assert cli("audit", "--until", "1h").ok().words == ["No change matches."]


def test_reads_show_who_saw_a_secret(cli, company):
    company.as_role("resolver").tfvars("prod", "app").ok()

    row = cli("audit", "reads", "--variable", "password").ok().words[1]

    assert re.fullmatch(r"\S+Z resolver tfvars prod app 1.0.0 \d+ secrets revealed", row)


def test_verify_fails_once_a_row_is_changed(cli, company, environ):
    head = cli("audit", "verify", "--json").ok().json["head"]
    assert head in cli("audit", "verify", "--head", head).ok().out

    with closing(sqlite3.connect(Path(environ["VARSTACK_DATA_DIR"], "varstack.db"))) as database, database:
        database.execute("UPDATE revisions SET actor = 'forged' WHERE revision = 2")

    cli("audit", "verify").failed("tampered")


def test_export_writes_csv_or_ndjson(cli, company, tmp_path):
    cli("audit", "export", "-e", "prod", "-o", tmp_path / "audit.csv").ok()
    lines = cli("audit", "export", "--json").ok().out.splitlines()

    assert (tmp_path / "audit.csv").read_bytes().decode() == company.get(
        "/audit", environment="prod", format="csv"
    ).text
    assert list(map(json.loads, lines)) == company.items("/audit")
    assert "revealed" in next(csv.reader(cli("audit", "export", "--reads").ok().out.splitlines()))


def test_a_message_cannot_command_a_terminal_or_a_runner(cli, company):
    company.patch_set("prod/main", {"size": {"value": 6}}, message="a\n::error::b\x1b[2J##[error]").ok()

    for words in (("audit",), ("audit", "--json"), ("audit", "export")):
        shown = cli(*words, GITHUB_ACTIONS="true").ok().out
        assert "error" in shown
        assert not re.search(r"(?m)^\s*::|##\[|\x1b", shown)
