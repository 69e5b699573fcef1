"""Writes by hand, where a repository keeps a value."""

import pytest

from tests.support.syncing import SHOP, repository, sync, uses, values

FILES = repository(
    ["app"],
    {"global": {}, "prod": uses("app", inherits=["global"])},
    values("prod/app", size=3, password="leaked") | values("global/common", force_destroy=False),
)
LATER = "2999-01-01"


@pytest.fixture
def synced(api):
    sync(api, FILES).ok()
    return api


@pytest.mark.parametrize(
    "entries",
    [{"size": {"value": 9}}, {"size": None}, {"other": {"value": 1}}, {"password": {"value": "new"}}],
)
def test_a_kept_set_is_changed_only_by_its_repository_or_by_force(synced, entries):
    for options in ({}, {"managed_by": "another"}):
        refusal = synced.patch_set("prod/app", entries, **options).refused(409, "managed_elsewhere")
        assert (refusal["managed_by"], "prod/app.tfvars" in refusal["detail"]) == (
            SHOP,
            "other" not in entries,
        )
    assert synced.patch_set("prod/app", entries, force=True).ok()["managed_by"] == SHOP


def test_a_kept_secret_is_not_purged_while_its_file_would_bring_it_back(synced):
    refusal = synced.post("/environments/prod/sets/app/purge", {"variables": ["password"]})
    assert "prod/app.tfvars" in refusal.refused(409, "managed_elsewhere")["detail"]


def test_a_kept_set_takes_other_secrets_but_cannot_be_moved_or_deleted(synced):
    synced.patch_set("prod/app", {"token": {"value": "t", "sensitive": True}}).ok()
    synced.patch("/environments/prod/sets/app", {"rank": -9}).refused(409, "managed_elsewhere")
    synced.delete("/environments/prod/sets/app").refused(409, "managed_elsewhere")
    synced.delete("/environments/prod").refused(409, "managed_elsewhere")


def test_a_kept_set_can_be_sent_back_as_it_was_read(synced):
    path = "/environments/prod/sets/app"
    read = synced.get(path).json
    for entry in read["variables"].values():
        del entry["file"]
    assert not synced.put(path, read).ok()["changed"]


@pytest.mark.parametrize(
    ("place", "name", "settings", "file"),
    [
        ("prod/main", "size", {}, "prod/app.tfvars"),
        ("prod/main", "password", {}, "prod/app.tfvars"),
        ("prod/a", "force_destroy", {}, "global/common.tfvars"),
        ("global/rules", "size", {"tier": "enforced"}, "prod/app.tfvars"),
    ],
)
def test_a_value_in_another_set_may_not_beat_a_kept_one(synced, place, name, settings, file):
    assert file in synced.put_set(place, {name: 9}, **settings).refused(409, "managed_elsewhere")["detail"]


def test_nor_may_a_set_be_raised_over_one(synced):
    synced.put_set("prod/main", {"size": 9}, rank=-1).ok()
    synced.patch("/environments/prod/sets/main", {"rank": 1}).refused(409, "managed_elsewhere")


def test_nor_may_a_parent_be_added_that_beats_one(synced):
    synced.environment("eu").ok()
    synced.put_set("eu/main", {"force_destroy": True}).ok()
    synced.patch("/environments/prod", {"inherits": ["global", "eu"]}).refused(409, "managed_elsewhere")


def test_a_temporary_value_and_an_environment_made_by_hand_may(synced):
    synced.put_set("prod/temporary", entries={"size": {"value": 9, "expires_at": LATER}}).ok()
    synced.environment("pr-1", inherits=["prod"], uses={"app": "latest"}).ok()
    synced.put_set("pr-1/main", {"force_destroy": True}).ok()

    answer = sync(synced, FILES).ok()

    assert (answer["changed"], answer["overridden"], synced.tfvars("prod", "app")["size"]) == (False, [], 9)


def test_a_sync_names_a_forced_value_for_as_long_as_it_wins(synced):
    synced.put("/environments/prod/sets/main", {"variables": {"size": {"value": 9}}}, force=True).ok()
    synced.patch_set("prod/main", {"other": {"value": 1}}).ok()

    assert sync(synced, FILES, dry_run=True)["overridden"] == [
        {"environment": "prod", "variable": "size", "file": "prod/app.tfvars", "by": "prod/main"}
    ]
    synced.patch_set("prod/main", {"size": None}).ok()
    assert sync(synced, FILES, dry_run=True)["overridden"] == []


def test_overriding_and_breaking_are_two_consents(synced):
    def write(**consents):
        return synced.patch_set("prod/app", {"size": {"value": 500}}, **consents)

    assert write(force=True).refused(422, "would_break")["reason"] == "needs_both"
    write(override=True).refused(422, "would_break")
    write(force=True, override=False).refused(409, "managed_elsewhere")
    write(force=True, override=True).ok()


def test_an_override_is_audited_as_forced(synced):
    synced.patch_set("prod/app", {"size": {"value": 9}}, override=True).ok()
    assert synced.get("/audit", limit=1)["items"][0]["forced"] is True
