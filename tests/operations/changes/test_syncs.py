import gzip
import json

import pytest

HOME = "https://git.example.com/acme/infra"
MODULE = """
variable "size" { default = 1 }
variable "password" {
  default   = ""
  sensitive = true
}
"""


def body(number, size=3, password="hunter2"):
    variables = {
        "size": {"value": size, "file": "prod.tfvars", "comment": "How many."},
        "password": {"value": password, "file": "prod.tfvars", "comment": "It was hunter1."},
    }
    return {
        "sync": {"number": number, "commit": "a" * 40, "environments": {"prod": {"uses": ["app"]}}},
        "changes": {"sets": {"prod/main": {"managed_by": HOME, "variables": variables}}},
    }


@pytest.fixture
def synced(api):
    api.upload("app", MODULE).ok()
    api.environment("prod", uses={"app": "1.0.0"}).ok()
    api.post("/syncs", body(1), managed_by=HOME).ok()
    return api


def test_a_sync_that_changes_nothing_is_remembered_without_a_revision(synced):
    head = synced.head_revision()
    assert not synced.post("/syncs", body(2), managed_by=HOME).ok()["changed"]
    assert synced.post("/syncs", body(3, 4), managed_by=HOME, dry_run=True).ok()["changed"]
    assert (synced.head_revision(), synced.get("/syncs", managed_by=HOME)["last"]["number"]) == (head, 2)
    assert synced.get("/syncs", managed_by="another")["last"] is None


def test_of_two_syncs_planned_after_the_same_one_the_second_is_refused(synced):
    synced.post("/syncs", body(2, 4), managed_by=HOME).ok()
    synced.post("/syncs", body(2, 5), managed_by=HOME).refused(412, "etag_mismatch")
    assert synced.tfvars("prod", "app")["size"] == 4


def test_a_writer_of_other_environments_cannot_take_a_repository_over(synced):
    stranger = synced.as_role("writer", environments=["dev"])
    assert stranger.get("/syncs", managed_by=HOME)["last"].get("environments", {}) == {}
    empty = {"sync": {"number": 2}, "changes": {}}
    stranger.post("/syncs", empty, managed_by=HOME).refused(403, "forbidden")


def test_a_comment_describes_an_entry_unless_it_is_a_secret(synced):
    entries = synced.get("/environments/prod/sets/main")["variables"]
    assert (entries["size"]["description"], entries["password"]["description"]) == ("How many.", "")
    assert synced.resolve("prod", "app")["variables"]["size"]["source"]["file"] == "prod.tfvars"


def test_an_equal_secret_is_no_change_only_to_one_who_had_it_anyway(synced):
    writer = synced.as_role("writer")

    def changes(password):
        return writer.post("/syncs", body(2, password=password), managed_by=HOME, dry_run=True)["changed"]

    assert (changes("hunter2"), changes("a guess")) == (True, True)
    writer.post("/syncs", body(2), managed_by=HOME).ok()
    assert not writer.post("/syncs", body(3), managed_by=HOME).ok()["changed"]


@pytest.mark.parametrize("entries", [{"size": {"value": 9}}, {"size": None}, {"other": {"value": 1}}])
def test_a_plain_entry_of_a_kept_set_is_changed_only_by_its_repository_or_by_force(synced, entries):
    for options in ({}, {"managed_by": "another"}):
        refusal = synced.patch_set("prod/main", entries, **options).refused(409, "managed_elsewhere")
        assert (refusal["managed_by"], HOME in refusal["detail"]) == (HOME, True)
    synced.patch_set("prod/main", entries, managed_by=HOME, dry_run=True).ok()
    assert synced.patch_set("prod/main", entries, force=True).ok()["managed_by"] == HOME


def test_a_kept_set_takes_secrets_by_hand_and_cannot_be_deleted(synced):
    entries = {"password": {"value": "new"}, "token": {"value": "t", "sensitive": True}}
    after = synced.patch_set("prod/main", entries).ok()["variables"]
    assert [name for name, entry in after.items() if "file" in entry] == ["size"]
    synced.delete("/environments/prod/sets/main").refused(409, "managed_elsewhere")


def test_a_kept_set_can_be_sent_back_as_it_was_read(synced):
    path = "/environments/prod/sets/main"
    read = synced.get(path).json
    for entry in read["variables"].values():
        del entry["file"]
    assert not synced.put(path, read).ok()["changed"]


def test_the_body_may_be_gzipped(synced):
    data, headers = gzip.compress(json.dumps(body(2, 7)).encode()), {"Content-Type": "application/gzip"}
    synced.post("/syncs", data=data[:-9], headers=headers, managed_by=HOME).refused(400, "bad_request")
    synced.post("/syncs", data=data, headers=headers, managed_by=HOME).ok()
    assert synced.tfvars("prod", "app")["size"] == 7
