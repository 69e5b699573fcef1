"""Chromium, on the console."""

import os
import re
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.api import ADMIN_TOKEN
from tests.support.programs import require

FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
# Chromium logs any refusal's status as an error. These are the refusals that the tests ask for.
EXPECTED_REFUSAL = re.compile(r"Failed to load resource: .* status of (401|403|404|409|412|422) ")
PATIENCE_MS = int(os.environ.get("PATIENCE_MS", "60000"))


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"), args=FLAGS)


@contextmanager
def pages_of(browser):
    """Gives a function that opens a site in a new profile. An error in a page's console fails the test.

    Chromium reports a CSP violation there too. What a page asks of another machine is answered with nothing.
    """
    contexts, errors = [], []

    def note(message):
        if message.type == "error" and not EXPECTED_REFUSAL.match(message.text):
            errors.append(message.text)

    def open_one(url, **options):
        context = browser.new_context(base_url=url, **options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.route(
            re.compile(r"^(?!http://(127\.0\.0\.1|localhost):)"), lambda route: route.fulfill(body="")
        )
        context.on("console", note)
        context.on("weberror", lambda failure: errors.append(str(failure.error)))
        return context.new_page()

    yield open_one
    for context in contexts:
        context.close()
    assert errors == [], errors


def sign_in(page, address, token=ADMIN_TOKEN):
    page.goto(address)
    page.get_by_label("Token").fill(token)
    page.get_by_label("Token").press("Enter")
    page.wait_for_url(address)
    return page


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def outcome(page):
    """Where a form shows its refusal and its preview."""
    return page.get_by_role("region", name="Outcome")


def saved(page):
    expect(page.get_by_role("status")).to_contain_text("Saved as revision")
