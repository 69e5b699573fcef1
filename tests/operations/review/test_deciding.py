"""Approving, rejecting and withdrawing."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import Api
from tests.support.clock import soon, wait_until
from tests.support.operating import chain_is_whole
from tests.support.review import PINNED, propose, served, under_review
from varstack.operations.changes import proposals
from varstack.server.app import create_app
from varstack.server.background import job_runner


def test_the_last_approval_applies_it_as_the_authors_write(people):
    opened = people.author.patch_set("prod/main", {"size": {"value": 7}}, propose=True, message="More load")
    assert (opened.status, opened["needs"], opened["changed"]) == (202, {"prod": 1}, False)
    assert opened["impact"][0]["changes"][0]["after"]["value"] == 7
    assert served(people.admin) == 3

    applied = people.approver.post(f"/proposals/{opened['id']}/approve", {"message": "Fine"}).ok()

    assert served(people.admin) == 7
    assert applied["approvals"][0]["message"] == "Fine"
    assert applied["impact"][0]["changes"][0]["before"]["value"] == 3
    item = people.approver.items("/audit", environment="prod")[0]
    assert (item["actor"], item["approvers"], item["proposal"]) == ("author", ["approver"], opened["id"])
    assert (item["revision"], item["message"]) == (applied["revision"], "More load")
    assert [found["action"] for found in people.admin.items("/audit", actor="approver")] == [
        "proposal.approve"
    ]
    assert chain_is_whole(people.admin)
    people.second.post(f"/proposals/{opened['id']}/approve").refused(409, "proposal_closed")


def test_nobody_approves_their_own_under_any_token(people):
    path = propose(people.author, size=7)
    for own in (people.author, people.admin.holding({"role": "admin"}, name="author")):
        own.post(f"{path}/approve").refused(403, "own_proposal")
    people.admin.holding({"role": "writer"}, name="other").post(f"{path}/approve").refused(403, "forbidden")


def test_nobody_counts_twice(api):
    people = under_review(api, approvals=2)
    path = propose(people.author, size=7)
    for same in (people.approver, people.approver, api.holding({"role": "approver"}, name="approver")):
        answer = same.post(f"{path}/approve").ok()
        assert (answer["state"], answer["needs"], len(answer["approvals"])) == ("open", {"prod": 1}, 1)

    assert people.second.post(f"{path}/approve").ok()["state"] == "applied"
    assert api.items("/audit", environment="prod")[0]["approvers"] == ["approver", "second"]


def test_the_approval_of_one_who_lost_the_right_no_longer_counts(api):
    people = under_review(api, approvals=2)
    path = propose(people.author, size=7)
    people.approver.post(f"{path}/approve").ok()
    api.delete(f"/tokens/{people.approver.get('/whoami')['id']}").ok()
    assert people.second.post(f"{path}/approve").ok()["needs"] == {"prod": 1}


def test_each_environment_needs_an_approver_of_its_own(people):
    path = propose(people.author, "global/main", region="us")
    people.admin.environment("dr", **PINNED, review={}).ok()
    outsider = people.admin.holding({"role": "approver", "environments": ["staging"]}, {"role": "reader"})
    outsider.post(f"{path}/approve").refused(403, "forbidden")

    assert people.approver.post(f"{path}/approve").ok()["state"] == "open"
    assert people.admin.get(path)["needs"] == {"dr": 1}
    assert people.second.post(f"{path}/approve").ok()["state"] == "applied"


@pytest.mark.parametrize(
    ("verb", "who", "state"), [("reject", "approver", "rejected"), ("withdraw", "author", "withdrawn")]
)
def test_a_closed_proposal_changes_nothing_and_stays_readable(people, verb, who, state):
    path = propose(people.author, size=7)
    people.admin.holding({"role": "writer"}, name="other").post(f"{path}/{verb}").refused(403, "forbidden")

    closed = getattr(people, who).post(f"{path}/{verb}", {"message": "No"}).ok()

    assert (closed["state"], closed["closed"]["message"]) == (state, "No")
    assert closed["changes"][0]["changes"][0]["after"]["value"] == 7
    people.second.post(f"{path}/approve").refused(409, "proposal_closed")
    assert served(people.admin) == 3


@pytest.mark.parametrize("approvals", [1, 2])
def test_two_last_approvals_at_once_through_two_replicas_apply_once(api, open_service, approvals):
    people = under_review(api, approvals=approvals)
    other = Api(Api.of_app(create_app(open_service())).send, people.second.token)
    for size in range(4, 9):
        path = propose(people.author, size=size)
        with ThreadPoolExecutor(2) as pool:
            statuses = sorted(
                found.status
                for found in pool.map(Api.post, (people.approver, other), [f"{path}/approve"] * 2)
            )
        assert statuses == [200, 409 if approvals == 1 else 200]
        assert served(api) == size
    assert len(api.items("/audit", action="set.update")) == 5


def test_an_approval_that_a_rejection_overtakes_applies_nothing(people, overtake):
    path = propose(people.author, size=7)
    overtake(lambda: people.second.post(f"{path}/reject"))
    people.approver.post(f"{path}/approve").refused(409, "proposal_closed")
    assert served(people.admin) == 3


def test_an_approval_that_a_stricter_review_overtakes_is_one_of_two(people, overtake):
    path = propose(people.author, size=7)
    stricter = {"review": {"approvals": 2}}
    overtake(lambda: people.admin.patch("/environments/prod", stricter, emergency=True, message="now"))
    assert people.approver.post(f"{path}/approve").ok()["needs"] == {"prod": 1}
    assert served(people.admin) == 3


def test_it_expires_at_its_time_and_a_job_records_that(people, open_service):
    hasty = open_service(VARSTACK_PROPOSAL_LIFETIME_SECONDS="1")
    path = propose(Api(Api.of_app(create_app(hasty)).send, people.author.token), size=7)
    wait_until(soon(1))

    assert people.admin.get(path)["state"] == "expired"
    people.approver.post(f"{path}/approve").refused(409, "proposal_closed")
    for thread in job_runner(hasty, hasty.store.settings).tick():
        thread.join()
    assert people.admin.items("/audit", actor="expiry")[0]["action"] == "proposal.expire"


def test_one_author_may_have_only_so_many_open(people, monkeypatch):
    monkeypatch.setattr(proposals, "MOST_OPEN_BY_ONE", 1)
    path = propose(people.author, size=7)
    people.author.patch_set("prod/main", {"size": None}, propose=True).refused(422, "limit_exceeded")
    people.author.post(f"{path}/withdraw").ok()
    propose(people.author, size=8)
