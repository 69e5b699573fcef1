import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from tests.support.api import Api
from tests.support.loopback import LoopbackServer, QuietHandler
from varstack.server.app import create_app

NAMES = ("password", "region", "tags", "size")


def test_a_destroyed_secret_id_does_not_lock_the_role_out(team, vault, refer, open_service, database):
    mount = f"approle-{database}"
    role = f"auth/{mount}/role/varstack"
    vault.ask("POST", f"sys/auth/{mount}", {"type": "approle"})
    vault.ask("PUT", "sys/policies/acl/all", {"policy": 'path "secret/*" { capabilities = ["read"] }'})
    vault.ask("POST", role, {"token_policies": ["all"]})

    def give_new_secret_id():
        auth = {"role_id": vault.ask("GET", f"{role}/role-id")["data"]["role_id"], "mount": mount}
        auth["secret_id"] = vault.ask("POST", f"{role}/secret-id")["data"]["secret_id"]
        team.put("/secret-stores/main", vault.store(auth=auth, timeout_seconds=25)).ok()
        return auth["secret_id"]

    for name in NAMES:
        refer(name, key=name if name in ("tags", "size") else "password").ok()
    secret_id = give_new_secret_id()
    team.tfvars("prod", "app").ok()
    vault.ask("POST", f"{role}/secret-id/destroy", {"secret_id": secret_id})

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: team.tfvars("prod", "app"), range(8)))
    answers += [Api.of_app(create_app(open_service())).tfvars("prod", "app") for _ in range(5)]

    for answer in answers:
        assert "AppRole login" in answer.refused(424, "secret_unreadable")["detail"]
    give_new_secret_id()
    assert team.tfvars("prod", "app").ok()["password"] == "second-secret"


class StandIn(QuietHandler):
    """Its owner says how a login ends, and how many reads find the replica behind."""

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        owner = self.server.owner
        owner.logins += self.path.endswith("/login")
        self.reply(owner.login_status, {"auth": {"client_token": "new"}} if owner.login_status == 200 else {})

    def do_GET(self):
        self.server.owner.behind -= 1
        secret = {"data": {"data": {"password": "read"}, "metadata": {"version": 1}}}
        self.reply(*((412, {}) if self.server.owner.behind >= 0 else (200, secret)))

    def reply(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def stand_in(team, vault, refer):
    refer().ok()
    refer("region", path="prod/other").ok()
    with LoopbackServer(StandIn) as server:
        server.logins, server.login_status, server.behind = 0, 200, 0
        auth = {"role_id": "role", "secret_id": "secret"}
        team.put("/secret-stores/main", vault.store(url=server.url, auth=auth, timeout_seconds=25)).ok()
        yield server


def test_a_replica_that_is_behind_is_asked_again_with_the_same_token(team, stand_in):
    stand_in.behind = 3

    assert team.tfvars("prod", "app").ok()["password"] == "read"
    assert stand_in.logins == 1


def test_a_refused_login_is_followed_by_a_pause(team, stand_in):
    stand_in.login_status = 400
    for _ in range(3):
        team.tfvars("prod", "app").refused(424, "secret_unreadable")

    assert stand_in.logins == 1


def test_the_pauses_grow_until_a_login_is_accepted(team, stand_in, monkeypatch):
    monkeypatch.setattr("varstack.operations.secret_logins.PAUSES", (timedelta(0), timedelta(hours=1)))
    statuses = []
    for stand_in.login_status in (400, 200, 400, 400, 200):
        statuses.append(team.tfvars("prod", "app").status)

    assert (statuses, stand_in.logins) == ([424, 200, 424, 424, 424], 4)


def test_a_login_that_vault_did_not_judge_is_tried_once_for_each_fetch(team, stand_in):
    stand_in.login_status = 503
    for _ in range(2):
        team.tfvars("prod", "app").refused(503, "secret_store_unavailable")

    assert stand_in.logins == 2
