"""Runs, what is pending, and temporary values."""

import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.api import Api
from tests.support.browser import outcome, press, saved
from tests.support.issuer import Issuer
from tests.support.review import propose, served, under_review
from tests.support.runs import record

COMMIT = "c0ffee" * 6 + "0123"


def test_the_overview_follows_a_pair_from_a_change_to_its_apply(api, visit):
    people = under_review(api)
    record(api)
    page = visit("/")
    expect(page.get_by_role("link", name="app in prod: applied")).to_be_visible()

    people.approver.post(f"{propose(people.author, size=7)}/approve").ok()
    page.reload()
    press(page, "app in prod: pending", "link")
    expect(page.locator("#applied tbody tr").first).to_have_text(re.compile(r"size\s*3\s*7"))

    record(api, exit_status=1)
    page.goto("/")
    press(page, "1 failed", "link")
    expect(page.locator("#matrix .cell")).to_have_text(["failed"])
    expect(page.get_by_role("complementary")).to_contain_text("Its last apply failed.")


def test_a_runs_page_has_its_values_its_approvers_and_its_job(api, visit):
    people = under_review(api)
    record(api)
    people.approver.post(f"{propose(people.author, size=7)}/approve").ok()
    with Issuer() as issuer:
        settings = issuer.settings({"role": "resolver"}) | {"jwks": issuer.document("/keys")}
        api.put("/issuers/ci", settings | {"issuer": "https://token.actions.githubusercontent.com"}).ok()
        jwt = issuer.jwt(iss="https://token.actions.githubusercontent.com", sha=COMMIT, run_id="42")
    record(Api(api.send, api.post("/auth/oidc", {"jwt": jwt}).ok()["token"]))
    page = visit("/applied", people.approver.token)

    press(page, "Apply", "link")

    expect(page.locator("tbody tr").first).to_have_text(re.compile(r"size\s*author\s*approver"))
    expect(page.get_by_role("row", name=re.compile("^password"))).to_contain_text("sensitive")
    links = [link.get_attribute("href") for link in page.locator("a[rel=noreferrer]").all()]
    assert links == [
        f"https://github.com/acme/infra/{path}" for path in ("actions/runs/42", f"commit/{COMMIT}")
    ]
    assert "first-secret" not in page.content()


def test_runs_keep_to_the_grants(api, visit):
    people = under_review(api)
    hidden = record(api, environment="staging")["id"]
    record(api, "plan")
    page = visit("/runs", people.approver.token)
    expect(page.locator("tbody tr")).to_have_text([re.compile(r"Plan\s*app in prod")])
    assert "staging" not in page.content()
    page.goto(f"/runs/{hidden}")
    expect(page.get_by_role("heading", name="Not found")).to_be_visible()


def test_the_overview_filters_by_module_and_gives_a_rules_own_message(api, visit):
    under_review(api)
    api.upload("dns", 'variable "zone" { default = "a" }').ok()
    api.environment("tools", uses={"dns": "latest"}).ok()
    api.patch_set("staging/main", {"size": {"value": 50}}, force=True).ok()
    page = visit("/")
    expect(page.get_by_role("complementary")).to_contain_text("size: At most 10.")
    page.get_by_label("Filter modules").fill("dns")
    expect(page.get_by_role("rowheader")).to_have_text(["tools"])
    expect(page.get_by_role("complementary")).not_to_contain_text("At most 10.")


def test_a_temporary_value_is_made_extended_and_ended(api, visit):
    def open_form(link):
        page.goto("/environments/staging/modules/app?q=size")
        press(page, link, "link")

    def ends():
        return datetime.fromisoformat(api.items("/status", environment="staging")[0]["temporary"]["size"])

    under_review(api)
    page = visit("/")
    open_form("Set it for a while")
    page.get_by_label("Value").fill("9")
    press(page, "Save")
    saved(page)
    first = ends()
    assert api.tfvars("staging", "app")["size"] == 9

    open_form("Extend or end it")
    page.get_by_label("Value").fill("8")
    press(page, "Save")
    saved(page)
    assert ends() == first

    open_form("Extend or end it")
    page.get_by_label("Ends").fill(f"{first + timedelta(hours=2):%Y-%m-%dT%H:%M}")
    press(page, "Save")
    saved(page)
    assert (ends() - first, api.tfvars("staging", "app")["size"]) == (timedelta(hours=2), 8)

    press(page.locator(".wins"), "Edit", "link")
    later = datetime.now(UTC).replace(second=0, microsecond=0) + timedelta(days=1)
    page.get_by_label("End of size").fill(f"{later:%Y-%m-%dT%H:%M}")
    press(page, "Save")
    saved(page)
    assert ends() == later

    open_form("Extend or end it")
    page.get_by_label("End it now").check()
    press(page, "Preview")
    expect(outcome(page).locator(".effect")).to_contain_text(re.compile("8.*5", re.DOTALL))
    press(page, "Save")
    saved(page)
    assert api.tfvars("staging", "app")["size"] == 5


def test_a_temporary_value_that_has_ended_under_its_form_collides_and_stays_for_one_module(api, visit):
    under_review(api)
    entry = {"value": 9, "expires_at": "2999-01-01"}
    api.patch("/environments/staging/values", {"module": "app", "variables": {"size": entry}}).ok()
    page = visit("/environments/staging/modules/app/temporary/size")
    page.get_by_label("Value").fill("7")
    api.patch("/environments/staging/values", {"set": "temporary", "variables": {"size": None}}).ok()

    press(page, "Save")

    expect(page.get_by_role("alert")).to_contain_text("size in staging/temporary.app was deleted")
    expect(page.get_by_label("For app alone")).to_be_checked()
    assert api.tfvars("staging", "app")["size"] == 5


def test_an_author_is_told_why_a_proposal_went_stale_and_proposes_it_again(api, visit):
    people = under_review(api)
    first = propose(people.author, options={"message": "More servers"}, size=7)
    people.approver.post(f"{propose(people.admin, size=4)}/approve").ok()
    author, approver = visit("/", people.author.token), visit(first, people.approver.token)
    expect(author.get_by_role("complementary")).to_contain_text("size in prod/main was changed by admin")
    press(approver, "Reject and clear")
    expect(approver.get_by_role("alert")).to_contain_text("size in prod/main was changed by admin")

    press(author, "More servers", "link")
    press(author, "Propose it again", "link")
    expect(outcome(author).locator(".effect")).to_contain_text(re.compile("4.*7", re.DOTALL))
    press(author, "Propose")
    expect(author.get_by_role("status")).to_contain_text("Nothing is changed until it is approved")

    approver.goto(author.url)
    press(approver, "Approve")
    expect(approver.get_by_role("status")).to_contain_text("applied as revision")
    assert served(api) == 7
