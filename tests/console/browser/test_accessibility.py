"""axe-core, and a phone's width, on one page of every kind, light and dark."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.support.browser import sign_in
from tests.support.command_line import served
from tests.support.console import addresses, stock
from tests.support.outputs import NETWORK, publish
from tests.support.review import propose
from tests.support.runs import record

OPEN_ALL = "document.querySelectorAll('details').forEach(fold => fold.open = true)"


@pytest.fixture
def every_page(app, api):
    stock(api)
    nowhere = "http://127.0.0.1:1"
    api.put("/webhooks/main", {"url": nowhere}).ok()
    api.post("/webhooks/main/test").ok()
    rules = [{"claims": {"groups": "a"}, "grants": [{"role": "reader"}]}]
    api.put("/issuers/main", {"issuer": nowhere, "client_id": "a", "client_secret": "b", "rules": rules}).ok()
    api.put("/secret-stores/main", {"kind": "vault-kv2", "url": nowhere, "auth": {"token": "unused"}}).ok()
    run = record(api, module="webapp")
    api.put(
        "/rules/main",
        {"text": 'rule "main" {\ncondition = var.size != 5\nerror_message = "No."\n}'},
        force=True,
    ).ok()
    api.upload("network", NETWORK).ok()
    api.patch("/environments/prod", {"uses": {"network": "latest"}}).ok()
    api.patch_set("prod/main", {"name": {"expr": "output.network.vpc_id"}}).ok()
    publish(api, vpc_id="10.0.0.300/8").ok()
    api.patch_set(
        "prod/main", {"size": {"value": [{"name": f"host-{at}"} for at in range(40)]}}, force=True
    ).ok()
    api.patch("/environments/staging", {"uses": {"webapp": "1.0.0"}, "review": {}}).ok()
    proposal = propose(api.as_role("writer"), "staging/main", size=4)
    found = [
        address.replace("/proposals/first-admin", proposal).replace("/runs/first-admin", f"/runs/{run['id']}")
        for address in addresses(app, "GET")
    ]
    return [
        address.replace("?edit=/0", "?edit=/0/name")
        for address in found
        if not address.startswith(("/open", "/environments/prod/modules/webapp/set/"))
    ]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 380)])
def test_no_page_has_a_violation_or_scrolls_sideways(app, every_page, new_page, scheme, width):
    faults = []

    def look(page, address):
        page.goto(address)
        if address != "/reference":
            page.evaluate(OPEN_ALL)
        for violation in Axe().run(page).response["violations"]:
            faults.append(f"{address}: {violation['id']}: {violation['nodes'][0]['html'][:150]}")
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append(f"{address} is too wide")

    with served(app) as url:
        page = new_page(url, color_scheme=scheme, viewport={"width": width, "height": 800}, bypass_csp=True)
        look(page, "/sign-in")
        sign_in(page, "/")
        for address in (*every_page, "/nowhere", "/search?q=p"):
            look(page, address)

    assert not faults, "\n".join(faults)
