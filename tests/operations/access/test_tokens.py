from datetime import UTC, datetime, timedelta

import pytest

from tests.support.api import ADMIN_TOKEN, Api
from varstack.operations.access.tokens import ensure_first_admin

READER = {"name": "auditor", "grants": [{"role": "reader", "environments": ["prod"]}]}


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return request.param


def test_a_token_is_shown_once_and_works_until_it_is_revoked(api):
    made = api.post("/tokens", READER)
    holder = Api(api.send, made["token"])

    assert (made.status, holder.get("/whoami")["name"]) == (201, "auditor")
    assert [token["name"] for token in api.items("/tokens", limit=1)] == ["admin", "auditor"]
    assert made["token"] not in api.get("/tokens").text + api.get(f"/tokens/{made['id']}").text
    api.delete(f"/tokens/{made['id']}").ok()
    assert holder.get("/whoami").refused(401, "unauthorized").headers["WWW-Authenticate"] == "Bearer"
    api.delete(f"/tokens/{made['id']}").refused(404, "not_found")


def test_a_dry_run_gives_no_secret(api):
    assert "token" not in api.post("/tokens", READER, dry_run=True).ok().json


@pytest.mark.parametrize(
    "change",
    [
        {"grants": []},
        {"grants": [{"role": "admin", "environments": ["dev"]}]},
        {"grants": [{"role": "admin", "modules": ["app"]}]},
        {"grants": [{"role": "reader", "environments": []}]},
        {"expires_at": (datetime.now(UTC) - timedelta(hours=1)).isoformat()},
    ],
)
def test_a_token_that_would_not_be_what_was_meant_is_refused(api, change):
    api.post("/tokens", READER | change).refused(422, "invalid_request")


def test_a_new_first_admin_token_replaces_the_old_which_stays_revoked(api, service):
    new = Api(api.send, "n" * 32)

    for given in (new.token, ADMIN_TOKEN, None):
        assert ensure_first_admin(service, given) is None

    assert (new.get("/whoami").status, api.get("/whoami").status) == (200, 401)
