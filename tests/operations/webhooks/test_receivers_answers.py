"""What a receiver's answer says about the tries that follow, by the Standard Webhooks specification."""

from datetime import UTC, datetime, timedelta

from tests.support.receiver import TAKEN, run_jobs
from tests.support.review import at_once
from tests.support.stub_server import Reply, StubServer, page


def two_events(api, service):
    for size in (4, 5):
        at_once(api, size=size)
        run_jobs(service)
    return api.items("/webhooks/ci/deliveries")


def test_a_receiver_that_is_gone_gets_nothing_more_until_a_test_succeeds(people, service):
    with StubServer(page(410), TAKEN) as receiver:
        people.admin.put("/webhooks/ci", {"url": receiver.url}).ok()
        unsent, refused = two_events(people.admin, service)
        assert (len(receiver.received), unsent["next_at"], refused["next_at"]) == (1, None, None)
        assert unsent["error"].startswith("Not sent")

        assert people.admin.post("/webhooks/ci/test")["ok"]
        at_once(people.admin, size=6)
        run_jobs(service)
        assert len(receiver.received) == 3


def test_retry_after_holds_back_every_event_of_that_webhook(people, service):
    with StubServer(page(429, {"Retry-After": "600"})) as receiver:
        people.admin.put("/webhooks/ci", {"url": receiver.url}).ok()
        (only,) = two_events(people.admin, service)

    assert len(receiver.received) == 1
    assert datetime.fromisoformat(only["next_at"]) > datetime.now(UTC) + timedelta(minutes=8)


def test_a_success_counts_however_large_its_body(people, service):
    with StubServer(Reply(200, b"x" * 5_000_000, {})) as receiver:
        people.admin.put("/webhooks/ci", {"url": receiver.url}).ok()
        assert [delivery["ok"] for delivery in two_events(people.admin, service)] == [True, True]
