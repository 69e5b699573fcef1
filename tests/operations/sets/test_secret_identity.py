"""A secret is one thing through its renames, its moves between sets and its copies."""

import pytest

from tests.support.modules import variable
from tests.support.review import at_once, proposed

MAIN = "/environments/prod/sets/main"


def source(place, name):
    environment, set_name = place.split("/")
    return {"copy_of": {"environment": environment, "set": set_name, "variable": name}}


def change(api, sets, **options):
    body = {"sets": {place: {"variables": entries} for place, entries in sets.items()}}
    return api.post("/changes", body, **options).ok()


def store(api, place="prod/main", **values):
    return change(api, {place: {name: {"value": value} for name, value in values.items()}})["revision"]


def rename(api, old, new, sensitive=True):
    api.upload("db", variable(new, "default = null", f"sensitive = {str(sensitive).lower()}"), new).ok()
    return api.post("/renames", {"module": "db", "from": old, "to": new, "version": new}).ok()["revision"]


def move(api, name="first", place="prod/secrets"):
    return change(api, {"prod/main": {name: None}, place: {name: source("prod/main", name)}})["revision"]


def purge(api, name, path=MAIN, keep_current=True, **options):
    return api.post(f"{path}/purge", {"variables": [name], "keep_current": keep_current}, **options)


def past(api, reveal=False):
    """All the text that the audit and every version of every set give."""
    items = api.items("/audit")
    places = {(item["environment"], item["set"], item["revision"]) for item in items if item["set"]}
    sets = [
        api.get(f"/environments/{owner}/sets/{name}", revision=revision, reveal=reveal).text
        for owner, name, revision in places
    ]
    return str(items) + "".join(sets)


@pytest.fixture
def db(api):
    """`prod` and `staging` use a module whose variable `first` is plain."""
    api.upload("db", variable("first", "default = null"), "first").ok()
    for name in ("prod", "staging"):
        api.environment(name, uses={"db": "first"}).ok()
    return api


def test_a_rename_to_a_sensitive_name_hides_the_past_of_every_earlier_name(db):
    revision, reader = store(db, first="hunter2"), db.as_role("reader")
    rename(db, "first", "second", sensitive=False)
    move(db, "second")
    assert "hunter2" in past(reader)

    rename(db, "second", "third")

    assert "hunter2" not in past(reader) + reader.resolve("prod", "db", revision=revision).ok().text
    assert db.get("/audit/verify")["ok"]


@pytest.mark.parametrize("by_upload", [False, True])
def test_marking_a_name_later_hides_its_sources_and_their_other_copies(db, by_upload):
    store(db, "staging/main", first="hunter2")
    db.post("/promotions", {"from": "staging", "to": "prod", "module": "db", "variables": ["first"]}).ok()
    change(db, {"staging/other": {"spare": source("staging/main", "first")}})
    rename_in_prod = {"first": None, "second": source("prod/main", "first")}
    change(db, {"prod/main": rename_in_prod})

    if by_upload:
        db.as_role("publisher").upload("db", variable("second", "sensitive = true"), "2").ok()
    else:
        change(db, {"prod/main": {"second": {"sensitive": True}}})

    assert "hunter2" not in past(db.as_role("reader"))


def test_one_who_cannot_write_to_the_source_cannot_hide_it(db):
    store(db, first="public")
    writer = db.holding({"role": "writer", "environments": ["staging"]}, {"role": "reader"})
    change(writer, {"staging/main": {"first": source("prod/main", "first") | {"sensitive": True}}})
    assert writer.get(MAIN)["variables"]["first"]["value"] == "public"


@pytest.mark.parametrize("keep_current", [False, True])
def test_a_purge_follows_renames_and_moves_back(db, keep_current):
    revisions = [store(db, first="leaked-1"), store(db, first="leaked-2"), rename(db, "first", "second")]
    move(db, "second")
    rename(db, "second", "third")
    store(db, "prod/secrets", third="rotated")

    purge(db, "third", "/environments/prod/sets/secrets", keep_current).ok()

    for revision in revisions:
        db.tfvars("prod", "db", revision=revision).refused(410, "purged")
        db.post(f"{MAIN}/rollback", {"revision": revision}).refused(410, "purged")
    assert "leaked" not in past(db, reveal=True)
    assert db.tfvars("prod", "db").json.get("third") == ("rotated" if keep_current else None)
    purges = db.items("/audit", action="set.purge")
    assert {item["variable"] for purged in purges for item in purged["changes"]} == {
        "first",
        "second",
        "third",
    }
    assert db.get("/audit/verify")["ok"]


def test_a_purge_of_the_old_name_reaches_the_new_ones_past(db):
    store(db, first="leaked")
    rename(db, "first", "second")
    assert "second in prod/main" in purge(db, "first", dry_run=True).diagnostics("copy_remains")[0]["summary"]
    store(db, second="rotated")

    assert not purge(db, "first").ok().diagnostics("copy_remains")

    assert ("leaked" in past(db, reveal=True), db.tfvars("prod", "db")["second"]) == (False, "rotated")


def test_a_purge_spares_what_else_an_earlier_name_held(db):
    store(db, first="an-earlier-life")
    change(db, {"prod/main": {"first": None, "elsewhere": source("prod/main", "first")}})
    store(db, first="leaked")
    rename(db, "first", "second")
    store(db, first="a-later-life")
    store(db, first="current", second="rotated")

    purge(db, "second").ok()

    text = past(db, reveal=True)
    assert [word in text for word in ("an-earlier-life", "leaked", "a-later-life")] == [True, False, True]
    assert db.get(MAIN, reveal=True)["variables"]["elsewhere"]["value"] == "an-earlier-life"


def test_a_purge_takes_the_value_from_the_past_of_copies_and_leaves_their_own(db):
    store(db, "staging/main", first="stagings-own")
    store(db, first={"password": "leaked", "port": 1})
    patch = {"patch": [{"op": "replace", "path": "/port", "value": 2}]}
    change(db, {"staging/main": {"first": source("prod/main", "first")}})
    change(db, {"staging/other": {"patched": source("staging/main", "first") | patch}})
    change(db, {"staging/other": {"patched": None}})
    store(db, "staging/main", first="stagings-next")
    store(db, first="rotated")

    told = [warning["summary"] for warning in purge(db, "first").ok()["diagnostics"]]

    assert [summary.partition("values of ")[2] for summary in told] == [
        "first in staging/main",
        "patched in staging/other",
    ]
    text = past(db, reveal=True)
    assert [word in text for word in ("stagings-own", "leaked", "stagings-next")] == [True, False, True]


def test_a_purge_reaches_the_proposal_that_set_the_earlier_name(db):
    db.patch("/environments/prod", {"review": {}}).ok()
    author = db.as_role("writer")
    path = proposed(author.put(MAIN, {"variables": {"first": {"value": "leaked"}}}, propose=True))
    db.post(f"{path}/approve").ok()
    now = {"emergency": True, "message": "now"}
    change(db, {"prod/main": {"first": None, "second": source("prod/main", "first")}}, **now)
    at_once(db, second="rotated")
    assert "leaked" in db.get(path).text

    purge(db, "second", **now).ok()

    assert "leaked" not in db.get(path).ok().text


@pytest.mark.parametrize("place", ["main", "secrets"])
def test_one_variable_rolls_back_to_what_it_held_under_its_earlier_name(db, place):
    revision = store(db, first="old")
    if place != "main":
        move(db)
    rename(db, "first", "second")
    store(db, f"prod/{place}", second="new")
    path, body = f"/environments/prod/sets/{place}", {"revision": revision, "variables": ["second"]}
    assert not db.post(f"{path}/rollback", body | {"keep_secrets": True}).ok()["changed"]

    assert db.post(f"{path}/rollback", body).ok().diagnostics("secret_restored")

    assert db.tfvars("prod", "db").json == {"second": "old"}
    store(db, f"prod/{place}", second="newer")
    purge(db, "second", path).ok()
    db.post(f"{path}/rollback", body).refused(410, "purged")


def test_a_rollback_that_keeps_secrets_does_not_bring_back_an_earlier_name(db):
    revision = store(db, first="leaked")
    rename(db, "first", "second")
    store(db, second="rotated")
    db.post(f"{MAIN}/rollback", {"revision": revision, "keep_secrets": True}).ok()
    assert list(db.get(MAIN)["variables"]) == ["second"]


def test_the_searches_follow_renames_moves_and_a_secrets_copies(db):
    def fetch(who, environment="prod", **query):
        db.holding({"role": "resolver"}, name=who).tfvars(environment, "db", **query).ok()

    def readers(**filters):
        return [item["actor"] for item in db.items("/audit/reads", action="tfvars", limit=2, **filters)]

    revision = store(db, first="secret")
    fetch("before")
    move(db)
    fetch("moved")
    rename(db, "first", "second")
    fetch("renamed")
    fetch("of-the-past", revision=revision)
    db.upload("db", variable("first", "default = null") + variable("copy", "default = null"), "3").ok()
    for name in ("prod", "staging"):
        db.patch(f"/environments/{name}", {"uses": {"db": "3"}}).ok()
    store(db, first="unrelated")
    fetch("unrelated")
    change(db, {"staging/main": {"copy": source("prod/secrets", "second")}})
    fetch("copied", "staging")

    in_prod = ["of-the-past", "renamed", "moved", "before"]
    assert readers(variable="second", environment="prod") == in_prod
    assert readers(variable="second", set="secrets") == ["copied", *in_prod]
    assert "renamed" in readers(variable="first", environment="prod")
    assert db.items("/audit", variable="second", set="secrets")[-1]["revision"] == revision


def test_a_writer_cannot_make_an_environment_that_it_resolves_an_heir_to_a_secret(db):
    writer = db.holding({"role": "writer"}, {"role": "resolver", "environments": ["pr-*"]})
    writer.patch("/environments/prod", {"heirs": ["qa"]}).ok()
    change(db, {"prod/main": {"first": {"value": "secret", "sensitive": True}}})
    writer.patch("/environments/prod", {"heirs": ["qa", "pr-1"]}).refused(403, "forbidden")
    writer.patch("/environments/prod", {"heirs": []}).ok()
