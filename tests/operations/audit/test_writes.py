import csv
import io
import json

import pytest


def revisions(api, **filters):
    return [item["revision"] for item in api.items("/audit", limit=2, **filters)]


def test_an_item_says_who_when_why_before_and_after(team):
    writer = team.as_role("writer")
    answer = writer.patch_set("prod/main", {"size": {"value": 4}, "tags": {"value": {}}}, message="more")

    item = team.get("/audit")["items"][0]

    assert (item["actor"], item["actor_id"]) == ("writer", writer.get("/whoami")["id"])
    assert (item["action"], item["environment"], item["set"], item["message"]) == (
        "set.update",
        "prod",
        "main",
        "more",
    )
    assert (item["revision"], item["at"], item["request_id"]) == (
        answer["revision"],
        answer["at"],
        answer.headers["X-Request-Id"],
    )
    size, tags = item["changes"]
    assert (size["before"]["value"], size["after"]["value"], tags["before"]) == (3, 4, None)


def test_tokens_modules_and_settings_are_audited_too(team):
    made = team.post("/tokens", {"name": "deploy", "grants": [{"role": "reader"}]})
    team.delete(f"/tokens/{made['id']}").ok()
    team.environment("global", description="shared").ok()

    update, revoke, create = team.get("/audit", limit=3)["items"]

    assert (update["before"]["description"], update["after"]["description"]) == ("", "shared")
    assert (revoke["action"], revoke["subject"], create["after"]["grants"][0]["role"]) == (
        "token.revoke",
        "deploy",
        "reader",
    )
    assert made["token"] not in team.get("/audit").text
    assert [item["subject"] for item in team.items("/audit", module="app", action="module.upload")] == [
        "1.0.0"
    ]


def test_each_filter_narrows(team):
    writer = team.as_role("writer")
    first = writer.patch_set("prod/main", {"tags": {"value": {}}, "size": {"value": 4}})
    second = team.put_set("staging/other", {"tags": {}})
    both = [second["revision"], first["revision"]]

    assert revisions(team, actor="writer") == revisions(team, action="set.update") == [first["revision"]]
    assert (
        revisions(team, set="other")
        == revisions(team, variable="tags", environment="staging")
        == [second["revision"]]
    )
    assert revisions(team, variable="tags") == revisions(team, since=first["at"]) == both
    assert revisions(team, since=first["at"], until=second["at"]) == [first["revision"]]
    assert [change["variable"] for change in team.get("/audit", variable="size")["items"][0]["changes"]] == [
        "size"
    ]


def test_inherited_finds_changes_in_ancestors_while_they_were_ancestors(team):
    reader = team.as_role("reader", environments=["prod"])
    inherited = team.patch_set("global/main", {"password": {"value": "a"}})["revision"]
    private = team.put_set("global/own", {"password": "b"}, inheritable=False)["revision"]
    question = {"environment": "prod", "variable": "password", "inherited": True}
    assert revisions(team, **question) == [private, inherited]

    team.environment("prod").ok()
    team.patch_set("global/main", {"password": {"value": "c"}}).ok()

    assert revisions(reader, **question) == [inherited]
    assert revisions(reader, environment="prod", variable="password") == []


def test_a_reader_sees_its_environments_and_uploads_but_no_tokens(team):
    reader = team.as_role("reader", environments=["pro*"])

    seen = {(item["action"], item["environment"]) for item in reader.items("/audit", limit=1)}

    assert seen == {("module.upload", None), ("environment.create", "prod"), ("set.create", "prod")}


def test_a_reader_of_many_environments_sees_them_all(api):
    api.post(
        "/changes", {"environments": {f"{kind}-{number}": {} for kind in "ab" for number in range(30)}}
    ).ok()

    seen = api.as_role("reader", environments=["a-*"]).items("/audit", limit=7)

    assert sorted(item["environment"] for item in seen) == sorted(f"a-{number}" for number in range(30))


def test_an_export_streams_every_item(team, monkeypatch):
    monkeypatch.setattr("varstack.operations.audit.search.EXPORT_PAGE", 2)

    exported = team.get("/audit", format="ndjson", limit=1)

    assert [json.loads(line) for line in exported.text.splitlines()] == team.items("/audit")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1"])
def test_a_cell_stays_text_in_a_spreadsheet(team, text):
    team.patch_set("prod/main", {"region": {"raw": text}}, message=f'{text}\n"quoted",').ok()

    row = next(csv.DictReader(io.StringIO(team.get("/audit", format="csv").text)))

    assert (row["variable"], row["after"], row["message"]) == ("region", f"'{text}", f'\'{text}\n"quoted",')
