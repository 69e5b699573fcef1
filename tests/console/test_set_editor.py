from decimal import Decimal

import pytest

from tests.support.api import set_path
from varstack.console.pages import set_editor

pytestmark = pytest.mark.usefixtures("stocked")
EDIT = "/environments/prod/sets/main/edit"
LONG = "3.14159265358979323846264338327950288419716939937510"
AWKWARD = {
    "long": {"value": Decimal(LONG)},
    "nested": {"value": {"a": [Decimal("1.10"), None, "x" * 80]}, "merge": True},
    "lines": {"value": "\n first\n\nlast \n", "description": "\none\r\ntwo"},
    "returns": {"value": "a\r\nb\rc\0"},
    "empty": {"value": ""},
    "numeric": {"value": "007"},
    "nothing": {"value": None},
    "heredoc": {"hcl": "<<EOT\r\n  x\r\nEOT\n"},
    "verbatim": {"raw": "a\rb\0 "},
    "derived": {"expr": '"${var.size}\\n"\r\n'},
    "flagged": {"value": "hush", "sensitive": True},
}
TYPED_SECRET = "a-secret-that-was-typed"


def entries(api, place="prod/main"):
    return api.get(set_path(place), reveal=True).ok()["variables"]


def last_changed(api):
    return [change["variable"] for change in api.get("/audit", limit=1)["items"][0]["changes"]]


def new_row(name, text, **parts):
    return {f"{part}:+0": given for part, given in {"name": name, "text": text, **parts}.items()}


def test_saving_an_untouched_form_changes_nothing(api, admin):
    api.patch_set("prod/main", AWKWARD).ok()
    head = api.head_revision()
    assert "nothing to save" in admin.get(EDIT).submit().ok().text
    assert api.head_revision() == head


def test_an_edit_changes_only_the_entry_that_was_touched(api, admin):
    api.patch_set("prod/main", AWKWARD).ok()
    before = entries(api)
    page = admin.get(EDIT).submit({"text:size": LONG, "message": "More"}).followed()
    assert f"Saved as revision {api.head_revision()}" in page.text
    assert LONG in page.text
    after = entries(api)
    assert after.pop("size")["value"] == Decimal(LONG)
    assert after == {name: entry for name, entry in before.items() if name != "size"}
    assert api.get("/audit", limit=1)["items"][0]["message"] == "More"


def test_a_change_of_a_note_keeps_the_value_and_its_form(api, admin):
    api.patch_set("prod/main", AWKWARD).ok()
    admin.get(EDIT).submit({f"description:{name}": "Noted" for name in AWKWARD}).followed()
    after = entries(api)
    for name, entry in AWKWARD.items():
        assert (entry | {"description": "Noted"}).items() <= after[name].items()


def test_an_edited_entry_keeps_its_form_and_its_line_breaks(api, admin):
    api.patch_set("prod/main", AWKWARD).ok()
    page = admin.get(EDIT)
    returns = page.form.fields["text:returns"].replace("a", "z")
    typed = {"text:lines": "a\nb\n", "text:heredoc": "[\n1]", "text:verbatim": "1", "text:returns": returns}
    page.submit(typed).followed()
    after = entries(api)
    assert (after["lines"]["value"], after["returns"]["value"]) == ("a\nb\n", "z\r\nb\rc\0")
    assert (after["heredoc"]["hcl"], after["verbatim"]["raw"]) == ("[\n1]", "1")


@pytest.mark.parametrize(
    ("name", "text", "stored"),
    [("name", "007", {"value": "007"}), ("zones", '["a"]', {"hcl": '["a"]'}), ("other", "1", {"raw": "1"})],
)
def test_a_new_entry_is_read_as_its_declaration_says(api, admin, name, text, stored):
    admin.get(EDIT).submit(new_row(name, text)).followed()
    assert stored.items() <= entries(api)[name].items()


def test_a_reference_is_edited_as_its_address_and_vault_is_not_asked(api, admin, monkeypatch):
    store = {"kind": "vault-kv2", "url": "https://vault.invalid", "mount": "kv", "auth": {"token": "t"}}
    monkeypatch.setattr("varstack.operations.resolution.secrets.read_references", None)
    api.put("/secret-stores/v", store | {"allow": [{"environments": ["prod"], "paths": ["p/"]}]}).ok()
    api.patch_set("prod/main", {"password": {"secret_ref": {"store": "v", "path": "p/a", "key": "k"}}}).ok()
    page = admin.get(EDIT)
    assert "nothing to save" in page.submit().text
    page.submit({"text:password": page.form.fields["text:password"].replace("p/a", "p/b")}).followed()
    assert entries(api)["password"]["secret_ref"]["path"] == "p/b"
    assert "not valid" not in admin.get("/environments/prod/modules/webapp").ok().text


def test_a_field_shows_the_declared_type_and_description(admin):
    assert "size number How many servers to run." in admin.get(EDIT).text


def test_a_preview_shows_the_impact_and_saves_nothing(api, admin):
    head = api.head_revision()
    page = admin.get("/environments/global/sets/main/edit").submit({"text:region": "mars"}, "preview").ok()
    assert "webapp in prod, staging" in page.text
    assert api.head_revision() == head
    page.submit().followed()
    assert api.tfvars("prod", "webapp")["region"] == "mars"


def test_a_refusal_keeps_what_was_typed_and_can_be_forced(api, admin):
    typed = {"text:size": "1", "message": "Fewer", "rank": "4", **new_row("name", "two\nlines")}
    page = admin.get(EDIT).submit(typed)
    assert (page.status, "Two or more are needed." in page.text) == (422, True)
    assert typed.items() <= page.form.fields.items()
    page.submit({"force": "on"}).ok()
    assert api.get("/audit", limit=1)["items"][0]["forced"]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"text:size": "3,"}, '"size" is not valid JSON'),
        ({"text:size": "[" * 100_000}, '"size" is not valid JSON'),
        ({"text:size": "[1", "syntax:size": "hcl"}, "size: "),
        ({"syntax:size": "yaml"}, "unknown syntax"),
        ({"syntax:size": "secret_ref"}, "is not a reference"),
        ({"rank": "high"}, "must be a whole number"),
        ({"modules": "a/b"}, "not a valid glob"),
        ({"message": "\0"}, "NUL"),
        ({"base": "x"}, "must be a whole number"),
        (new_row("", "1"), "has no name"),
        (new_row("a.b\0", "1"), "not a valid variable name"),
        (new_row("name", ""), "has no value"),
        (new_row("size", "4"), "has a row already"),
    ],
)
def test_bad_input_is_named(api, admin, typed, said):
    head = api.head_revision()
    page = admin.get(EDIT).submit(typed)
    assert (page.status, said in page.text, api.head_revision()) == (422, True, head), page.text


@pytest.mark.parametrize("intent", ["preview", "save", "more"])
@pytest.mark.parametrize(
    ("place", "typed"),
    [
        ("prod", {"text:password": TYPED_SECRET}),
        (
            "prod",
            {"text:password": f'{{"{TYPED_SECRET}": 1, "{TYPED_SECRET}": 2}}', "syntax:password": "json"},
        ),
        ("prod", new_row("other", TYPED_SECRET, sensitive="on")),
        ("prod", new_row("ticket", TYPED_SECRET)),
        ("global", new_row("password", TYPED_SECRET)),
        ("global", {"text:region": TYPED_SECRET, "sensitive:region": "on"}),
    ],
)
def test_a_typed_secret_is_never_sent_back(admin, place, typed, intent):
    refused = {"rank": "x"} if intent == "save" else {}
    page = admin.get(f"/environments/{place}/sets/main/edit").submit(typed | refused, intent)
    assert TYPED_SECRET not in page.html
    assert "type it again" in page.text


def test_a_name_that_was_once_sensitive_is_still_withheld(api, admin):
    api.patch_set("prod/main", {"old": {"value": "x", "sensitive": True}}).ok()
    api.patch_set("prod/main", {"old": None}).ok()
    assert TYPED_SECRET not in admin.get(EDIT).submit(new_row("old", TYPED_SECRET), "preview").ok().html


def test_a_previewed_secret_is_not_dropped_in_silence(api, admin):
    previewed = admin.get(EDIT).submit({"text:password": TYPED_SECRET, "text:size": "4"}, "preview").ok()
    refused = previewed.submit()
    assert (refused.status, "needs its value typed again" in refused.text) == (422, True)
    refused.submit({"text:password": TYPED_SECRET}).followed()
    assert api.tfvars("prod", "webapp")["password"] == TYPED_SECRET


def test_a_previewed_secret_can_be_given_up(api, admin):
    previewed = admin.get(EDIT).submit({"text:password": TYPED_SECRET, "text:size": "4"}, "preview")
    previewed.submit({"retype:password": None}, "preview").submit().followed()
    assert last_changed(api) == ["size"]


def test_an_entry_can_be_removed_and_settings_changed(api, admin):
    admin.get(EDIT).submit({"remove:password": "on", "inheritable": None, "modules": "web*, x"}).followed()
    found = api.get(set_path("prod/main"))
    assert ([*found["variables"]], found["inheritable"], found["modules"]) == (["size"], False, ["web*", "x"])


def test_entries_that_a_large_set_leaves_off_the_page_stay(api, admin, monkeypatch):
    monkeypatch.setattr(set_editor, "MOST_ROWS", 1)
    assert "text:size" not in admin.get(EDIT).form.fields
    admin.get(EDIT, q="siz").submit({"text:size": "4"}).followed()
    assert last_changed(api) == ["size"]


def test_a_new_set_takes_several_rows_and_never_replaces_one(api, admin):
    page = admin.get("/environments/prod/new-set").submit({"set": "main", **new_row("name", "a")}, "more")
    page = page.ok().submit({"name:+1": "zones", "text:+1": "[]"})
    assert page.status == 412
    page.submit({"set": "extra"}).followed()
    assert [*entries(api, "prod/extra")] == ["name", "zones"]


def test_a_warning_is_shown_after_the_save(api, admin):
    api.put_set("global/rules", {"size": 9}, tier="enforced").ok()
    page = admin.get(EDIT).submit({"text:size": "4"}).ok()
    assert "Saved as revision" in page.text
    assert "shadowed" in page.text
