"""Two people at once in Chromium, on PostgreSQL, with two replicas answering in turn."""

import itertools
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import press, sign_in
from tests.support.command_line import served
from tests.support.review import under_review
from varstack.server.app import create_app


@pytest.fixture
def database():
    return "postgresql"


@pytest.fixture
def url(app, open_service):
    replicas = itertools.cycle((app, create_app(open_service())))
    with served(lambda environ, respond: next(replicas)(environ, respond)) as address:
        yield address


@pytest.mark.parametrize("scripts", [True, False])
def test_production_is_red_and_is_mended_by_two_people(api, url, new_page, scripts):
    people = under_review(api)
    api.patch_set("prod/main", {"size": {"value": 50}}, force=True, emergency=True, message="Outage").ok()
    author, approver = (
        sign_in(new_page(url, java_script_enabled=scripts), "/", who.token)
        for who in (people.author, people.approver)
    )

    press(author, "app in prod: broken", "link")
    expect(author.locator("#var-size")).to_contain_text("At most 10.")
    press(author.locator("#var-size"), "Edit", "link")
    author.get_by_label("Value of size").fill("8")
    author.get_by_label("Message").fill("Back within the quota")
    press(author, "Propose")
    expect(author.get_by_role("status")).to_contain_text("Nothing is changed until it is approved")

    approver.reload()
    approver.get_by_role("link", name=re.compile(r"Review\s+1")).click()
    press(approver, "Back within the quota", "link")
    expect(approver.locator(".effect")).to_contain_text(re.compile(r"app in prod\s*valid.*50.*8", re.DOTALL))
    approver.get_by_label("Message").press("Enter")
    assert api.items("/proposals")[0]["state"] == "open"
    press(approver, "Approve")
    expect(approver.get_by_role("status")).to_contain_text("applied as revision")

    press(author, "Withdraw")
    expect(author.get_by_role("alert")).to_contain_text("it is applied")
    press(author, "Overview", "link")
    expect(author.get_by_role("link", name="app in prod: valid")).to_be_visible()


def test_one_field_is_edited_in_place_while_a_colleague_edits_another_entry(api, url, new_page):
    api.environment("dev").ok()
    api.put_set(
        "dev/main", {"hosts": [{"name": f"host-{number}", "port": 80} for number in range(200)], "size": 1}
    ).ok()
    one = sign_in(new_page(url), "/environments/dev/sets/main")
    other = sign_in(new_page(url), "/environments/dev/sets/main/edit")

    press(one, "Search it, or edit one field", "link")
    one.get_by_label("Search this value").fill("host-123")
    one.get_by_label("Search this value").press("Enter")
    press(one, "Edit hosts[123].port", "link")
    one.get_by_label("Value of hosts[123].port").fill("443")
    other.get_by_label("Value of size").fill("2")
    for page in (other, one):
        press(page, "Save")
        expect(page.get_by_role("status")).to_contain_text("Saved as revision")

    stored = api.get("/environments/dev/sets/main")["variables"]
    assert (stored["size"]["value"], [host["port"] for host in stored["hosts"]["value"]].index(443)) == (
        2,
        123,
    )
