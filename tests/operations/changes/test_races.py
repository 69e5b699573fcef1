"""A rival write lands between a write's check and its lock."""

import pytest

from tests.support.modules import APP, variable
from varstack.model.changes.impact import ImpactCheck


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


RANGE = """
variable "low" { default = 0 }
variable "high" {
  default = 10
  validation {
    condition     = var.low <= var.high
    error_message = "Crossed."
  }
}
"""


def value(place, **values):
    return lambda api: api.post(
        "/changes", {"sets": {place: {"variables": {name: {"value": it} for name, it in values.items()}}}}
    )


@pytest.fixture
def ranged(api):
    api.upload("range", RANGE).ok()
    api.upload("lax", 'variable "high" { default = 0 }').ok()
    used = {"uses": {"range": "latest"}}
    environments = {"parent": {}, "other": {}, "child": {"inherits": ["parent"], **used}}
    api.post("/changes", {"environments": environments}).ok()
    value("other/main", low=7)(api).ok()
    return api


@pytest.mark.parametrize(
    "pair",
    [
        (value("parent/main", low=7), value("child/main", high=3)),
        (value("child/a", low=7), value("child/b", high=3)),
        (lambda api: api.patch("/environments/child", {"inherits": ["other"]}), value("child/main", high=3)),
    ],
    ids=["parent and child", "two sets", "a new parent"],
)
@pytest.mark.parametrize("order", [1, -1])
def test_two_harmless_writes_cannot_break_a_module_together(ranged, overtake, pair, order):
    first, second = pair[::order]
    overtake(lambda: first(ranged))

    second(ranged).refused(422, "would_break")

    assert [item["valid"] for item in ranged.items("/status")] == [True]


@pytest.mark.parametrize(
    "rival",
    [
        lambda api: api.upload("lax", RANGE, "2.0.0"),
        lambda api: api.environment("new", inherits=["other"], uses={"range": "latest"}),
        lambda api: api.patch("/environments/other", {"uses": {"range": "latest"}}),
    ],
    ids=["an upload", "a new child", "a new use"],
)
def test_a_write_is_judged_by_the_rules_that_arrived_meanwhile(ranged, overtake, rival):
    ranged.patch("/environments/other", {"uses": {"lax": "latest"}}).ok()
    overtake(lambda: rival(ranged))

    value("other/main", high=3)(ranged).refused(422, "would_break")


def test_a_copy_is_judged_by_the_value_that_it_takes(ranged, overtake):
    copy = {"copy_of": {"environment": "other", "set": "main", "variable": "low"}}
    overtake(lambda: value("other/main", low=70)(ranged))

    ranged.post("/changes", {"sets": {"child/main": {"variables": {"low": copy}}}}).refused(
        422, "would_break"
    )


def test_only_what_a_rival_disturbed_is_checked_again_and_the_impact_is_whole(ranged, overtake, monkeypatch):
    users = {f"e{number:02}": {"inherits": ["parent"], "uses": {"range": "latest"}} for number in range(12)}
    ranged.post("/changes", {"environments": users}).ok()
    checked, impact = [], ImpactCheck.impact

    def rival():
        answer = value("e03/main", low=1)(ranged)
        monkeypatch.setattr(
            ImpactCheck,
            "impact",
            lambda self, found: checked.append({each.name for each in found}) or impact(self, found),
        )
        return answer

    overtake(rival)
    answer = value("parent/main", low=2)(ranged).ok()

    assert checked == [{"e03"}]
    assert [effect["environment"] for effect in answer["impact"]] == sorted({"child", *users} - {"e03"})


def test_a_long_second_check_lets_go_of_the_lock_and_still_refuses(ranged, overtake):
    users = {f"e{number:02}": {"inherits": ["parent"], "uses": {"range": "latest"}} for number in range(12)}
    ranged.post("/changes", {"environments": users}).ok()
    overtake(lambda: value("parent/a", low=7)(ranged))
    value("parent/b", high=3)(ranged).refused(422, "would_break")

    overtake(lambda: value("parent/a", low=6)(ranged))
    assert len(value("parent/b", high=8)(ranged).ok()["impact"]) == 13
