"""The pages of rules and lints."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import outcome, press, saved

pytestmark = pytest.mark.usefixtures("stocked")
RULE = 'rule "big" {{\n  condition = var.size >= {}\n  error_message = "<blink>Too small.</blink>"\n}}\n'


def test_an_admin_sees_whom_a_rule_would_fail_and_a_reader_is_led_to_the_value(api, visit):
    admin = visit("/rules")
    press(admin, "New rule", "link")
    admin.get_by_label("Name").fill("big")
    admin.get_by_label("Text").fill(RULE.format(3))
    press(admin, "Preview")
    expect(admin.locator("main")).to_contain_text("No stored value would newly fail")
    press(admin, "Create")
    saved(admin)

    press(admin, "Edit big", "link")
    admin.get_by_label("Text").fill(RULE.format(9))
    press(admin, "Preview")
    expect(outcome(admin)).to_contain_text(re.compile("webapp in prod.*Too small.*webapp in staging", re.S))
    admin.get_by_label("Even if it breaks a module").check()
    press(admin, "Save")
    expect(admin.get_by_role("status")).to_contain_text("Saved as revision")

    reader = visit("/", api.as_role("reader", environments=["prod"]).token)
    expect(reader.get_by_role("complementary")).to_contain_text("<blink>Too small.</blink>")
    press(reader, "Rules", "link")
    expect(reader.get_by_role("heading", name=re.compile("big"))).to_contain_text("1 failure")
    assert "staging" not in reader.content()
    press(reader, "webapp in prod", "link")
    expect(reader.get_by_role("list", name="Sources of size")).to_be_visible()


def test_two_admins_edits_of_a_rule_collide(api, colleague, visit):
    api.put("/rules/big", {"text": RULE.format(1)}).ok()
    page = visit("/rules/big/edit")
    page.get_by_label("Text").fill(RULE.format(3))
    colleague.put("/rules/big", {"text": RULE.format(2)}).ok()

    press(page, "Save")

    expect(outcome(page).locator(".event")).to_contain_text(re.compile("colleague.*>= 1.*>= 2", re.S))
    press(page, "Save")
    saved(page)
    assert ">= 3" in api.get("/rules/big")["text"]


def test_a_lint_leads_to_its_value(api, visit):
    api.patch_set("prod/main", {"zones": {"value": ["10.15.312.0/42"]}}).ok()
    page = visit("/lints")
    expect(page.locator(".diagnostics")).to_contain_text("malformed_cidr")
    press(page, "webapp in prod", "link")
    expect(page.get_by_role("list", name="Sources of zones")).to_be_visible()


def test_a_rule_that_applies_nowhere_is_not_shown_as_passing(api, visit):
    api.put("/rules/big", {"text": RULE.format(1).replace("var.size", "var.siez")}).ok()
    expect(visit("/rules").get_by_role("heading", name=re.compile("big"))).to_contain_text("applies nowhere")
