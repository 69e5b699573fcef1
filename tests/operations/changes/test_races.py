"""A rival write lands between a write's check and its lock."""

import pytest

from tests.support.modules import APP, variable
from varstack.operations.changes import apply


@pytest.fixture
def overtake(monkeypatch):
    """Takes the rival write, to be made once the next write has been checked."""

    def arrange(rival):
        real = apply.locked

        def locked(*arguments):
            monkeypatch.setattr("varstack.operations.changes.apply.locked", real)
            rival().ok()
            return real(*arguments)

        monkeypatch.setattr("varstack.operations.changes.apply.locked", locked)

    return arrange


def test_two_patches_both_hold(team, overtake):
    overtake(lambda: team.patch_set("prod/main", {"a": {"value": 1}}))

    answer = team.patch_set("prod/main", {"b": {"value": 2}}).ok()

    assert sorted(answer["variables"]) == ["a", "b", "size"]
    assert team.get("/audit/verify")["ok"]


def test_if_match_is_judged_under_the_lock(team, overtake):
    tag = team.get("/environments/prod/sets/main").headers["ETag"]
    overtake(lambda: team.patch_set("prod/main", {"a": {"value": 1}}))

    team.patch_set("prod/main", {"b": {"value": 2}}, headers={"If-Match": tag}).refused(412, "etag_mismatch")


def test_two_writes_cannot_close_a_cycle(api, overtake):
    api.post("/changes", {"environments": {"a": {}, "b": {}}}).ok()
    overtake(lambda: api.environment("a", inherits=["b"]))

    api.environment("b", inherits=["a"]).refused(422, "inheritance_cycle")


def test_a_name_that_just_became_ephemeral_is_not_stored(team, overtake):
    overtake(lambda: team.upload("app", APP + variable("key", "ephemeral = true"), "2.0.0"))

    team.patch_set("prod/main", {"key": {"value": "hunter2"}}).refused(422, "ephemeral_not_storable")


def test_a_rollback_does_not_undo_a_purge(team, overtake):
    main = "/environments/prod/sets/main"
    revision = team.patch_set("prod/main", {"size": None})["revision"] - 1
    overtake(lambda: team.post(f"{main}/purge", {"variables": ["size"]}))

    team.post(f"{main}/rollback", {"revision": revision}).refused(410, "purged")
