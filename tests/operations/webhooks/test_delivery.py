"""No event is lost to a receiver that fails, or to a kill."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.clock import eventually
from tests.support.programs import free_port
from tests.support.receiver import TAKEN, notices, run_jobs
from tests.support.review import at_once, under_review
from tests.support.server import Server
from tests.support.stub_server import HANG_UP, STAY_SILENT, StubServer, page
from varstack.model.webhooks.webhook import next_try


@pytest.mark.parametrize("failure", ["500", "redirect", "hang-up", "silence"])
def test_an_event_is_tried_again_under_its_id_until_it_is_taken(
    people, service, receiver, failure, monkeypatch
):
    monkeypatch.setattr("varstack.providers.webhooks.TIMEOUT_SECONDS", 2)
    replies = {
        "500": page(500),
        "redirect": page(307, {"Location": receiver.url}),
        "hang-up": HANG_UP,
        "silence": STAY_SILENT,
    }
    with StubServer(replies[failure], TAKEN) as failing:
        people.admin.put("/webhooks/ci", {"url": failing.url}).ok()
        at_once(people.admin, size=4)
        eventually(lambda: run_jobs(service) or len(failing.received) == 2)

    second, first = people.admin.items("/webhooks/ci/deliveries", limit=1)
    assert (first["ok"], first["attempt"], bool(first["error"]), bool(first["next_at"])) == (
        False,
        1,
        True,
        True,
    )
    assert (second["ok"], second["attempt"], second["status"], second["next_at"]) == (True, 2, 204, None)
    assert {request.headers["webhook-id"] for request in failing.received} == {first["id"]}
    assert receiver.received == []


def test_the_pauses_grow_and_end_after_a_day():
    start = now = datetime.now(UTC)
    pauses = []
    while later := next_try(start, len(pauses) + 1, now):
        pauses.append((later - now).total_seconds())
        now = later
    assert (pauses[:4], max(pauses), pauses == sorted(pauses)) == ([1, 2, 4, 8], 3600, True)
    assert timedelta(days=1) <= now - start < timedelta(hours=25)


def test_a_deleted_webhooks_events_go_to_no_successor(people, service, receiver, heard):
    people.admin.put("/webhooks/ci", {"url": f"http://127.0.0.1:{free_port()}"}).ok()
    at_once(people.admin, size=4)
    run_jobs(service)
    assert "could not be reached" in people.admin.items("/webhooks/ci/deliveries")[0]["error"]
    people.admin.delete("/webhooks/ci").ok()
    people.admin.put("/webhooks/ci", {"url": receiver.url}).ok()
    revision = at_once(people.admin, size=5)["revision"]
    assert [notice["data"]["revision"] for notice in heard()] == [revision]
    assert len(people.admin.items("/webhooks/ci/deliveries")) == 1


def test_a_silent_receiver_delays_no_request_and_no_other_receiver(server, receiver):
    under_review(server.api)
    with StubServer(STAY_SILENT) as silent:
        for name, stub in (("a-silent", silent), ("b-quick", receiver)):
            server.api.put(f"/webhooks/{name}", {"url": stub.url}).ok()
        at_once(server.api, size=4)
        eventually(lambda: silent.received)
        at_once(server.api, size=5)
        eventually(lambda: len(receiver.received) == 2)
        assert server.api.items("/webhooks/a-silent/deliveries") == []


def test_an_event_outlives_a_kill_between_the_commit_and_the_delivery(environ, tmp_path):
    with StubServer(page(503)) as receiver, Server(environ, tmp_path / "log") as server:
        under_review(server.api)
        server.api.put("/webhooks/ci", {"url": receiver.url}).ok()
        revisions = {at_once(server.api, size=size)["revision"] for size in (4, 5, 6)}
        server.kill()
        receiver.replies[:], receiver.received[:] = [TAKEN], []

        server.start()

        eventually(lambda: {notice["data"]["revision"] for notice in notices(receiver)} == revisions, 90)
