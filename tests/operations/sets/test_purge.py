import subprocess

import pytest
from sqlalchemy import select

from tests.support.api import Api
from varstack.server.app import create_app
from varstack.store.state import tables

MAIN = "/environments/prod/sets/main"


@pytest.fixture
def revisions(team):
    """Of two versions of a value."""
    return [
        team.patch_set("prod/main", {"region": {"value": value}})["revision"]
        for value in ("leaked-1", "leaked-2")
    ]


def purge(api, **options):
    return api.post(f"{MAIN}/purge", {"variables": ["region"]}, **options)


def test_every_version_becomes_unreadable_in_every_process_and_the_chain_stays_whole(
    team, revisions, open_service
):
    other = Api.of_app(create_app(open_service()))
    assert other.tfvars("prod", "app", revision=revisions[0])["region"] == "leaked-1"

    answer = purge(team).ok()

    for revision in revisions:
        other.tfvars("prod", "app", revision=revision).refused(410, "purged")
        other.post(f"{MAIN}/rollback", {"revision": revision}).refused(410, "purged")
        assert other.get(MAIN, revision=revision, reveal=True)["variables"]["region"]["purged"]
    assert "leaked" not in answer.text + other.get("/audit").text
    assert other.tfvars("prod", "app").json == {"region": "eu", "size": 3}
    assert other.get("/audit/verify")["ok"]


def test_a_past_answer_that_does_not_need_the_value_stays(team, revisions):
    purge(team).ok()

    assert team.tfvars("prod", "app", {"values": {"region": "us"}}, revision=revisions[0])["size"] == 3


def test_a_deleted_environment_can_be_purged(team, revisions):
    team.delete("/environments/prod").ok()

    purge(team).ok()

    team.tfvars("prod", "app", revision=revisions[1]).refused(410, "purged")


def test_a_dry_run_or_a_misspelt_name_destroys_nothing(team, revisions):
    purge(team, dry_run=True).ok()
    team.post(f"{MAIN}/purge", {"variables": ["region", "regoin"]}).refused(422, "invalid_request")

    assert team.tfvars("prod", "app", revision=revisions[0])["region"] == "leaked-1"


def test_a_purge_points_to_copies(team, revisions):
    team.put_set(
        "staging/main",
        entries={"region": {"copy_of": {"environment": "prod", "set": "main", "variable": "region"}}},
    ).ok()

    assert "staging/main" in purge(team).diagnostics("copy_remains")[0]["summary"]


@pytest.mark.parametrize("database", ["sqlite"])
def test_the_destroyed_keys_leave_the_files(team, revisions, service, tmp_path):
    rows = service.store.database.rows(select(tables.sealed).where(tables.sealed.c.revision.in_(revisions)))

    def on_disk():
        # Another process reads them: closing a file here would drop SQLite's locks on it.
        content = subprocess.run(
            ["cat", *(tmp_path / "data").glob("varstack.db*")], capture_output=True
        ).stdout
        return [row.wrapped_key in content for row in rows]

    assert on_disk() == [True, True]
    purge(team).ok()
    assert on_disk() == [False, False]


def test_a_purge_names_the_other_sets_that_held_the_name(team):
    for text in ("first", "second"):
        team.patch_set("prod/main", {"password": {"value": text}}).ok()
        override = {"password": {"value": text + "!", "expires_at": "2999-01-01"}}
        team.patch("/environments/prod/values", {"variables": override}).ok()
    body = {"variables": ["password"], "keep_current": True}

    assert "main, temporary" in team.post("/environments/prod/sets/other/purge", body).refused(
        422, "invalid_request"
    )["detail"].replace(" and", ",")
    warning = team.post("/environments/prod/sets/main/purge", body).ok()["diagnostics"][0]
    assert (warning["code"], "prod/temporary" in warning["summary"]) == ("not_purged", True)
    assert "not_purged" not in team.post("/environments/prod/sets/temporary/purge", body).ok().text
