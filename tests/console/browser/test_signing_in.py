"""People sign in, in Chromium, through a real provider."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.command_line import served
from tests.support.provider import authorize, leave_for_provider, running_provider, sign_in_as
from varstack.server.app import create_app


@pytest.fixture(scope="module")
def provider():
    with running_provider() as running:
        yield running


@pytest.fixture
def page(app, api, provider, new_page):
    api.put("/issuers/sso", provider.settings()).ok()
    with served(app) as url:
        opened = new_page(url)
        yield opened
        opened.close()


def is_refused(page, words):
    expect(page.get_by_role("alert")).to_contain_text(words)
    page.goto("/account")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_groups_become_grants_and_a_person_is_the_same_each_time(page, provider):
    sign_in_as(page, "lead", "/account")
    expect(page.get_by_role("heading", name="sso:lead@example.com")).to_be_visible()
    expect(page.locator("main")).to_contain_text(re.compile(r"approver\s+in\s+prod"))
    identity = page.locator("dd code").first.inner_text()
    press(page, "Sign out")

    sign_in_as(page, "lead", "/account")

    expect(page.locator("dd code").first).to_have_text(identity)


def test_two_tabs_sign_in_at_once_and_back_leads_to_no_error(page):
    other = page.context.new_page()
    for tab, address in ((page, "/account"), (other, "/modules")):
        leave_for_provider(tab, address)
    with page.expect_request(re.compile("/sign-in/callback\\?")) as answer:
        authorize(page, "lead")
    authorize(other, "lead")
    expect(page).to_have_url("/account")
    expect(other).to_have_url("/modules")

    page.goto(answer.value.url)

    expect(page.get_by_role("heading", name="Overview")).to_be_visible()


def test_a_sign_in_by_another_host_name_moves_to_the_public_one(api, open_service, provider, new_page):
    api.put("/issuers/sso", provider.settings()).ok()
    apps = []
    with served(lambda environ, respond: apps[0](environ, respond)) as url:
        apps.append(create_app(open_service(VARSTACK_PUBLIC_URL=url)))
        page = sign_in_as(new_page(url.replace("127.0.0.1", "localhost")), "lead", "/account")
        assert page.url == f"{url}/account"
        page.close()


def test_a_person_sees_and_ends_their_other_session(page, new_page):
    sign_in_as(page, "lead", "/account")
    origin = page.url.removesuffix("/account")
    other = sign_in_as(new_page(origin), "lead", "/account")
    sign_in_as(new_page(origin), "author", "/")
    page.reload()
    expect(page.locator("tbody tr")).to_have_count(2)

    press(page, "End it")

    expect(page.locator("tbody tr")).to_have_text([re.compile("this one")])
    other.reload()
    expect(other.get_by_role("heading", name="Sign in")).to_be_visible()


def test_one_whom_no_rule_names_is_told_so(page):
    leave_for_provider(page, "/")
    authorize(page, "guest")
    is_refused(page, "no rule gives you a grant")


def test_a_denial_leads_back_to_signing_in(page):
    leave_for_provider(page, "/")
    # Its label differs between the provider's versions for Python 3.11 and for later ones.
    page.locator("button[value=deny]").click()
    is_refused(page, "denied")


@pytest.mark.parametrize(
    ("parameter", "words"), [("state", "not started in this browser"), ("nonce", "nonce")]
)
def test_a_wrong_state_or_nonce_is_refused(page, parameter, words):
    leave_for_provider(page, "/")
    page.goto(page.url.replace(f"{parameter}=", f"{parameter}=0"))
    authorize(page, "lead")
    is_refused(page, words)


def test_a_token_for_another_audience_is_refused(page, provider):
    provider.add_person("other-id", groups=["leads"], aud="another-client")
    leave_for_provider(page, "/")
    authorize(page, "other")
    is_refused(page, "aud")


def test_a_code_is_good_once(page):
    leave_for_provider(page, "/")
    with page.expect_request(re.compile("/sign-in/callback\\?")) as answer:
        authorize(page, "lead")
    press(page, "Sign out")
    used = answer.value.url

    page.goto(used)
    is_refused(page, "over already")

    leave_for_provider(page, "/")
    page.goto(re.sub(r"state=\w+", re.search(r"state=\w+", page.url)[0], used))
    is_refused(page, "used already")


@pytest.mark.parametrize("elsewhere", ["https://example.com/", "//example.com", "/%5Cexample.com"])
def test_a_return_address_on_another_site_is_not_followed(page, elsewhere):
    sign_in_as(page, "lead", f"/sign-in?next={elsewhere}")
    expect(page).to_have_url("/")
