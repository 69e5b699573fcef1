"""What users stored with the features of the release 8c56415 opens whole, and so does its backup."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from standardwebhooks import Webhook

from tests.release import second_history as history
from tests.release.answers import assert_kept
from tests.release.released import CURRENT
from tests.support.api import ADMIN_TOKEN, Api
from tests.support.clock import eventually
from tests.support.command_line import CommandLine
from tests.support.operating import operate, succeeded
from tests.support.receiver import TAKEN
from tests.support.stub_server import StubServer, page


@dataclass
class Installation:
    """`said` has the release's answers. `folder` has `backup.gz` and the `checkout`."""

    settings: dict
    folder: Path
    activity: history.Activity
    head: int
    chain_head: str
    said: dict


@pytest.fixture(scope="module")
def receiver():
    with StubServer(TAKEN) as running:
        yield running


@pytest.fixture(scope="module")
def installation(second_release, databases, issuer, receiver, tmp_path_factory):
    """The webhook's receiver is down throughout, so an event still waits for it."""
    folder, settings = tmp_path_factory.mktemp("installation"), databases.empty()
    receiver.replies[:] = [page(503)]
    with second_release.serve(settings, folder / "log") as server:
        api = server.api
        activity = history.live_through(second_release, server, issuer, receiver, folder / "checkout")
        head = api.head_revision()
        said = {"stored": history.stored(api, activity), "values": history.values(api, head)}
        said |= {log: api.items(log, limit=100) for log in ("/audit", "/audit/reads")}
        said["deliveries"] = eventually(lambda: api.items("/webhooks/ci/deliveries"))
        chain_head = api.get("/audit/verify").ok()["head"]
        assert server.stop() == 0
    second_release.run(settings, "backup", folder / "backup.gz")
    return Installation(settings, folder, activity, head, chain_head, said)


def assert_all_is_there(api, installation):
    said = installation.said
    assert_kept(said["/audit/reads"], api.items("/audit/reads", limit=100))
    audit = [item for item in api.items("/audit", limit=100) if item["revision"] <= installation.head]
    assert_kept(said["/audit"], audit)
    assert_kept(said["deliveries"], api.items("/webhooks/ci/deliveries")[-len(said["deliveries"]) :])
    assert_kept(said["stored"], history.stored(api, installation.activity))
    assert_kept(said["values"], history.values(api, installation.head))


def assert_work_goes_on(server, installation, receiver):
    api, activity = server.api, installation.activity
    waiting_event = installation.said["deliveries"][0]["id"]
    eventually(
        lambda: any(
            item["ok"] and item["id"] == waiting_event for item in api.items("/webhooks/ci/deliveries")
        )
    )
    delivery = receiver.received[-1]
    Webhook(activity.webhook_secret).verify(delivery.body, dict(delivery.headers))
    assert json.loads(delivery.body)["data"]["revision"] == installation.head

    approval = Api(api.send, activity.tokens["second"]).post(f"{activity.open_proposal}/approve", {})
    assert approval.ok()["state"] == "applied"
    served = {"password": history.PROPOSED_PASSWORD, "region": "us", "replicas": 9, "size": 5}
    assert api.tfvars("prod", "web").json == served

    too_large = api.put_set("pr-1/main", {"size": 51})
    assert too_large.status == 422 and "module.disk.var.size" in too_large.text
    verified = api.get("/audit/verify", head=installation.chain_head).ok()
    assert verified["ok"], verified.text


def assert_overrides_can_be_replaced_and_ended(api):
    def write(entry, **fields):
        body = {"variables": {"replicas": entry}, **fields}
        api.patch("/environments/prod/values", body, emergency=True, message="Incident").ok()
        return api.tfvars("prod", "web")["replicas"]

    assert write({"value": 4}) == 9
    assert write({"value": 7, "expires_at": "2999-01-01"}) == 7
    assert write(None, set="temporary") == 4
    assert api.tfvars("staging", "web")["image"] == "next"


def sign_ins(api, activity):
    """Gives the statuses that the console's cookie and the command line's token get."""
    console = api.send("GET", "/environments/prod", {"Cookie": activity.cookie}, None)
    return console.status, Api(api.send, activity.login_token).get("/environments/prod").status


def test_the_history_has_what_the_other_tests_rest_on(installation):
    said = installation.said
    assert {answer["status"] for answer in said["stored"].values()} == {200}
    assert {answer["status"] for answer in said["values"].values()} == {200, 404, 422}
    assert [
        answer["value"]["replicas"]
        for answer in said["values"].values()
        if history.PASSWORD in str(answer.get("value"))
    ][:2] == [2, 9]
    assert "module.disk.var.size" in str(said["values"])
    assert not any(delivery["ok"] for delivery in said["deliveries"])


def test_its_database_opens_whole_and_work_goes_on(installation, databases, receiver, tmp_path):
    receiver.replies[:] = [TAKEN]
    with CURRENT.serve(databases.copy(installation.settings), tmp_path / "log") as server:
        assert_all_is_there(server.api, installation)
        assert sign_ins(server.api, installation.activity) == (200, 200)
        assert_work_goes_on(server, installation, receiver)

        before = [server.api.tfvars(name, "web").ok().json for name in ("staging", "prod")]
        CommandLine(server.url, ADMIN_TOKEN)(
            "sync", installation.folder / "checkout", "--yes", "--emergency", "--message", "Upgrade"
        ).ok()
        assert [server.api.tfvars(name, "web").json for name in ("staging", "prod")] == before
        assert_overrides_can_be_replaced_and_ended(server.api)


def test_its_backup_is_restored_whole_and_work_goes_on(installation, databases, receiver, tmp_path):
    receiver.replies[:] = [TAKEN]
    settings = databases.empty()
    succeeded(operate(settings, "restore", installation.folder / "backup.gz"))
    with CURRENT.serve(settings, tmp_path / "log") as server:
        assert_all_is_there(server.api, installation)
        assert sign_ins(server.api, installation.activity) == (303, 401)
        assert_work_goes_on(server, installation, receiver)
