"""Writes elsewhere that bear on what a reviewed environment gets, its verdict, or who reads its secrets."""

import msgspec
import pytest

from tests.support.modules import APP, variable
from tests.support.review import at_once, proposed
from varstack.model.environments.environment import EnvironmentSettings

NOW = {"emergency": True, "message": "now"}
HANDED_DOWN = {"supplied": {"*": ["region"]}, "heirs": ["pr-*"], "inherits": ["base"]}
ITS_OWN = {
    "description": "Shared",
    "uses": {"app": "latest"},
    "policy": {"require_explicit": ["size"]},
    "workspace": "blue",
    "advisory": True,
    "retired": ["old"],
    "record_inputs": ["image"],
}
STORE = {
    "kind": "vault-kv2",
    "url": "https://vault.example.com",
    "auth": {"token": "dummy"},
    "allow": [{"environments": ["prod"], "paths": ["prod"]}],
}


def test_every_setting_of_an_environment_is_in_a_table():
    # No child outlives its parent, and an ancestor's review guards only that ancestor.
    known = {*HANDED_DOWN, *ITS_OWN, "expires_at", "review"}
    assert {field.name for field in msgspec.structs.fields(EnvironmentSettings)} == known


@pytest.mark.parametrize("setting", HANDED_DOWN)
def test_an_ancestors_setting_that_is_handed_down_needs_the_review_and_is_shown(people, setting):
    people.admin.environment("base", heirs=["*"]).ok()
    change = {setting: HANDED_DOWN[setting], "description": "Not for the approver"}
    people.author.patch("/environments/global", change).refused(403, "review_required")

    path = proposed(people.author.patch("/environments/global", change, propose=True))

    (shown,) = people.approver.get(path)["changes"]
    assert (shown["after"][setting], "description" in shown["after"]) == (change[setting], False)
    assert people.approver.post(f"{path}/approve").ok()["state"] == "applied"


def test_an_ancestors_own_settings_need_no_review_and_change_nothing(people):
    before = people.admin.tfvars("prod", "app").ok().json
    people.author.patch("/environments/global", ITS_OWN).ok()
    assert people.admin.tfvars("prod", "app").ok().json == before


def test_a_descendant_cannot_hand_the_secrets_on_unreviewed(people):
    people.admin.patch("/environments/prod", {"heirs": ["canary"]}, **NOW).ok()
    opening = {"inherits": ["prod"], "heirs": ["pr-*"]}
    people.author.environment("canary", **opening).refused(403, "review_required")
    people.author.environment("canary", heirs=["pr-*"]).ok()
    people.author.environment("canary", **opening).refused(403, "review_required")
    people.author.environment("canary", inherits=["prod"], heirs=[]).ok()

    path = proposed(people.author.patch("/environments/canary", opening, propose=True))

    assert people.approver.get(path)["changes"][0]["after"]["heirs"] == ["pr-*"]


def test_a_siblings_heirs_need_the_review_once_they_share_a_secret(people):
    people.author.patch("/environments/staging", {"heirs": ["qa"]}).ok()
    at_once(people.admin, "global/main", password="shared-secret")
    people.author.patch("/environments/staging", {"heirs": ["qa", "pr-*"]}).refused(403, "review_required")
    people.author.patch("/environments/staging", {"heirs": []}).ok()


def test_an_upload_that_an_environment_with_no_uses_would_serve_needs_its_review(people):
    publisher, newer = people.admin.as_role("publisher"), APP.replace("default = {}", 'default = { a = "b" }')
    people.admin.patch("/environments/prod", {"uses": {"app": None}}, **NOW).ok()
    publisher.upload("app", newer, "2.0.0").refused(403, "review_required")
    publisher.upload("other", APP).refused(403, "review_required")

    path = proposed(publisher.upload("app", newer, "2.0.0", propose=True))

    (change,) = people.approver.get(path)["impact"][0]["changes"]
    assert (change["variable"], change["after"]["value"]) == ("tags", {"a": "b"})
    assert people.admin.resolve("prod", "app")["version"] == "1.0.0"
    people.approver.post(f"{path}/approve").ok()
    assert people.admin.resolve("prod", "app")["version"] == "2.0.0"


def test_an_upload_that_would_turn_its_verdict_needs_its_review(people):
    at_once(people.admin, stray=1)
    people.admin.patch("/environments/prod", {"policy": {"errors": ["never_declared"]}}, **NOW).ok()
    people.admin.upload("other", variable("unrelated")).ok()
    people.admin.upload("other", variable("stray"), "2.0.0").refused(403, "review_required")


def test_a_secret_store_that_it_refers_to_is_redirected_only_in_an_emergency(people):
    admin, path = people.admin, "/secret-stores/vault"
    admin.put(path, STORE).ok()
    reference = {"secret_ref": {"store": "vault", "path": "prod/db", "key": "password"}}
    admin.patch_set("prod/main", {"password": reference}, **NOW).ok()

    admin.put(path, STORE | {"auth": {"token": "rotated"}}).ok()
    for change in ({"url": "https://other.example.com"}, {"mount": "other"}, {"allow": []}):
        for options in ({}, {"propose": True}):
            admin.put(path, STORE | change, force=True, **options).refused(403, "review_required")
    admin.delete(path, force=True).refused(403, "review_required")
    admin.put(path, STORE | {"mount": "other"}, **NOW).ok()
