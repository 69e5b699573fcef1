from decimal import Decimal

import pytest

ENTRY = "/environments/prod/sets/main/entries/hosts"
EXACT = Decimal("0.12345678901234567890123")
HOSTS = [{"name": f"host-{number}", "port": 8000 + number, "a/b": EXACT} for number in range(200)]


@pytest.fixture(autouse=True)
def _with_hosts(api, stocked):
    api.patch_set("prod/main", {"hosts": {"value": HOSTS}}).ok()


def stored(api):
    return api.get("/environments/prod/sets/main")["variables"]["hosts"]["value"]


def folds(page):
    return ["open" in found for tag, found in page.read.tags if tag == "details"]


def test_it_is_a_tree_that_folds_and_can_be_searched(admin):
    assert folds(admin.get(ENTRY)) == [False] * 200
    opened = next(link for link in admin.get("/environments/prod/sets/main").read.links if "open=" in link)
    assert folds(admin.get(opened.partition("#")[0])) == [False] * 200
    found = admin.get(ENTRY, q="HOST-123")
    assert (folds(found), "8123" in found.text) == ([True], True)
    assert "No key or value in it has that" in admin.get(ENTRY, q="nowhere").text


def test_one_field_is_edited_in_place_and_the_history_shows_its_path(api, admin):
    page = admin.get(next(link for link in admin.get(ENTRY, q="host-123").read.links if "123%2Fport" in link))
    preview = page.submit({"text": "443"}, "preview")
    assert 'hosts[123"host-123"].port8123443' in preview.text.replace(" ", "")
    assert "is not valid JSON" in page.submit({"text": "none"}).text

    page.submit({"text": "443"}).followed()

    assert stored(api) == [host | {"port": 443} if host["port"] == 8123 else host for host in HOSTS]
    newest = admin.get("/audit", limit=1)
    assert ('hosts[123 "host-123"].port' in newest.text, "host-7" in newest.text) == (True, False)


def test_a_field_with_an_odd_key_is_removed(api, admin):
    admin.get(ENTRY, edit="/0/a~1b").submit({"remove": "on"}).followed()
    assert stored(api)[:2] == [{"name": "host-0", "port": 8000}, HOSTS[1]]


def test_an_edit_is_not_laid_over_a_list_that_has_shifted(api, admin):
    page = admin.get(ENTRY, edit="/5/name")
    api.patch_set("prod/main", {"hosts": {"value": HOSTS[1:]}}).ok()
    page = page.submit({"text": "renamed"})
    assert (page.status, page.form.fields["text"], stored(api)) == (412, "renamed", HOSTS[1:])


def test_a_secret_has_no_tree(api, admin):
    api.patch_set("prod/main", {"hosts": {"sensitive": True}}).ok()
    assert "host-1" not in admin.get(ENTRY, edit="/1/name").ok().html
