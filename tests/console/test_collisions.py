"""Someone else writes while a form is open."""

import pytest

from tests.support.api import set_path
from tests.support.console import WEBAPP

pytestmark = pytest.mark.usefixtures("stocked")
EDIT = "/environments/prod/sets/main/edit"
SETTINGS = "/environments/prod/settings"
IMPORT = "/environments/prod/import"
LEAKED = "a-value-that-leaked"


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return request.param


@pytest.fixture
def colleague(api):
    return api.holding({"role": "admin"}, name="colleague")


def entries(api):
    return api.get(set_path("prod/main"), reveal=True).ok()["variables"]


def last_changed(api):
    return [change["variable"] for change in api.get("/audit", limit=1)["items"][0]["changes"]]


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda api: api.patch_set("prod/main", {"name": {"value": "theirs", "sensitive": True}}),
        lambda api: api.patch_set("prod/main", {"name": None}),
        lambda api: api.post(f"{set_path('prod/main')}/purge", {"variables": ["name"]}),
        lambda api: api.upload("other", 'variable "name" { sensitive = true }'),
        lambda api: api.patch(set_path("prod/main"), {"rank": 5}),
    ],
    ids=["changed and marked", "removed", "purged", "marked by an upload", "settings"],
)
@pytest.mark.parametrize("first", ["preview", "more", None])
def test_a_row_that_was_left_alone_is_not_written(api, admin, colleague, meanwhile, first):
    api.patch_set("prod/main", {"name": {"value": LEAKED}}).ok()
    page = admin.get(EDIT)
    meanwhile(colleague).ok()
    theirs = api.get(set_path("prod/main"), reveal=True).json

    page = page.submit({"text:size": "7"}, first).ok() if first else page
    page.submit({"text:size": "7"}).followed()

    ours = api.get(set_path("prod/main"), reveal=True).json
    assert last_changed(api) == ["size"]
    assert (ours["variables"].get("name"), ours["rank"]) == (theirs["variables"].get("name"), theirs["rank"])


@pytest.mark.parametrize("first", ["more", None])
def test_two_edits_of_one_row_collide_and_the_second_is_kept_in_the_form(api, admin, colleague, first):
    page = admin.get(EDIT)
    colleague.patch_set("prod/main", {"size": {"value": 9, "description": "Theirs"}}).ok()

    page = page.submit({"text:size": "7"}, first).ok() if first else page
    page = page.submit({"text:size": "7"})

    assert (page.status, "size in prod/main was changed by colleague" in page.text) == (412, True)
    assert (entries(api)["size"]["value"], page.form.fields["text:size"]) == (9, "7")
    page.submit().followed()
    assert {"value": 7, "description": "Theirs"}.items() <= entries(api)["size"].items()


def test_a_mistake_of_ones_own_does_not_hide_a_collision(admin, colleague):
    page = admin.get(EDIT)
    colleague.patch_set("prod/main", {"size": {"value": 9}}).ok()

    assert page.submit({"text:size": "{"}).submit({"text:size": "7"}).status == 412


def test_an_entry_that_was_removed_collides_and_keeps_its_merge(api, admin, colleague):
    api.patch_set("prod/main", {"labels": {"value": {"a": 1}, "merge": True}}).ok()
    page = admin.get(EDIT)
    colleague.patch_set("prod/main", {"labels": None}).ok()

    page = page.submit({"text:labels": '{"a": 2}'})

    assert (page.status, "labels in prod/main was deleted" in page.text) == (412, True)
    page.submit().followed()
    assert {"value": {"a": 2}, "merge": True}.items() <= entries(api)["labels"].items()


def test_a_note_on_a_purged_value_neither_shows_nor_stores_it_again(api, admin, colleague):
    api.patch_set("prod/main", {"name": {"value": LEAKED}}).ok()
    page = admin.get(EDIT)
    colleague.post(f"{set_path('prod/main')}/purge", {"variables": ["name"]}).ok()

    page = page.submit({"description:name": "A note"})

    assert (page.status, LEAKED in page.html) == (412, False)
    assert (page.submit().status, "name" in entries(api)) == (422, False)


def test_a_set_that_was_deleted_collides_and_keeps_its_settings(api, admin, colleague):
    api.patch(set_path("prod/main"), {"rank": 4, "modules": ["web*"], "inheritable": False}).ok()
    page = admin.get(EDIT)
    colleague.delete(set_path("prod/main")).ok()

    page = page.submit({"text:size": "7"})

    assert (page.status, api.get(set_path("prod/main")).status) == (412, 404)
    page.submit().followed()
    again = api.get(set_path("prod/main"))
    assert (again["rank"], again["modules"], again["inheritable"]) == (4, ["web*"], False)
    assert {name: entry["value"] for name, entry in again["variables"].items()} == {"size": 7}


def test_an_import_collides_only_where_a_name_of_its_file_changed_since_the_preview(api, admin, colleague):
    file = ("a.tfvars", b"size = 8")
    page = admin.get(IMPORT).submit(intent="preview", file=file).ok()
    colleague.patch_set("prod/main", {"size": {"value": 9}}).ok()

    page = page.submit(file=file)

    assert (page.status, entries(api)["size"]["value"]) == (412, 9)
    colleague.patch_set("prod/main", {"name": {"value": "theirs"}}).ok()
    page.submit(file=file).followed()
    assert (entries(api)["size"]["value"], entries(api)["name"]["value"]) == (8, "theirs")


def test_a_colleagues_other_settings_stay(api, admin, colleague):
    colleague.upload("other", WEBAPP).ok()
    page = admin.get(SETTINGS)
    colleague.patch("/environments/prod", {"uses": {"webapp": "1.0.0"}, "workspace": "blue"}).ok()

    page.submit({"description": "Mine", "uses:other": "on"}).followed()

    found = api.get("/environments/prod")
    assert (found["description"], found["workspace"]) == ("Mine", "blue")
    assert found["uses"] == {"webapp": "1.0.0", "other": "latest"}


def test_two_edits_of_one_setting_collide(api, admin, colleague):
    page = admin.get(SETTINGS)
    colleague.patch("/environments/prod", {"description": "Theirs"}).ok()

    page = page.submit({"description": "Mine"})

    assert (page.status, "Theirs" in page.text.partition("What they changed")[2]) == (412, True)
    page.submit().followed()
    assert api.get("/environments/prod")["description"] == "Mine"


def test_an_environment_goes_only_with_the_sets_that_its_page_listed(api, admin, colleague):
    page = admin.get("/environments/prod/delete")
    revision = colleague.put_set("prod/late", {"name": "x"}).ok()["revision"]

    page = page.submit()

    assert (page.status, "late" in page.text.partition("Sets")[2]) == (412, True)
    page.submit().followed()
    assert (
        "Make the environment again first"
        in admin.get(f"/environments/prod/sets/late/rollback?revision={revision}").text
    )
