"""The console in Chromium, against the real service. An error in the browser's console fails a test."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.api import ADMIN_TOKEN, KEY
from tests.support.browser import press, saved, sign_in
from tests.support.console import stock
from tests.support.server import Server

SECRET = "typed-once-in-the-browser"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    settings = {"VARSTACK_DATA_DIR": str(folder / "data"), "VARSTACK_KEYS": KEY}
    with Server(
        settings | {"VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN}, folder / "log", "--workers", "1"
    ) as running:
        stock(running.api)
        yield running


@pytest.fixture
def open_page(new_page, site):
    """Gives a page that is signed in, at an address."""
    return lambda address, **options: sign_in(new_page(site.url, **options), address)


@pytest.fixture
def own(request, site):
    """The name of an environment that no other test writes to."""
    name = re.sub(r"\W+", "-", request.node.name)[:100]
    site.api.environment(name, inherits=["global"], uses={"webapp": "latest"}).ok()
    site.api.put_set(f"{name}/main", {"size": 3, "password": "before"}).ok()
    return name


@pytest.mark.parametrize("scripts", [True, False])
def test_find_why_edit_promote_roll_back_and_see_it_all_in_the_audit(open_page, site, own, scripts):
    first = site.api.head_revision()
    page = open_page("/", java_script_enabled=scripts)
    press(page, f"webapp in {own}: valid", "link")
    page.locator("#var-size summary").click()
    sources = page.get_by_role("list", name="Sources of size").get_by_role("listitem")
    expect(sources).to_have_text([re.compile(rf"{own}/main\s+wins\s+admin"), re.compile("global/main")])

    press(sources, "Edit", "link")
    page.get_by_label("Value of size").fill("1")
    page.get_by_label("Message").fill("Resize")
    press(page, "Save")
    expect(page.get_by_role("group", name="size")).to_contain_text("Two or more are needed.")
    expect(page.get_by_label("Value of size")).to_have_value("1")
    page.get_by_label("Value of size").fill("4")
    press(page, "Save")
    saved(page)

    page.goto(f"/compare?module=webapp&side=staging&side={own}")
    page.get_by_role("checkbox", name="size").check()
    page.locator("select[name=source]").select_option("staging")
    page.locator("select[name=target]").select_option(own)
    press(page, "Review promotion")
    press(page, "Promote")
    saved(page)
    assert site.api.tfvars(own, "webapp")["size"] == 5

    page.goto(f"/environments/{own}/sets/main/history")
    press(page, f"Roll back to {first}", "link")
    press(page, "Roll back")
    saved(page)
    assert site.api.tfvars(own, "webapp")["size"] == 3

    press(page, "Audit", "link")
    page.get_by_label("Environment", exact=True).fill(own)
    page.get_by_label("Variable").fill("size")
    press(page, "Filter")
    messages = [f"Roll back to revision {first}", "Promote webapp from staging", "Resize", "Created"]
    expect(page.locator(".event summary")).to_have_text([re.compile(text) for text in messages])


def test_a_secret_outlives_a_preview_and_a_colleagues_change(open_page, site, own):
    page = open_page(f"/environments/{own}/sets/main/edit")
    page.get_by_label("Value of password").fill(f"{SECRET}\nline two")
    press(page, "Preview")
    expect(page.get_by_role("region", name="Outcome")).to_contain_text("Impact on 1 module")
    site.api.patch_set(f"{own}/main", {"size": {"value": 6}, "password": {"value": "theirs"}}).ok()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text(f"password in {own}/main was changed by admin")
    assert SECRET not in page.content()
    press(page, "Save")
    saved(page)
    assert {"password": f"{SECRET}\nline two", "size": 6}.items() <= site.api.tfvars(
        own, "webapp"
    ).json.items()


def test_an_edit_outlives_the_end_of_its_session(open_page, site, own):
    page = open_page(f"/environments/{own}/sets/main/edit")
    page.get_by_label("Value of size").fill("7")
    page.context.clear_cookies(name="varstack_session")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("session has ended")
    sign_in(page.context.new_page(), "/account").close()
    press(page, "Save")
    saved(page)
    assert site.api.tfvars(own, "webapp")["size"] == 7


def test_the_browser_changes_no_entry_that_was_left_alone(open_page, site, own):
    entries = {
        "lines": {"value": "\n\na \n", "description": "\nx\r\ny"},
        "verbatim": {"raw": "\r\na\rb\0\x85\u2028&amp;"},
        "returns": {"value": "a\r\n"},
    }
    site.api.patch_set(f"{own}/main", entries).ok()
    page = open_page(f"/environments/{own}/sets/main/edit")
    page.get_by_label("Name", exact=True).fill("zones")
    expect(page.get_by_role("group", name="New variable")).to_contain_text("list(string)")
    page.get_by_label("Value of the new variable").fill('["a"]')
    press(page, "Add another")
    expect(page.get_by_label("Name", exact=True).nth(1)).to_be_focused()
    press(page, "Save")
    saved(page)
    assert [found["variable"] for found in site.api.get("/audit")["items"][0]["changes"]] == ["zones"]


def test_a_file_outlives_its_preview(open_page, site, own):
    page = open_page(f"/environments/{own}/import")
    page.get_by_label("File", exact=True).set_input_files(
        {"name": "a.tfvars", "mimeType": "text/plain", "buffer": b"size=8"}
    )
    page.get_by_label("Message").press("Enter")
    expect(page.get_by_role("region", name="Outcome")).to_contain_text("Nothing is saved yet")
    press(page, "Import")
    saved(page)
    assert site.api.tfvars(own, "webapp")["size"] == 8


def test_a_new_token_is_shown_once_and_a_reload_makes_no_other(open_page, site):
    page = open_page("/new-token")
    page.get_by_label("Name").fill("made-in-the-browser")
    page.get_by_label("Role 1").select_option("reader")
    press(page, "Create")
    expect(page.locator("#token")).to_contain_text("vst_")
    page.reload()
    assert "vst_" not in page.content()
    assert [found["name"] for found in site.api.items("/tokens")].count("made-in-the-browser") == 1


def test_the_keyboard_reaches_a_cell_filters_and_opens_a_row(open_page):
    page = open_page("/")
    page.get_by_role("rowheader", name="staging").get_by_role("link").focus()
    for key in ("ArrowUp", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url("/environments/prod/modules/webapp")
    page.keyboard.type("/east")
    expect(page.locator(".variable:visible .name")).to_have_text(["region"])
    assert page.url.endswith("?q=east")
    for is_open, keys in ((False, ("Tab", "Tab", "Enter")), (True, ("Enter",))):
        for key in keys:
            page.keyboard.press(key)
        expect(page.get_by_role("list", name="Sources of region")).to_be_visible(visible=is_open)
