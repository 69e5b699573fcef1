"""Following a value from its environment to wherever it went."""

from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import func, select

from tests.support.modules import variable
from varstack.store.read_log import read_tables

COPY = {"copy_of": {"environment": "prod", "set": "main", "variable": "password"}}


@pytest.fixture(autouse=True)
def _secret(team):
    team.patch_set("prod/main", {"password": {"value": "hunter2"}, "tags": {"value": {"a": "1"}}}).ok()


def test_a_copy_shows_under_its_source_and_tells_nothing_else_of_where_it_went(team):
    team.put_set("staging/main", {"key": "older", "other": 1}, description="Private").ok()
    team.patch_set("staging/main", {"key": COPY, "other": {"value": 2}}).ok()
    auditor = team.as_role("reader", environments=["prod"])

    for narrowed in ({}, {"variable": "password"}, {"set": "main", "module": "app"}):
        item = auditor.items("/audit", environment="prod", limit=1, **narrowed)[0]
        (change,) = item["changes"]
        assert (item["environment"], item["after"], change["before"]) == ("staging", None, None)
        assert (change["variable"], change["copy_of"], change["after"]["redacted"]) == (
            "key",
            COPY["copy_of"],
            True,
        )
    assert {item["environment"] for item in auditor.items("/audit", environment="prod", variable="size")} == {
        "prod"
    }
    assert {item["environment"] for item in auditor.items("/environments/prod/sets/main/history")} == {"prod"}
    (read,) = auditor.items("/audit/reads", environment="prod", variable="password", revealed=True)
    assert read["action"] == "set.copy"


def test_a_previewed_copy_is_no_read(team):
    team.post("/changes", {"sets": {"staging/main": {"variables": {"key": COPY}}}}, dry_run=True).ok()

    assert team.items("/audit/reads") == []


def test_reads_through_a_descendant_are_found_from_the_ancestor(team):
    for child in ("heir", "overrider"):
        team.environment(child, inherits=["prod"]).ok()
    team.put_set("overrider/main", {"password": "own"}, {"tags": {"value": {"b": "2"}, "merge": True}}).ok()
    for environment in ("prod", "heir", "overrider", "staging"):
        team.tfvars(environment, "app").ok()

    def readers(api=team, **query):
        return {item["environment"] for item in api.items("/audit/reads", environment="prod", **query)}

    assert readers(variable="password") == {"prod"}
    assert readers(variable="password", descendants=True) == {"prod", "heir"}
    assert readers(variable="tags", descendants=True) == {"prod", "heir", "overrider"}
    assert readers(team.as_role("reader", environments=["prod", "heir"]), descendants=True) == {
        "prod",
        "heir",
    }
    team.get("/audit/reads", descendants=True).refused(422, "invalid_request")


def test_every_answer_that_held_tfvars_is_found_as_one(team):
    team.tfvars("prod", "app").ok()
    team.resolve("prod", "app", reveal=True).ok()
    team.resolve("prod", "app").ok()

    def found(**query):
        return [(item["action"], item.get("tfvars", False)) for item in team.items("/audit/reads", **query)]

    assert found(action="tfvars") == found(revealed=True) == [("resolve", True), ("tfvars", True)]
    assert found(action="resolve") == [("resolve", False), ("resolve", True)]


def test_a_module_finds_its_uploads_its_pins_and_the_sets_that_apply_to_it(team):
    team.upload("dns", variable("zone", "default = 1")).ok()
    since = team.head_revision()
    team.put_set("prod/dns", {"zone": 2}, modules=["d*"]).ok()
    team.put_set("prod/app", {"size": 2}, modules=["app"]).ok()
    team.patch("/environments/prod", {"uses": {"dns": "1.0.0"}}).ok()
    team.patch("/environments/prod", {"description": "Live"}).ok()

    items = team.items("/audit", module="dns", limit=1)

    assert [(item["action"], item["set"]) for item in items if item["revision"] >= since] == [
        ("environment.update", None),
        ("set.create", "dns"),
        ("module.upload", None),
    ]


def test_all_of_an_old_read_goes_and_a_newer_one_stays_whole(team, service):
    log = service.store.read_log

    def rows():
        tables = (read_tables.reads, read_tables.read_kinds, read_tables.origins)
        return [log.database.rows(select(func.count()).select_from(table))[0][0] for table in tables]

    team.tfvars("staging", "app").ok()
    between = datetime.now(UTC)
    team.tfvars("prod", "app").ok()
    newer = team.items("/audit/reads")[:1]

    log.expire(between)
    assert (team.items("/audit/reads"), rows()) == (newer, [1, 1, len(newer[0]["variables"])])
    log.expire(between + timedelta(days=1))
    assert rows() == [0, 0, 0]
