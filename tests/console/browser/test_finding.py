"""Pages that only show: the past, comparisons, versions, the audit and deliveries."""

import re
import threading
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.archives import tar_gz
from tests.support.browser import press
from tests.support.clock import eventually
from tests.support.console import WEBAPP
from tests.support.modules import variable
from tests.support.receiver import run_jobs
from tests.support.stub_server import STAY_SILENT, StubServer

pytestmark = pytest.mark.usefixtures("stocked")
VALUES = "/environments/prod/modules/webapp"


def test_back_to_now_leaves_the_old_version_behind(api, visit):
    api.tfvars("prod", "webapp").ok()
    api.upload("webapp", WEBAPP + 'variable "owner" {}', "2").ok()
    page = visit("/audit/reads")
    page.locator(".event summary").first.click()
    press(page, "The stored values then", "link")
    expect(page.locator(".heading")).to_contain_text(re.compile(r"valid\s+version 1\.0\.0"))
    press(page, "Back to now", "link")
    expect(page.locator(".heading")).to_contain_text(re.compile(r"broken\s+version 2"))


def test_a_past_revision_is_chosen_by_date(api, visit, time_machine):
    time_machine.move_to(datetime.now(UTC) + timedelta(hours=2))
    api.patch_set("prod/main", {"size": {"value": 8}}).ok()
    page = visit(VALUES)
    page.get_by_label("Past time").fill(f"{datetime.now(UTC) - timedelta(hours=1):%Y-%m-%dT%H:%M}")
    press(page, "Go")
    expect(page.get_by_role("status")).to_contain_text("This is the past")
    expect(page.locator("#var-size summary .value")).to_have_text("3")


def test_compare_goes_towards_production_and_shows_what_each_side_is(api, visit):
    api.patch_set("staging/main", {"size": {"value": 1, "promote": False}}, force=True).ok()
    for number in range(9):
        api.environment(f"team-{number}", inherits=["global"], uses={"webapp": "latest"}).ok()
    page = visit(VALUES)
    page.locator(".heading").get_by_role("link", name="Compare").click()
    expect(page.get_by_label("To", exact=False).last).to_have_value("prod")
    expect(page.locator("select[name=source]")).to_have_value("staging")
    expect(page.locator("thead").first).to_contain_text(re.compile(r"staging\s+1\.0\.0\s+broken"))
    expect(page.locator("main")).to_contain_text(
        re.compile("Two or more are needed.*not to be promoted", re.DOTALL)
    )
    page.get_by_label("Search environments").fill("m-3")
    expect(page.locator("#sides label:visible", has=page.locator("input:not(:checked)"))).to_have_text(
        ["team-3"]
    )

    api.put_set("team-1/main", {"size": 4}).ok()
    page.goto("/compare?module=webapp&side=team-1&side=team-2")
    expect(page.locator("select[name=target]")).to_have_value("")


def test_a_version_that_only_tightens_a_childs_rule_shows_that_rule(api, visit):
    root = 'variable "size" {}\nmodule "pool" {\n source = "./pool"\n size = var.size\n}'
    rule = 'validation {{\n condition = var.size < {}\n error_message = "Too many."\n }}'
    for version, most in (("1", 10), ("2", 5)):
        files = {"main.tf": root, "pool/main.tf": variable("size", rule.format(most))}
        api.put(f"/modules/fleet/versions/{version}", data=tar_gz(files)).ok()
    page = visit("/modules/fleet/changes")
    expect(page.locator(".declaration")).to_contain_text(
        re.compile(r"module\.pool\.var\.size.*var\.size < 10.*var\.size < 5", re.DOTALL)
    )


def test_a_secrets_last_read_is_the_last_that_got_it(api, visit):
    api.holding({"role": "resolver"}, name="pipeline").tfvars("prod", "webapp").ok()
    page = visit(VALUES, api.holding({"role": "reader"}, name="onlooker").token)
    page.goto("/variables/password")
    expect(page.locator(".heading")).to_contain_text("last read by pipeline")


def test_an_export_takes_the_filters_as_they_are_typed(visit):
    page = visit("/audit")
    page.get_by_label("Environment", exact=True).fill("staging")
    page.get_by_label("From (UTC)").fill("2020-01-02T03:04")
    with page.expect_download() as download:
        press(page, "Export CSV")
    text = download.value.path().read_text()
    assert ("staging" in text, "prod" in text) == (True, False)


def test_a_delivery_that_hangs_is_being_sent_and_names_its_revision(api, service, visit):
    jobs = threading.Thread(target=run_jobs, args=(service,))
    with StubServer(STAY_SILENT) as receiver:
        api.put("/webhooks/chat", {"url": receiver.url}).ok()
        revision = api.patch_set("prod/main", {"size": {"value": 4}}).ok()["revision"]
        page = visit("/webhooks/chat")
        jobs.start()
        eventually(lambda: receiver.received)
        page.reload()
        expect(page.locator("tbody tr")).to_have_text([re.compile(rf"saved\s*{revision}\s*Being sent")])
    jobs.join()
    page.reload()
    expect(page.locator("tbody tr").last).to_have_text(re.compile(rf"saved\s*{revision}\s*1\s*failed"))


def test_the_lines_that_fetch_a_pair_can_be_copied(visit, url):
    page = visit(VALUES, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_text("Fetch these values").click()
    page.get_by_role("button", name="Copy").last.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").endswith(f"{url}/v1{VALUES}/tfvars")
