import signal
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.programs import free_port
from tests.support.vault import Vault


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture(autouse=True)
def _a_lower_source(team):
    team.patch_set("global/main", {"password": {"value": "must-not-be-served"}}).ok()


def cause(api, status=424, code="secret_unreadable"):
    answer = api.tfvars("prod", "app").refused(status, code)
    assert answer["diagnostics"][0]["variable"] == "password"
    return answer["diagnostics"][0]["summary"]


@pytest.mark.parametrize("reference", [{"path": "prod/none"}, {"key": "none"}, {"version": 9}])
def test_a_missing_secret_fails_the_fetch(team, refer, reference):
    refer(**reference).ok()

    assert "missing" in cause(team)
    assert "mount" not in cause(team)


def test_a_wrong_mount_is_told_from_a_missing_secret(team, vault, refer):
    refer().ok()
    team.put("/secret-stores/main", vault.store(mount="secrets")).ok()

    assert "mount" in cause(team)


def test_a_deleted_secret_fails_the_fetch(team, vault, refer):
    vault.put("prod/gone", password="x")
    refer(path="prod/gone").ok()

    vault.ask("DELETE", "secret/data/prod/gone")
    assert "deleted" in cause(team)
    vault.ask("POST", "secret/destroy/prod/gone", {"versions": [1]})
    assert "destroyed" in cause(team)


def test_approle_reads_what_its_policy_allows_and_leaves_no_token_behind(team, vault, refer):
    vault.ask("POST", "sys/auth/approle", {"type": "approle"})
    vault.ask(
        "PUT", "sys/policies/acl/db", {"policy": 'path "secret/data/prod/db" { capabilities = ["read"] }'}
    )
    vault.ask("POST", "auth/approle/role/varstack", {"token_policies": ["db"]})
    auth = {
        "role_id": vault.ask("GET", "auth/approle/role/varstack/role-id")["data"]["role_id"],
        "secret_id": vault.ask("POST", "auth/approle/role/varstack/secret-id")["data"]["secret_id"],
    }
    team.put("/secret-stores/main", vault.store(auth=auth)).ok()
    tokens = vault.ask("LIST", "auth/token/accessors")["data"]

    refer().ok()
    assert team.tfvars("prod", "app")["password"] == "second-secret"
    assert vault.ask("LIST", "auth/token/accessors")["data"] == tokens
    refer(path="prod/other").ok()
    assert "forbidden" in cause(team)
    team.put("/secret-stores/main", vault.store(auth={**auth, "secret_id": "wrong"})).ok()
    assert "AppRole login" in cause(team)


def test_a_slow_sealed_or_absent_vault_is_a_reason_to_try_again(team, refer):
    refer().ok()
    unavailable = (503, "secret_store_unavailable")
    with Vault() as own:
        team.put("/secret-stores/main", own.store(timeout_seconds=1)).ok()
        own.process.send_signal(signal.SIGSTOP)
        assert "timed out" in cause(team, *unavailable)
        own.process.send_signal(signal.SIGCONT)

        own.ask("PUT", "sys/seal")
        team.put("/secret-stores/main", own.store()).ok()
        assert "sealed" in cause(team, *unavailable)
    assert "could not be reached" in cause(team, *unavailable)


def test_the_namespace_is_sent_and_a_redirect_is_not_followed(team, vault, refer):
    """Vault's free edition has no namespaces, so a stand-in records the request."""
    asked = []

    class StandIn(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers["X-Vault-Namespace"]))
            self.send_response(307)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    refer(path="prod/a b").ok()
    with HTTPServer(("127.0.0.1", free_port()), StandIn) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        team.put(
            "/secret-stores/main",
            vault.store(url=f"http://127.0.0.1:{server.server_port}", namespace="team/a", mount="kv"),
        ).ok()

        assert "redirected" in cause(team)

    assert asked == [("/v1/kv/data/prod/a%20b", "team/a")]
