"""One repository's syncs."""

import gzip
import json

import pytest

from tests.support.syncing import MODULE, SHOP, repository, sync, uses, values

FIRST, SECOND, THIRD = (letter * 40 for letter in "abc")


def shop(size=3, password="hunter2", **fields):
    sets = values("prod/main", size=size, password=password)
    sets["prod/main"]["variables"]["size"]["comment"] = "How many."
    sets["prod/main"]["variables"]["password"]["comment"] = "It was hunter1."
    return repository(["app"], sets=sets, **fields)


@pytest.fixture
def synced(api):
    sync(api, shop()).ok()
    return api


def last(api, home=SHOP):
    return api.get("/syncs", managed_by=home)["last"]


def test_a_sync_that_changes_nothing_is_remembered_without_a_revision(synced):
    head = synced.head_revision()
    assert not sync(synced, shop(commit=FIRST)).ok()["changed"]
    assert sync(synced, shop(4, commit=SECOND), follows=FIRST, dry_run=True).ok()["changed"]
    assert (synced.head_revision(), last(synced)["number"], last(synced)["commit"]) == (head, 2, FIRST)


def test_a_first_sync_that_changes_nothing_leaves_nothing(synced):
    sync(synced, repository({"elsewhere": None}, {"prod": {}}), "another").ok()
    assert last(synced, "another") is None


def test_a_commit_must_follow_the_one_synced_last(synced):
    sync(synced, shop(commit=FIRST)).ok()
    sync(synced, shop(4, commit=SECOND), follows=FIRST).ok()

    for files in (shop(5, commit=THIRD), shop(5)):
        sync(synced, files, follows=FIRST, force=True).refused(409, "older_commit")

    assert sync(synced, shop(5, commit=THIRD), dry_run=True).ok()["behind"]
    assert not sync(synced, shop(4, commit=THIRD)).ok()["changed"]
    assert (synced.tfvars("prod", "app")["size"], last(synced)["commit"]) == (4, SECOND)
    sync(synced, shop(5, commit=THIRD), allow_older=True).ok()


def test_a_sync_that_the_client_planned_is_told_to_upgrade(synced):
    synced.put_set("prod/vault", entries={"token": {"value": "t", "sensitive": True}}).ok()
    changes = {"sets": {"prod/vault": {"managed_by": SHOP, "variables": {"token": None}}}}

    refusal = synced.post("/syncs", {"sync": {"number": 2}, "changes": changes}, managed_by=SHOP)

    assert "Upgrade" in refusal.refused(422, "client_outdated")["detail"]
    assert list(synced.get("/environments/prod/sets/vault")["variables"]) == ["token"]


def test_a_set_that_no_repository_keeps_needs_adopt_and_keeps_its_secrets(synced):
    entries = {"token": {"value": "t", "sensitive": True}, "stale": {"value": 1}}
    synced.put_set("prod/vault", entries=entries).ok()
    files = shop()
    files["sets"] |= values("prod/vault", force_destroy=True)

    sync(synced, files, force=True).refused(409, "not_adopted")

    assert sync(synced, files, adopt=True).ok()["secrets_kept"] == ["token in prod/vault"]
    assert list(synced.get("/environments/prod/sets/vault")["variables"]) == ["force_destroy", "token"]


def test_a_writer_of_other_environments_cannot_take_a_repository_over(synced):
    stranger = synced.as_role("writer", environments=["dev"])
    assert last(stranger).get("environments", {}) == {}
    sync(stranger, repository([], {})).refused(403, "forbidden")


def test_a_comment_describes_an_entry_unless_it_is_a_secret(synced):
    entries = synced.get("/environments/prod/sets/main")["variables"]
    assert (entries["size"]["description"], entries["password"]["description"]) == ("How many.", "")
    assert synced.resolve("prod", "app")["variables"]["size"]["source"]["file"] == "prod/main.tfvars"


def test_an_equal_secret_is_no_change_only_to_one_who_had_it_anyway(synced):
    writer = synced.as_role("writer")

    def changes(password):
        return sync(writer, shop(password=password), dry_run=True).ok()["changed"]

    assert (changes("hunter2"), changes("a guess")) == (True, True)
    sync(writer, shop()).ok()
    assert not sync(writer, shop()).ok()["changed"]


def test_a_secret_moves_changes_and_goes_with_its_file(api):
    plain = 'variable "key" { default = "none" }'
    first = values("prod/secrets", key="one")
    first["prod/secrets"]["variables"]["key"]["sensitive"] = True
    sync(api, repository({"app": plain}, sets=first)).ok()

    for key in ("one", "two"):
        answer = sync(api, repository({"app": plain}, sets=values("prod/database", key=key))).ok()
        assert (api.tfvars("prod", "app")["key"], f'"{key}"' in answer.text) == (key, False)

    assert [each["name"] for each in api.items("/environments/prod/sets")] == ["database"]
    sync(api, repository({"app": plain})).ok()
    assert api.tfvars("prod", "app").json == {}


def test_after_a_revert_the_latest_version_is_the_reverted_one(synced):
    synced.environment("preview", uses={"app": "latest"}).ok()
    sync(synced, repository({"app": MODULE.replace("default = 1", "default = 2")})).ok()

    reverted = sync(synced, repository(["app"])).ok()["modules"]["app"]

    assert synced.tfvars("preview", "app", defaults="include")["size"] == 1
    assert (synced.get("/modules/app")["latest"], synced.get("/modules/app")["managed_by"]) == (
        reverted,
        SHOP,
    )
    assert not sync(synced, repository(["app"])).ok()["changed"]


@pytest.mark.parametrize(
    "environments", [{"production": uses("app")}, {"prod": uses()}, {"prod": uses("dns")}]
)
def test_a_pair_that_the_files_no_longer_have_is_not_served_on_its_defaults(synced, environments):
    sync(synced, repository(["app", "dns"], environments)).ok()
    synced.tfvars("prod", "app").refused(422, "module_not_used")

    sync(synced, shop()).ok()
    assert (synced.tfvars("prod", "app")["size"], synced.get("/environments/prod")["retired"]) == (3, [])


def test_a_dropped_environment_that_had_no_pins_stops_serving_only_the_repository(api):
    api.upload("other", MODULE).ok()
    files = repository(["app"], {"base": {}}, values("base/app", size=3))
    sync(api, files).ok()

    sync(api, repository(["app"], {})).ok()

    api.tfvars("base", "app").refused(422, "module_not_used")
    api.tfvars("base", "other").ok()
    sync(api, files).ok()
    assert api.tfvars("base", "app")["size"] == 3


def test_a_later_sync_may_bring_no_error_even_to_a_new_pair(synced):
    files = shop()
    files["modules"] |= repository({"dns": 'variable "zone" {}'})["modules"]
    files["environments"] = {"prod": uses("app", "dns")}
    sync(synced, files).refused(422, "would_break")
    sync(synced, files, force=True).ok()


def test_the_body_may_be_gzipped(synced):
    data = gzip.compress(json.dumps({"repository": shop(7)}).encode())
    headers = {"Content-Type": "application/gzip"}
    synced.post("/syncs", data=data[:-9], headers=headers, managed_by=SHOP).refused(400, "bad_request")
    synced.post("/syncs", data=data, headers=headers, managed_by=SHOP).ok()
    assert synced.tfvars("prod", "app")["size"] == 7
