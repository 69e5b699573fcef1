"""What a webhook is told."""

import base64
import hmac
import json

import standardwebhooks

from tests.support.review import at_once, propose
from tests.support.runs import finish, record


def test_a_change_is_told_by_names_and_signed(people, receiver, heard):
    secret = people.admin.put("/webhooks/ci", {"url": f"{receiver.url}/hook?key=1"}).ok()["secret"]
    revision = at_once(people.admin, "global/main", region="far-north")["revision"]

    (notice,) = heard()

    data, (request,) = notice["data"], receiver.received
    assert (notice["type"], request.target) == ("change.applied", "/hook?key=1")
    assert (data["revision"], data["actor"], data["message"]) == (revision, "admin", "now")
    assert (data["forced"], data["emergency"]) == (False, True)
    listed = people.admin.items("/affected", since=revision - 1)
    assert (
        data["affected"]
        == [{field: item[field] for field in ("environment", "module", "variables")} for item in listed]
        != []
    )
    assert b"far-north" not in request.body
    assert standardwebhooks.Webhook(secret).verify(request.body, dict(request.headers)) == notice
    signed = (
        f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
    )
    digest = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    assert request.headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"


def test_affected_is_as_of_its_own_revision_however_late_it_is_sent(people, receiver, heard):
    people.admin.put("/webhooks/ci", {"url": receiver.url}).ok()
    at_once(people.admin, size=4)
    at_once(people.admin, size=3, region="us")
    told = [notice["data"]["affected"][0]["variables"] for notice in heard()]
    assert told == [["size"], ["region", "size"]]


def test_a_proposal_is_told_when_it_opens_and_closes(people, receiver, heard):
    people.admin.put("/webhooks/ci", {"url": receiver.url}).ok()
    path = propose(people.author, size=7)
    (opened,) = heard()
    people.approver.post(f"{path}/approve").ok()

    by_type = {notice["type"]: notice["data"] for notice in heard()}

    assert (f"/proposals/{opened['data']['id']}", opened["data"]["author"]) == (path, "author")
    assert (opened["type"], opened["data"]["environments"]) == ("proposal.opened", ["prod"])
    assert by_type["proposal.closed"]["state"] == "applied"
    assert by_type["change.applied"]["approvers"] == ["approver"]


def test_nothing_is_sent_for_what_was_not_saved_or_changes_no_value(people, receiver, heard):
    people.admin.put("/webhooks/ci", {"url": receiver.url}).ok()
    people.author.patch_set("staging/main", {"size": {"value": 4}}, dry_run=True).ok()
    people.author.patch_set("staging/main", {"size": {"value": 5}}).ok()
    people.author.patch_set("staging/main", {"size": {"value": 11}}).refused(422, "would_break")
    people.author.patch_set("prod/main", {"size": {"value": 4}}).refused(403, "review_required")
    people.admin.as_role("reader")
    assert heard() == []


def test_a_write_that_fails_at_its_commit_leaves_no_event(people, receiver, heard, monkeypatch):
    people.admin.put("/webhooks/ci", {"url": receiver.url}).ok()
    with monkeypatch.context() as patch:
        patch.setattr("varstack.store.state.transaction.Transaction.commit", lambda *_: 1 / 0)
        assert people.author.patch_set("staging/main", {"size": {"value": 4}}).status == 500
    assert heard() == []


def test_it_hears_only_of_its_events_and_environments(people, receiver, heard):
    people.admin.put(
        "/webhooks/ci", {"url": receiver.url, "events": ["change.applied"], "environments": ["pr*"]}
    ).ok()
    people.author.patch_set("staging/main", {"size": {"value": 4}}).ok()
    propose(people.author, size=7)
    at_once(people.admin, "global/main", size=2)
    at_once(people.admin, "global/main", region="us")

    (notice,) = heard()

    assert notice["data"]["affected"] == [{"environment": "prod", "module": "app", "variables": ["region"]}]
    assert "staging" not in json.dumps(notice)


def test_slack_gets_a_link_and_no_users_text_where_it_could_be_markup(people, receiver, heard):
    people.admin.put("/webhooks/chat", {"url": receiver.url, "format": "slack"}).ok()
    text = "<!channel> <https://example.com|here> @here & " + "<" * 4000
    path = propose(people.admin.holding({"role": "writer"}, name="<@U1>"), options={"message": text}, size=7)
    people.approver.post(f"{path}/approve").ok()

    messages = heard()

    headings = sorted(message["blocks"][0]["text"]["text"] for message in messages)
    number, revision = path.rpartition("/")[2], people.admin.head_revision()
    assert headings == [
        f"*<http://localhost{path}|Proposal {number}> waits for review*",
        f"*<http://localhost{path}|Proposal {number}> was approved and applied*",
        f"*<http://localhost/revisions/{revision}|Revision {revision}> was saved*",
    ]
    for message in messages:
        assert "<" not in message["text"]
        for block in message["blocks"][1:]:
            said = block["text"]
            assert (said["type"], "<" in said["text"], len(said["text"]) <= 3000) == (
                "plain_text",
                False,
                True,
            )
    assert "&lt;!channel&gt;" in json.dumps(messages)


def test_a_finished_run_is_announced_once_to_the_webhooks_of_its_environment(people, receiver, heard):
    for name, environment in (("ours", "prod"), ("theirs", "staging")):
        people.admin.put(f"/webhooks/{name}", {"url": receiver.url, "environments": [environment]}).ok()
    run = record(people.admin, exit_status=1)
    finish(people.admin, run).refused(409, "run_finished")

    (notice,) = heard()

    assert notice["type"] == "run.finished"
    assert [notice["data"][field] for field in ("id", "command", "status")] == [run["id"], "apply", "failed"]


def test_a_finished_run_reads_as_a_sentence_in_slack(people, receiver, heard):
    people.admin.put("/webhooks/chat", {"url": receiver.url, "format": "slack"}).ok()
    record(people.admin)
    assert heard()[0]["text"] == "varstack: app in prod: the apply succeeded"
