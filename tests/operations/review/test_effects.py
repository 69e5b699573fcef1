"""An approval is of the effect that was shown, and all of it is shown."""

import pytest

from tests.support.api import Api
from tests.support.clock import soon
from tests.support.modules import APP, variable
from tests.support.review import PINNED, at_once, propose, proposed, served, under_review
from varstack.server.app import create_app

NOW = {"emergency": True, "message": "now"}
RULES = variable("rules", "type = list(object({ name = string, port = number }))", "default = []")
TOGETHER = variable("low", "default = 1") + variable(
    "high", "default = 9", 'validation {\ncondition = var.high > var.low\nerror_message = "Too low."\n}'
)


def pin(people, text):
    people.admin.upload("app", APP + text, "2.0.0").ok()
    people.admin.patch("/environments/prod", {"uses": {"app": "2.0.0"}}, **NOW).ok()


def propose_parent(people, **values):
    people.admin.environment("base", heirs=["prod"]).ok()
    people.admin.put_set("base/main", values).ok()
    return proposed(people.author.patch("/environments/prod", {"inherits": ["global", "base"]}, propose=True))


def listed(api, **filters):
    return [f"/proposals/{item['id']}" for item in api.items("/proposals", **filters)]


@pytest.mark.parametrize("approved_once", [False, True])
@pytest.mark.parametrize("uses", [{"app": "1.0.0"}, {"app": None}])
@pytest.mark.parametrize(
    "entry", [{"region": {"value": "ap"}}, {"tags": {"value": {"a": "b"}}}, {"region": None}]
)
def test_a_write_to_a_proposed_parent_makes_it_stale(api, approved_once, uses, entry):
    people = under_review(api, approvals=2)
    api.patch("/environments/prod", {"uses": uses}, **NOW).ok()
    path = propose_parent(people, region="us")
    if approved_once:
        people.approver.post(f"{path}/approve").ok()
    assert listed(people.second, waiting=True) == [path]

    people.author.patch_set("base/main", entry).ok()

    assert (listed(people.second, waiting=True), listed(people.second, state="stale")) == ([], [path])
    refusal = people.second.post(f"{path}/approve").refused(409, "proposal_stale")
    assert f"{next(iter(entry))} of app in prod" in refusal["detail"]
    assert served(api, "region") == "eu"


def test_a_write_that_leaves_its_final_values_does_not_make_it_stale(api):
    people = under_review(api, approvals=2)
    path, secret = propose_parent(people, region="us"), propose(people.author, password="second-secret")
    for proposal in (path, secret):
        people.approver.post(f"{proposal}/approve").ok()
    people.author.patch_set("base/main", {"size": {"value": 9}}).ok()
    at_once(api, "global/main", region="ap")
    for proposal in (path, secret):
        assert people.second.post(f"{proposal}/approve").ok()["state"] == "applied"
    assert [served(api, name) for name in ("region", "size", "password")] == ["us", 3, "second-secret"]


@pytest.mark.parametrize("again", ["parent-secret", "another-secret"])
def test_a_secret_that_is_written_again_makes_it_stale_whether_or_not_it_is_equal(people, again):
    people.admin.patch_set("prod/main", {"password": None}, **NOW).ok()
    path = propose_parent(people, password="parent-secret")
    people.author.patch_set("base/main", {"password": {"value": again}}).ok()
    people.approver.post(f"{path}/approve").refused(409, "proposal_stale")


def test_a_change_beneath_a_temporary_value_that_it_brings_makes_it_stale(people):
    people.admin.environment("root").ok()
    people.admin.put_set("root/main", {"region": "us"}).ok()
    people.admin.environment("base", heirs=["prod"], inherits=["root"]).ok()
    people.admin.put_set("base/temporary", entries={"region": {"value": "ap", "expires_at": soon(3600)}}).ok()
    path = proposed(people.author.patch("/environments/prod", {"inherits": ["global", "base"]}, propose=True))
    people.author.patch_set("root/main", {"region": {"value": "unseen"}}).ok()
    people.approver.post(f"{path}/approve").refused(409, "proposal_stale")


@pytest.mark.parametrize("approvals", [1, 2])
def test_a_write_to_the_parent_that_overtakes_an_approval_makes_it_stale(api, overtake, approvals):
    people = under_review(api, approvals=approvals)
    path = propose_parent(people, region="us")
    overtake(lambda: people.author.patch_set("base/main", {"region": {"value": "ap"}}))
    people.approver.post(f"{path}/approve").refused(409, "proposal_stale")


def test_an_approval_does_not_count_for_an_environment_that_came_under_review_later(api):
    people = under_review(api, approvals=2)
    path = propose(people.author, "global/main", region="us")
    people.second.post(f"{path}/approve").ok()
    api.environment("dr", **PINNED, review={}).ok()
    people.approver.post(f"{path}/approve").refused(409, "proposal_stale")


def test_one_that_anothers_approval_makes_fail_is_listed_as_stale_and_can_be_cleared(people):
    pin(people, TOGETHER)
    first, second = propose(people.author, low=6), propose(people.author, high=4)
    assert listed(people.approver, waiting=True) == [second, first]

    people.approver.post(f"{first}/approve").ok()

    assert listed(people.approver, state="open") == []
    (item,) = people.approver.items("/proposals", state="stale")
    assert (item["may_approve"], item["may_reject"], "error" in item["stale_reason"]) == (False, True, True)
    people.approver.post(f"{second}/reject").ok()
    assert listed(people.approver, state="stale") == []


def test_a_list_is_aligned_in_the_preview_the_proposal_and_the_history(people):
    pin(people, RULES)
    rules = [{"name": f"rule-{number}", "port": number} for number in range(200)]
    at_once(people.admin, rules=rules)
    rules[150]["port"] = 22
    del rules[10]

    preview = people.author.patch_set("prod/main", {"rules": {"value": rules}}, dry_run=True).ok()
    path = propose(people.author, rules=rules)
    shown = people.approver.post(f"{path}/approve").ok()

    for paths in (
        preview["paths"]["prod/main"]["rules"],
        preview["impact"][0]["changes"][0]["paths"],
        shown["changes"][0]["changes"][0]["paths"],
        shown["impact"][0]["changes"][0]["paths"],
        people.admin.items("/audit", variable="rules")[0]["changes"][0]["paths"],
    ):
        assert [(part["path"], part["label"]) for part in paths] == [
            ("rules[10]", 'rules[10 "rule-10"]'),
            ("rules[149].port", 'rules[149 "rule-150"].port'),
        ]


def test_an_effect_that_cannot_be_shown_whole_cannot_be_approved(people, open_service):
    pin(people, "".join(variable(f"text{number}", 'default = ""') for number in range(8)))
    path = propose(people.author, **{f"text{number}": "x" * 50_000 for number in range(8)})
    small = Api.of_app(create_app(open_service(VARSTACK_MAX_EVALUATION_BYTES="1000000")))
    approver = Api(small.send, people.approver.token)

    shown = approver.get(path).ok()

    assert (shown["state"], shown["too_large"], shown["may_approve"]) == ("open", True, False)
    approver.post(f"{path}/approve").refused(422, "limit_exceeded")
    assert people.approver.post(f"{path}/approve").ok()["state"] == "applied"
