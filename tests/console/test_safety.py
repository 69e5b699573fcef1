import re
import tempfile

import pytest

from tests.support.api import ADMIN_TOKEN
from tests.support.console import MARKUP, PROD_SECRET, STAGING_SECRET, Visitor, addresses
from varstack.server.app import create_app


def test_a_stranger_gets_only_the_sign_in_page_and_its_files(app, stocked):
    stranger = Visitor(app)
    for address in [*addresses(app, "GET"), "/no/such/page"]:
        assert stranger.get(address).headers["Location"].startswith("/sign-in"), address
    for address in addresses(app, "POST"):
        assert stranger.post(address, {"intent": "save"}).status == (303 if address == "/account" else 401), (
            address
        )
    for tag, found in stranger.get("/sign-in").read.tags:
        if tag in ("link", "script"):
            assert (
                "immutable" in stranger.get(found.get("href") or found["src"]).ok().headers["Cache-Control"]
            )


def test_every_post_needs_the_proof_of_its_own_session(app, api, admin, stocked):
    own, other = (visitor.get("/account").form.fields for visitor in (admin, Visitor(app).sign_in()))
    head = api.head_revision()
    for address in addresses(app, "POST"):
        for proof in ({}, other, {"csrf": "é"}):
            assert admin.post(address, proof | {"intent": "save"}).status == 403, address
        assert admin.post(address, own, headers={"Sec-Fetch-Site": "same-site"}).status == 403, address
    assert api.head_revision() == head


def test_signing_in_needs_the_proof_of_its_own_visit(app):
    other = Visitor(app).get("/sign-in").form.fields
    assert Visitor(app).post("/sign-in", other | {"token": ADMIN_TOKEN}).status == 403
    assert Visitor(app).get("/sign-in").submit(other | {"token": ADMIN_TOKEN}).status == 403


def test_every_page_has_a_strict_policy_and_shows_markup_as_text_and_no_secret(api, admin, stocked):
    author = api.holding({"role": "admin"}, name=MARKUP)
    escaped = MARKUP.replace('"', '\\"')
    author.upload("webapp", f'variable "size" {{\ndescription = "{escaped}"\n}}', "2", message=MARKUP).ok()
    author.environment("prod", description=MARKUP, uses={"webapp": "latest"}).ok()
    entries = {"size": {"value": {MARKUP: MARKUP}, "description": MARKUP}, "text": {"raw": MARKUP}}
    author.patch_set("prod/main", entries, message=MARKUP).ok()
    pages = admin.crawl() | {"filter": admin.get("/audit", actor=MARKUP)}
    for address, page in pages.items():
        assert PROD_SECRET not in page.html, address
        assert STAGING_SECRET not in page.html, address
        if page.headers["Content-Type"].startswith("text/html"):
            policy = page.headers["Content-Security-Policy"]
            assert re.search("default-src 'none'.*frame-ancestors 'none'", policy), address
            assert "unsafe" not in policy
            assert page.headers["Cache-Control"] == "no-store"
            assert not [
                tag for tag, found in page.read.tags if tag == "blink" or {"onload", "style"} & {*found}
            ]
    assert MARKUP in pages["/environments/prod/sets/main/history"].text


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/nowhere", 404),
        ("/static/nothing.css", 404),
        ("/environments/nowhere", 404),
        ("/environments/a%00b", 422),
        ("/environments/prod/modules/webapp?revision=999", 404),
        ("/environments/prod/modules/webapp?revision=soon", 422),
        ("/environments/prod/modules/webapp?revison=1", 422),
        ("/environments/prod/modules/webapp?q=a&q=b", 422),
        ("/compare?module=webapp&side=prod@x&side=staging", 422),
        ("/audit?since=yesterday", 422),
        ("/audit?cursor=x", 422),
        ("/audit?_external=1&_method=PUT&endpoint=x&_scheme=y", 422),
    ],
)
def test_an_error_is_a_page(admin, stocked, address, status):
    page = admin.get(address)
    assert (page.status, page.headers["Content-Type"]) == (status, "text/html; charset=utf-8")
    assert "Content-Security-Policy" in page.headers


@pytest.mark.parametrize("path", ["/v1", "/v1/nowhere", "/healthz", "/readyz", "/metrics", "/openapi.yaml"])
def test_an_error_on_a_path_of_the_api_stays_a_problem(admin, path):
    assert admin.open("DELETE", path).headers["Content-Type"] == "application/problem+json"


def test_a_wrong_method_is_a_page_that_says_which_are_right(admin):
    page = admin.open("DELETE", "/audit")
    assert (page.status, "GET" in page.headers["Allow"]) == (405, True)


@pytest.mark.parametrize(
    ("body", "media_type"),
    [(b"name=%ff", "application/x-www-form-urlencoded"), (b"--x", "multipart/form-data; boundary=x")],
)
def test_a_malformed_form_is_refused(admin, body, media_type):
    assert admin.post("/new-environment", body, content_type=media_type).status == 400


def test_a_form_is_bounded_by_the_request_limit(open_service):
    visitor = Visitor(create_app(open_service(VARSTACK_MAX_REQUEST_BYTES="2000"))).sign_in()
    page = visitor.get("/new-environment").submit({"description": "x" * 2000})
    assert (page.status, "VARSTACK_MAX_REQUEST_BYTES" in page.text) == (413, True)


def test_a_large_upload_never_touches_the_disk(api, admin, stocked, monkeypatch):
    fields = admin.get("/environments/prod/import").form.fields | {"intent": "save"}
    parts = [f'name="{name}"\r\n\r\n{text}' for name, text in fields.items()]
    parts.append(f'name="file"; filename="a.tfvars"\r\n\r\nname = "{"x" * 600_000}"')
    body = "".join(f"--cut\r\nContent-Disposition: form-data; {part}\r\n" for part in parts) + "--cut--\r\n"
    monkeypatch.setattr(tempfile, "tempdir", "/no/such/folder")
    page = admin.post("/environments/prod/import", body, content_type="multipart/form-data; boundary=cut")
    assert page.status == 303
    assert len(api.tfvars("prod", "webapp")["name"]) == 600_000
