from datetime import UTC, datetime, timedelta

import pytest

from tests.support.api import ADMIN_TOKEN, Api
from tests.support.console import Visitor
from tests.support.issuer import Issuer
from varstack.console.cookies import SESSION
from varstack.operations.access import console_sessions
from varstack.server.app import create_app


def signed_in(visitor):
    return visitor.get("/account").status == 200


def session_cookie(visitor):
    return visitor.client.get_cookie(SESSION)


def test_the_cookie_is_http_only_and_same_site_and_does_not_hold_the_token(admin):
    cookie = session_cookie(admin)
    assert (cookie.http_only, cookie.same_site, cookie.secure) == (True, "Lax", False)
    assert ADMIN_TOKEN not in cookie.value
    assert timedelta(hours=11) < cookie.expires - datetime.now(UTC) <= timedelta(hours=12)


@pytest.mark.parametrize(
    "how", [{"base_url": "https://localhost"}, {"headers": {"X-Forwarded-Proto": "https"}}]
)
def test_the_cookie_is_secure_over_https(app, how):
    visitor = Visitor(app)
    visitor.post("/sign-in", visitor.get("/sign-in").form.fields | {"token": ADMIN_TOKEN}, **how)
    assert session_cookie(visitor).secure


def test_the_cookie_opens_no_api_route_even_as_a_bearer_token(admin, api):
    assert admin.get("/v1/whoami").status == 401
    Api(api.send, session_cookie(admin).value).get("/whoami").refused(401, "unauthorized")


def test_a_token_is_no_cookie(app):
    visitor = Visitor(app)
    visitor.client.set_cookie(SESSION, ADMIN_TOKEN)
    assert not signed_in(visitor)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_session_works_on_another_replica_until_its_token_is_revoked(app, api, open_service, database):
    holder = api.as_role("writer")
    here, there = Visitor(app).sign_in(holder.token), Visitor(create_app(open_service()))
    there.client.set_cookie(SESSION, session_cookie(here).value)
    there.post("/new-environment", here.get("/new-environment").form.fields | {"name": "a", "intent": "save"})
    token_id = holder.get("/whoami")["id"]
    assert api.items("/audit", environment="a")[0]["actor_id"] == token_id
    api.delete(f"/tokens/{token_id}").ok()
    assert not signed_in(here)
    assert not signed_in(there)


def test_a_session_expires_with_its_token(app, api):
    expiry = (datetime.now(UTC) + timedelta(minutes=5)).replace(microsecond=0)
    holder = api.holding({"role": "reader"}, expires_at=expiry)
    assert session_cookie(Visitor(app).sign_in(holder.token)).expires == expiry


def test_an_expired_session_is_refused_though_the_browser_kept_its_cookie(app, service, monkeypatch):
    monkeypatch.setattr(console_sessions, "LIFETIME", timedelta(0))
    visitor = Visitor(app)
    visitor.client.set_cookie(SESSION, console_sessions.sign_in(service, ADMIN_TOKEN, "id", None).secret)
    assert not signed_in(visitor)


def test_signing_out_ends_the_session_on_the_server(admin):
    secret = session_cookie(admin).value
    assert "Sign in" in admin.get("/account").submit().followed().text
    admin.client.set_cookie(SESSION, secret)
    assert not signed_in(admin)


@pytest.mark.parametrize("ending", ["/issuers/ci", "/tokens/{id}"])
def test_a_session_ends_with_the_oidc_login_that_it_came_from(app, api, ending):
    with Issuer() as issuer:
        api.put("/issuers/ci", issuer.settings({"role": "reader"})).ok()
        login = Api(api.send, api.post("/auth/oidc", {"jwt": issuer.jwt()}).ok()["token"])
    visitor = Visitor(app).sign_in(login.token)
    assert "acme/infra" in visitor.get("/account").ok().text
    api.delete(ending.format(id=login.get("/whoami")["id"])).ok()
    assert not signed_in(visitor)


def test_a_wrong_token_is_refused_and_not_echoed(app):
    page = Visitor(app).get("/sign-in").submit({"token": "nearly-a-token"})
    assert page.status == 401
    assert "nearly-a-token" not in page.html


def test_repeated_failures_are_throttled(app):
    page = Visitor(app).get("/sign-in")
    assert any(page.submit({"token": f"guess-{number}"}).status == 429 for number in range(200))


def test_signing_in_leads_back_to_the_page_that_was_asked_for(app):
    form = Visitor(app).get("/audit", actor="a b&c").followed()
    assert form.submit({"token": ADMIN_TOKEN}).headers["Location"] == "/audit?actor=a+b%26c"


@pytest.mark.parametrize(
    "target", ["https://example.test/", "//example.test", "/\\example.test", "/\t/example.test", "/a\nb", "x"]
)
def test_signing_in_never_leads_off_the_site(app, target):
    answer = Visitor(app).get("/sign-in", next=target).submit({"token": ADMIN_TOKEN})
    assert answer.headers["Location"] == "/"
