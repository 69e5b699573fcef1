"""Rolling back part of a set, and purging only the past."""

import pytest

MAIN = "/environments/prod/sets/main"


@pytest.fixture
def good(team):
    """A revision, after which the secret was rotated and all else changed."""
    revision = team.patch_set("prod/main", {"password": {"value": "leaked"}}).ok()["revision"]
    later = {"password": {"value": "rotated"}, "size": {"value": 9}, "region": {"value": "us"}}
    team.patch(MAIN, {"variables": later, "rank": 5}).ok()
    return revision


def test_an_old_secret_that_comes_back_is_warned_of(team, good):
    answer = team.post(f"{MAIN}/rollback", {"revision": good}).ok()

    assert [found["variable"] for found in answer.diagnostics("secret_restored")] == ["password"]
    assert team.tfvars("prod", "app")["password"] == "leaked"


def test_a_secret_whose_note_alone_changed_is_not_warned_of(team, good):
    revision = team.head_revision()
    team.patch_set("prod/main", {"password": {"description": "Rotated"}}).ok()

    assert team.post(f"{MAIN}/rollback", {"revision": revision}).ok().diagnostics("secret_restored") == []


def test_secrets_can_be_kept_even_if_their_past_was_purged(team, good):
    team.patch_set("prod/main", {"newer": {"value": "x", "sensitive": True, "description": "Kept"}}).ok()
    team.post(f"{MAIN}/purge", {"variables": ["password"], "keep_current": True}).ok()

    answer = team.post(f"{MAIN}/rollback", {"revision": good, "keep_secrets": True}).ok()

    assert team.tfvars("prod", "app").json == {"password": "rotated", "region": "eu", "size": 3}
    assert (answer["rank"], answer["variables"]["newer"]["description"]) == (0, "Kept")


def test_only_the_variables_that_are_named_go_back(team, good):
    answer = team.post(f"{MAIN}/rollback", {"revision": good, "variables": ["region"]}).ok()

    assert team.tfvars("prod", "app").json == {"password": "rotated", "region": "eu", "size": 9}
    assert answer["rank"] == 5
    refusal = team.post(f"{MAIN}/rollback", {"revision": good, "variables": ["sise"]})
    assert 'Did you mean "size"?' in refusal.refused(422, "invalid_request")["detail"]


def test_a_purge_of_the_past_leaves_production_up(team, good):
    answer = team.post(f"{MAIN}/purge", {"variables": ["password"], "keep_current": True}).ok()

    assert (answer["impact"], team.tfvars("prod", "app")["password"]) == ([], "rotated")
    team.tfvars("prod", "app", revision=good).refused(410, "purged")
    team.post(f"{MAIN}/rollback", {"revision": good}).refused(410, "purged")
    assert team.get("/audit/verify")["ok"]
