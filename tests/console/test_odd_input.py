"""Each field of each form, and each parameter of each page, with text that it doesn't expect."""

import pytest

from tests.support.console import MARKUP, PROD_SECRET, STAGING_SECRET, addresses

ODD = (MARKUP, "", "\0", "-1", "9" * 5000, "²", "a/b@1")
PARAMETERS = (
    "revision",
    "version",
    "since",
    "cursor",
    "limit",
    "q",
    "side",
    "variable",
    "saved",
    "_anchor",
    "edit",
    "code",
    "show",
    "set",
)


@pytest.fixture(autouse=True)
def _with_every_kind_of_page(api, stocked):
    api.put("/webhooks/main", {"url": "http://127.0.0.1:1"}).ok()
    api.put("/issuers/main", {"issuer": "http://127.0.0.1:1", "audience": "varstack", "rules": []}).ok()
    api.patch_set("prod/main", {"size": {"value": [1, 2]}}, force=True).ok()


def check(page, asked):
    assert page.status < 500, asked
    assert "<blink" not in page.html, asked
    assert PROD_SECRET not in page.html, asked
    assert STAGING_SECRET not in page.html, asked


@pytest.mark.parametrize("text", ODD, ids=range(len(ODD)))
def test_an_odd_field_gives_no_failure_markup_or_secret(app, admin, text):
    for address in addresses(app, "POST"):
        if address != "/account":
            page = admin.get(address)
            for name in page.form.fields.keys() - {"csrf"}:
                check(page.submit({name: text}, "preview"), (address, name))


@pytest.mark.parametrize("text", ODD, ids=range(len(ODD)))
def test_an_odd_parameter_gives_no_failure_markup_or_secret(app, admin, text):
    for address in addresses(app, "GET"):
        for name in PARAMETERS:
            check(admin.get(address, **{name: text}), (address, name))
