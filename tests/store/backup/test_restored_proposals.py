"""A restore doesn't reopen a proposal that was closed after the backup."""

import pytest

from tests.support.operating import chain_is_whole, operate, succeeded
from tests.support.review import propose, served, under_review


@pytest.fixture
def people(api):
    return under_review(api, approvals=2)


@pytest.fixture
def proposal(people):
    """It has one of the two approvals that it needs."""
    path = propose(people.author, size=4)
    people.approver.post(f"{path}/approve", {}).ok()
    return path


@pytest.fixture
def backup(proposal, environ, tmp_path):
    succeeded(operate(environ, "backup", tmp_path / "backup.gz"))
    return tmp_path / "backup.gz"


@pytest.mark.parametrize(
    ("who", "decision", "state"),
    [("second", "reject", "rejected"), ("author", "withdraw", "withdrawn"), ("second", "approve", "stale")],
)
def test_it_stays_closed(api, environ, people, proposal, backup, who, decision, state):
    getattr(people, who).post(f"{proposal}/{decision}", {}).ok()

    for _ in range(2):
        output = succeeded(operate(environ, "restore", backup, "--replace"))

        assert f"Proposal {api.get(proposal)['id']} is {state}." in output
        assert api.get(proposal)["state"] == state
        assert people.second.post(f"{proposal}/approve", {}).status == 409
        assert served(api) == 3
    restore = [item for item in api.items("/audit") if item["revision"] == api.head_revision()]
    assert {item["action"].partition(".")[0] for item in restore} == {"database", "proposal"}
    assert chain_is_whole(api)


def test_one_that_is_still_open_stays_open(api, environ, people, proposal, backup):
    assert "Proposals that are open: 1." in succeeded(operate(environ, "restore", backup, "--replace"))

    assert people.second.post(f"{proposal}/approve", {}).ok()["state"] == "applied"
    assert served(api) == 4


@pytest.mark.parametrize("database", ["sqlite"])
def test_another_installations_proposal_of_the_same_number_closes_nothing(proposal, backup, fresh, api_on):
    others = under_review(api_on(fresh), approvals=2)
    assert propose(others.author, size=5) == proposal
    others.second.post(f"{proposal}/reject", {}).ok()

    succeeded(operate(fresh, "restore", backup, "--replace"))

    assert api_on(fresh).get(proposal)["state"] == "open"
