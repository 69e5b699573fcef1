"""What is saved is what the preview on the screen showed."""

import os
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import outcome, press, saved
from tests.support.console import WEBAPP

pytestmark = pytest.mark.usefixtures("stocked")
EDIT = "/environments/prod/sets/main/edit"
PROMOTE = "/promote?module=webapp&source=staging&target=prod&variable="


def served_value(api, name, module="webapp"):
    return api.tfvars("prod", module).ok().json.get(name)


@pytest.mark.parametrize("scripts", [True, False])
def test_ticks_that_were_changed_after_a_preview_get_a_new_one_first(api, visit, scripts):
    api.patch_set("staging/main", {"name": {"value": "next"}}).ok()
    page = visit(f"{PROMOTE}size", java_script_enabled=scripts)
    page.get_by_role("checkbox", name="size").uncheck()
    page.get_by_role("checkbox", name="name").check()
    expect(page.get_by_text("You have changed the form since")).to_be_visible(visible=scripts)

    press(page, "Promote")

    expect(page.get_by_role("alert")).to_contain_text("The preview was out of date")
    expect(outcome(page)).to_contain_text('"next"')
    assert served_value(api, "name") is None
    press(page, "Promote")
    saved(page)
    assert (served_value(api, "name"), served_value(api, "size")) == ("next", 3)


def test_a_colleagues_change_of_the_effect_outdates_a_preview(api, colleague, visit):
    page = visit("/environments/global/sets/main/edit")
    page.get_by_label("Value of size").fill("9")
    press(page, "Preview")
    expect(outcome(page)).to_contain_text("No final value changes")
    colleague.patch_set("prod/main", {"size": None}).ok()

    press(page, "Save")

    expect(outcome(page)).to_contain_text(re.compile("out of date.*webapp in prod", re.DOTALL))
    assert served_value(api, "size") == 2


def test_force_holds_only_for_the_breakage_that_was_shown(api, visit):
    page = visit(EDIT)
    page.get_by_label("Value of size").fill("1")
    press(page, "Save")
    page.get_by_label("Even if it breaks a module").check()
    page.get_by_label("Value of size").fill("0")

    press(page, "Save")

    expect(page.get_by_role("alert")).to_contain_text("The preview was out of date")
    assert served_value(api, "size") == 3


def test_an_import_that_collides_shows_what_it_would_overwrite_and_prune(api, colleague, visit):
    page = visit("/environments/prod/import")
    file = {"name": "a.tfvars", "mimeType": "text/plain", "buffer": b"size=8"}
    page.get_by_label("File", exact=True).set_input_files(file)
    page.get_by_label("Remove the entries").check()
    colleague.patch_set("prod/main", {"size": {"value": 77}, "name": {"value": "theirs"}}).ok()

    press(page, "Import")

    expect(outcome(page).locator(".event")).to_contain_text(re.compile('colleague.*"theirs".*77', re.DOTALL))
    expect(outcome(page).locator(".preview > .diff del")).to_have_text(
        [re.compile("theirs"), re.compile("77")]
    )
    assert served_value(api, "size") == 77


def test_a_file_that_was_mended_after_a_refusal_is_read_again_or_asked_for(api, visit, tmp_path):
    file = tmp_path / "a.tfvars"
    file.write_text("size = ")
    page = visit("/environments/prod/import")
    page.get_by_label("File", exact=True).set_input_files(file)
    press(page, "Import")
    expect(page.get_by_role("alert")).to_contain_text("a.tfvars")
    file.write_text("size = 12")
    os.utime(file, (1, 1))

    press(page, "Import")

    expect(page.get_by_role("alert")).to_contain_text("Choose it again")
    page.get_by_label("File", exact=True).set_input_files(file)
    press(page, "Import")
    saved(page)
    assert served_value(api, "size") == 12


def test_a_promotion_says_that_its_new_set_outranks_main(api, visit):
    api.upload("worker", WEBAPP).ok()
    api.patch("/environments/prod", {"uses": {"worker": "latest"}}).ok()
    expect(outcome(visit(f"{PROMOTE}size"))).to_contain_text(
        re.compile(r"which beats prod/main\. A later change of it in prod/main won't reach webapp")
    )


def test_a_module_that_stays_broken_is_shown_with_its_error(api, visit):
    api.patch_set("prod/main", {"size": {"value": 1}}, force=True).ok()
    page = visit(EDIT)
    page.get_by_label("Name", exact=True).fill("name")
    page.get_by_label("Value of the new variable").fill("shop")
    page.get_by_label("Value of the new variable").press("Enter")
    expect(page.locator(".effect")).to_contain_text(
        re.compile("stays broken.*Two or more are needed", re.DOTALL)
    )


def test_a_new_token_has_a_preview(api, visit):
    page = visit("/new-token")
    page.get_by_label("Name").fill("deploy")
    page.get_by_label("Role 1").select_option("resolver")
    press(page, "Preview")
    expect(outcome(page)).to_contain_text(re.compile("Creates token deploy.*resolver", re.DOTALL))
    press(page, "Create")
    expect(page.locator("#token")).to_contain_text("vst_")


@pytest.mark.parametrize("address", [EDIT, "/environments/staging/sets/main/delete"])
def test_a_retry_after_a_lost_answer_says_that_it_was_saved(api, visit, address):
    def lose_answer(route):
        route.fetch(max_redirects=0)
        route.fulfill(body="")

    page = visit(address)
    if address == EDIT:
        page.get_by_label("Value of password").fill("rotated")
    page.route(f"**{address}", lose_answer, times=1)
    page.locator("[value=save]").click()
    expect(page.get_by_role("alert")).to_contain_text("No answer came")
    revision = api.head_revision()

    page.locator("[value=save]").click()

    expect(page.get_by_role("status")).to_contain_text(f"Saved as revision {revision}.")
    assert api.head_revision() == revision
