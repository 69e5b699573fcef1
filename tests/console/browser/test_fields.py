"""Editing, undoing and finding one part of a large value."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import outcome, press, saved
from tests.support.console import PROD_SECRET

MAIN = "/environments/prod/sets/main"
ENTRY = f"{MAIN}/entries/rules"
RULES = [{"name": f"rule-{number}", "port": 8000 + number} for number in range(60)]


@pytest.fixture(autouse=True)
def _with_rules(api, stocked):
    api.patch_set("prod/main", {"rules": {"value": RULES}}).ok()


def stored(api, name="rules"):
    return api.get(MAIN)["variables"][name]["value"]


def with_port(rules, name, port):
    return [rule | {"port": port} if rule["name"] == name else rule for rule in rules]


def test_an_edit_stays_with_its_object_when_a_colleague_inserts_one(api, colleague, visit):
    page = visit(f"{ENTRY}?q=rule-50")
    press(page, "Edit rules[50].port", "link")
    expect(page.get_by_label("Value of rules[50].port")).to_be_focused()
    page.keyboard.press("Control+a")
    page.keyboard.type("22")
    shifted = [{"name": "first", "port": 1}, *RULES]
    colleague.patch_set("prod/main", {"rules": {"value": shifted}}).ok()

    press(page, "Save")

    expect(page.get_by_label("Value of rules[51].port")).to_have_value("22")
    press(page, "Save")
    saved(page)
    assert stored(api) == with_port(shifted, "rule-50", 22)


def test_the_form_closes_when_its_object_has_gone(api, colleague, visit):
    page = visit(f"{ENTRY}?q=rule-50")
    press(page, "Edit rules[50].port", "link")
    page.get_by_label("Value of rules[50].port").fill("22")
    colleague.patch_set("prod/main", {"rules": {"value": RULES[:50] + RULES[51:]}}).ok()

    press(page, "Save")

    expect(page.get_by_text("so its form is closed")).to_contain_text("You had typed 22")
    expect(page.get_by_role("button", name="Save")).to_have_count(0)
    assert stored(api) == RULES[:50] + RULES[51:]


def test_enter_previews_the_very_key_and_tells_of_lost_comments(api, visit):
    api.patch_set("prod/main", {"tags": {"hcl": '{\n  team = "a" # owner\n  "team " = "b#" // odd\n}'}}).ok()
    page = visit(f"{MAIN}/entries/tags")
    press(page, 'Edit tags["team "]', "link")
    page.get_by_label('Value of tags["team "]').fill("c")

    page.keyboard.press("Enter")

    expect(outcome(page)).to_contain_text("tags loses its 2 comments")
    press(page, "Save")
    saved(page)
    assert stored(api, "tags") == {"team": "a", "team ": "c"}


def test_one_field_is_changed_for_a_while(api, visit):
    api.upload("webapp", 'variable "rules" {}', "2").ok()
    page = visit(f"{ENTRY}?q=rule-50")
    press(page, "Edit rules[50].port", "link")
    page.get_by_label("Value of rules[50].port").fill("22")
    page.get_by_label("Only until").fill("2999-01-01T00:00")
    press(page, "Save")
    saved(page)
    assert (stored(api), api.tfvars("prod", "webapp")["rules"]) == (RULES, with_port(RULES, "rule-50", 22))


def test_undoing_one_fields_change_keeps_a_later_edit_of_the_list(api, visit):
    api.patch_set("prod/main", {"rules": {"value": with_port(RULES, "rule-5", 22)}}).ok()
    later = [{"name": "first", "port": 1}, *with_port(RULES, "rule-9", 443)]
    api.patch_set("prod/main", {"rules": {"value": with_port(later, "rule-5", 22)}}).ok()
    page = visit(f"{MAIN}/history")

    page.get_by_role("link", name="Undo this change of rules").nth(1).click()
    press(page, "Undo")

    saved(page)
    assert stored(api) == later


def test_undoing_a_change_of_only_a_secret_points_to_its_box(api, visit):
    api.patch_set("prod/main", {"password": {"value": "rotated"}}).ok()
    page = visit(f"{MAIN}/history")
    press(page, "Undo this revision", "link")
    expect(page.get_by_role("status")).to_contain_text("Only secrets differ from then: password")
    page.get_by_label("Bring the old secrets back").check()
    press(page, "Preview")
    expect(outcome(page)).to_contain_text("Rolls back prod/main")
    press(page, "Roll back")
    saved(page)
    assert api.tfvars("prod", "webapp")["password"] == PROD_SECRET


def test_a_deleted_set_comes_back_without_its_purged_value(api, visit):
    api.post(f"{MAIN}/purge", {"variables": ["password"]}).ok()
    revision = api.head_revision() - 1
    api.delete(MAIN).ok()
    page = visit(f"{MAIN}/rollback?revision={revision}")
    expect(outcome(page)).to_contain_text("password is not brought back")
    press(page, "Roll back")
    saved(page)
    assert sorted(api.get(MAIN)["variables"]) == ["rules", "size"]


def test_the_filters_find_a_late_key_an_inherited_key_and_a_late_name(api, visit):
    api.upload("webapp", 'variable "tags" {}\nvariable "other" { default = 1 }', "2").ok()
    api.patch_set("global/main", {"tags": {"value": {f"key-{at:04}": "x" for at in range(900)}}}).ok()
    many = {f"name_{at:03}": {"value": at} for at in range(400)}
    api.patch_set("prod/main", {"tags": {"value": {"own": "y"}, "merge": True}, **many}).ok()
    page = visit("/environments/prod/modules/webapp")

    page.get_by_label("Filter variables").fill("key-0899")
    expect(page.locator(".variable summary .name")).to_have_text(["tags"])
    expect(page.locator(".wins .part")).to_have_text([re.compile("key-0899")])

    page.goto(MAIN)
    page.get_by_label("Filter entries").fill("name_399")
    expect(page.locator("#entries tbody tr")).to_have_text([re.compile("name_399")])

    page.goto(f"{MAIN}/edit")
    page.get_by_label("Filter entries").fill("name_399")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Value of name_399")).to_have_value("399")


@pytest.mark.parametrize("scripts", [True, False])
def test_a_large_value_is_loaded_only_when_it_is_opened(api, visit, scripts):
    api.patch_set("prod/main", {"notes": {"value": "word " * 5000 + "the end"}}).ok()
    page = visit(MAIN, java_script_enabled=scripts)
    assert "the end" not in page.content()
    press(page, "Show all of it", "link")
    expect(page.locator("#entries")).to_contain_text("the end")
