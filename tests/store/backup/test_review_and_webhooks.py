"""An open proposal and an event that is not delivered yet survive a backup and a new key."""

from contextlib import closing

import pytest

from tests.support.api import KEY, Api
from tests.support.operating import chain_is_whole, operate, succeeded
from tests.support.receiver import TAKEN, notices, run_jobs
from tests.support.review import propose, served, under_review
from tests.support.stub_server import StubServer
from varstack.operations.context import Service
from varstack.server.app import create_app
from varstack.settings import read_settings
from varstack.store.crypto.keyring import new_key
from varstack.store.opening import open_store


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_they_are_restored_and_open_under_a_rotated_key(api, environ, empty, tmp_path, target):
    with StubServer(TAKEN) as receiver:
        people = under_review(api, approvals=2)
        api.put("/webhooks/ci", {"url": receiver.url}).ok()
        api.post("/webhooks/ci/test").ok()
        path = propose(people.author, password="second-secret")
        people.approver.post(f"{path}/approve").ok()
        succeeded(operate(environ, "backup", tmp_path / "backup.gz"))
        settings, key = empty(target), new_key()
        succeeded(operate(settings, "restore", tmp_path / "backup.gz"))
        succeeded(operate(settings | {"VARSTACK_KEYS": f"{key},{KEY}"}, "keys", "rotate"))

        with closing(open_store(read_settings(settings | {"VARSTACK_KEYS": key}))) as store:
            service = Service(store)
            restored = Api.of_app(create_app(service))
            assert Api(restored.send, people.second.token).post(f"{path}/approve").ok()["state"] == "applied"
            run_jobs(service)

            assert served(restored, "password") == "second-secret"
            assert restored.get(path)["impact"][0]["changes"][0]["variable"] == "password"
            assert chain_is_whole(restored)
            assert len(restored.items("/webhooks/ci/deliveries")) == 4
        assert [notice["type"] for notice in notices(receiver)][:2] == ["webhook.test", "proposal.opened"]
