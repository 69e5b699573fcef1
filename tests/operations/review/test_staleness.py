"""What is applied is what was shown, or nothing."""

from decimal import Decimal

import pytest

from tests.support.modules import APP, variable
from tests.support.review import at_once, propose, proposed, served
from tests.support.syncing import sync, values

NOW = {"emergency": True, "message": "now"}
MAIN = "/environments/prod/sets/main"


def is_stale(people, path, reason):
    shown = people.admin.get(path).ok()
    assert (shown["state"], reason in shown["stale_reason"]) == ("stale", True), shown.text
    for _ in range(2):
        people.approver.post(f"{path}/approve").refused(409, "proposal_stale")
    assert [found["id"] for found in people.admin.items("/proposals", state="stale")] == [shown["id"]]


def test_a_change_of_its_entry_makes_it_stale(people):
    path = propose(people.author, size=7)
    at_once(people.admin, size=4)
    assert people.approver.items("/proposals", waiting=True) == []
    is_stale(people, path, "size in prod/main was changed by admin")
    assert served(people.admin) == 4


def test_a_change_of_its_setting_makes_it_stale_and_of_another_does_not(people):
    first = proposed(people.author.patch("/environments/prod", {"description": "a"}, propose=True))
    other = proposed(people.author.patch("/environments/prod", {"workspace": "blue"}, propose=True))
    people.admin.patch("/environments/prod", {"description": "b"}, **NOW).ok()
    is_stale(people, first, "description of prod")
    people.approver.post(f"{other}/approve").ok()


def test_a_put_neither_collides_with_nor_undoes_what_it_did_not_change(people):
    read = people.author.get(MAIN).json
    read["variables"]["size"] = {"value": 7}
    path = proposed(people.author.put(MAIN, read, propose=True))
    at_once(people.admin, tags={"a": "b"}, password="rotated")

    people.approver.post(f"{path}/approve").ok()

    assert people.admin.tfvars("prod", "app").json == {
        "region": "eu",
        "size": 7,
        "tags": {"a": "b"},
        "password": "rotated",
    }


def test_a_copy_is_fixed_when_it_is_proposed(people):
    copy = {"copy_of": {"environment": "staging", "set": "main", "variable": "size"}}
    path = proposed(people.author.patch_set("prod/main", {"size": copy}, propose=True))
    people.author.patch_set("staging/main", {"size": {"value": 9}}).ok()
    people.approver.post(f"{path}/approve").ok()
    assert served(people.admin) == 5


def test_a_patch_keeps_every_digit(people):
    at_once(people.admin, "prod/main", spare={"a": 1, "b": 2})
    step = {"op": "replace", "path": "/a", "value": Decimal("0.12345678901234567890123")}
    path = proposed(people.author.patch_set("prod/main", {"spare": {"patch": [step]}}, propose=True))
    people.approver.post(f"{path}/approve").ok()
    assert '{"a":0.12345678901234567890123,"b":2}' in people.admin.get(MAIN).text


@pytest.mark.parametrize("force", [False, True])
def test_an_error_that_it_did_not_bring_before_makes_it_stale(people, force):
    path = propose(people.author, options={"force": force}, size=7)
    people.admin.upload("app", APP.replace("<= 10", "<= 5"), "2.0.0").ok()
    people.admin.patch("/environments/prod", {"uses": {"app": "2.0.0"}}, **NOW).ok()
    is_stale(people, path, "error")


@pytest.mark.parametrize("was_shown", [False, True])
def test_so_does_a_new_error_that_would_refuse_no_write_where_there_is_no_review(people, was_shown):
    def store_region(value):
        people.admin.put_set("staging/main", {"region": value}).ok()

    people.admin.upload("dns", variable("region", "type = number", "default = 1")).ok()
    at_once(people.admin, "prod/main", region="1")
    store_region("not a number" if was_shown else "1")
    pinned = {"uses": {"dns": "1.0.0"}, "replace": False}
    environments = {"staging": pinned, "prod": pinned}
    path = proposed(people.author.post("/changes", {"environments": environments}, propose=True))

    store_region("not a number")

    if was_shown:
        people.approver.post(f"{path}/approve").ok()
    else:
        is_stale(people, path, "error")


def test_an_error_that_was_forced_and_shown_is_applied(people):
    path = propose(people.author, options={"force": True}, size=11)
    shown = people.approver.get(path)
    assert (shown["forced"], shown["impact"][0]["diagnostics"][0]["code"]) == (True, "validation_failed")
    people.approver.post(f"{path}/approve").ok()
    assert people.admin.items("/audit", environment="prod")[0]["forced"]


def test_it_is_stale_once_its_author_has_lost_the_right_but_not_when_the_token_is_rotated(people):
    kept, lost = propose(people.author, size=7), propose(people.author, region="us")
    successor = people.admin.holding({"role": "writer"}, name="author")
    people.admin.delete(f"/tokens/{people.author.get('/whoami')['id']}").ok()
    people.approver.post(f"{kept}/approve").ok()
    people.admin.delete(f"/tokens/{successor.get('/whoami')['id']}").ok()
    is_stale(people, lost, "author")


def test_a_write_that_overtakes_the_approval_makes_it_stale(people, overtake):
    path = propose(people.author, size=7)
    overtake(lambda: at_once(people.admin, size=4))
    people.approver.post(f"{path}/approve").refused(409, "proposal_stale")
    assert served(people.admin) == 4


@pytest.mark.parametrize("keep_current", [False, True])
def test_a_purge_reaches_into_it(people, keep_current):
    path = propose(people.author, size=7, region="us")
    people.admin.post(f"{MAIN}/purge", {"variables": ["size"], "keep_current": keep_current}, **NOW).ok()

    is_stale(people, path, "size in prod/main was purged")

    shown = people.admin.get(path)
    assert shown["purged"] == ["size in prod/main"]
    assert [change["variable"] for change in shown["changes"][0]["changes"]] == ["region"]
    assert people.admin.get("/audit/verify")["ok"]


def test_a_name_that_only_a_proposal_holds_can_be_purged(people):
    path = propose(people.author, "prod/new", leaked="pasted-by-mistake")
    people.author.post(f"{path}/withdraw").ok()
    people.admin.post("/environments/prod/sets/new/purge", {"variables": ["leaked"]}, **NOW).ok()
    assert "pasted-by-mistake" not in people.admin.get(path).ok().text


def test_it_is_stale_once_it_would_beat_a_value_that_a_repository_has_come_to_keep(people):
    path = propose(people.author, region="us")
    files = {
        "environments": {"prod": {}},
        "sets": values("prod/git", {"modules": ["*"], "rank": -1}, region="ap"),
    }
    sync(people.admin, files, **NOW).ok()
    is_stale(people, path, "would beat it for good")
