from decimal import Decimal

import pytest

MAIN = "/environments/prod/sets/main"


def test_entries_keep_their_form_and_every_digit(team):
    long = Decimal("0." + "123456789" * 12)
    entries = {
        "a": {"value": [long, 10**40, None]},
        "b": {"hcl": "{ x = 1 }"},
        "c": {"raw": "[1]"},
        "d": {"value": None},
    }

    assert team.put_set("prod/more", entries=entries, tier="fallback", rank=-2).status == 201

    read = team.get("/environments/prod/sets/more")
    assert (read["tier"], read["rank"]) == ("fallback", -2)
    for name, entry in entries.items():
        assert entry.items() <= read["variables"][name].items()


def test_a_patch_changes_only_what_it_names(team):
    team.put_set(
        "prod/main", {"a": 1, "b": 2}, {"tags": {"value": {}, "merge": True, "description": "why"}}, rank=5
    ).ok()

    answer = team.patch_set("prod/main", {"a": None, "tags": {"value": {"x": "y"}}}).ok()

    assert (sorted(answer["variables"]), answer["rank"]) == (["b", "tags"], 5)
    assert (answer["variables"]["tags"]["merge"], answer["variables"]["tags"]["description"]) == (True, "why")
    assert answer["variables"]["b"]["revision"] < answer["revision"]


def test_a_put_resets_what_it_leaves_out(team):
    team.put_set("prod/main", {"a": 1}, rank=5).ok()

    answer = team.put_set("prod/main", {"b": 2})

    assert (list(answer["variables"]), answer["rank"]) == (["b"], 0)


def test_an_equal_write_makes_no_revision_but_true_is_not_one(team):
    first = team.patch_set("prod/main", {"a": {"value": {"x": 1, "y": 2}}})

    assert team.patch_set("prod/main", {"a": {"value": {"y": 2, "x": 1}}})["revision"] == first["revision"]
    assert (
        team.patch_set("prod/main", {"a": {"value": {"y": 2, "x": True}}})["revision"]
        == first["revision"] + 1
    )


def test_a_missing_set_or_environment_is_named(team):
    team.patch_set("prod/mian", {}).refused(404, "set_not_found")
    team.delete("/environments/prod/sets/mian").refused(404, "set_not_found")
    team.put_set("prdo/main").refused(404, "environment_not_found")


def test_a_list_can_add_what_is_inherited(team):
    team.put_set("global/own", inheritable=False).ok()

    listed = team.items("/environments/prod/sets", inherited=True, limit=1)

    assert [(found["environment"], found["name"]) for found in listed] == [
        ("global", "main"),
        ("prod", "main"),
    ]


@pytest.mark.parametrize("text", ["[1,", "var.x", 'upper("a")', "1\nb = 2"])
def test_an_hcl_entry_must_be_one_constant(team, text):
    answer = team.patch_set("prod/main", {"a": {"hcl": text}, "b": {"value": 1}}).refused(
        422, "invalid_entry"
    )

    assert answer["diagnostics"][0]["variable"] == "a"
    assert list(team.get(MAIN)["variables"]) == ["size"]


def test_if_match_guards_against_a_colleagues_change(team):
    tag = team.get(MAIN).headers["ETag"]

    mine = team.patch_set("prod/main", {"size": {"value": 4}}, headers={"If-Match": tag}).ok()
    team.patch_set("prod/main", {"size": {"value": 5}}, headers={"If-Match": tag}).refused(
        412, "etag_mismatch"
    )
    team.delete(MAIN, headers={"If-Match": tag}).refused(412, "etag_mismatch")

    assert team.get(MAIN).headers["ETag"] == mine.headers["ETag"] != tag
    assert team.get(MAIN)["variables"]["size"]["value"] == 4


def test_a_star_asks_for_a_set_to_exist_or_not_to(team):
    team.put("/environments/prod/sets/new", {}, headers={"If-Match": "*"}).refused(412, "etag_mismatch")
    team.put(MAIN, {}, headers={"If-None-Match": "*"}).refused(412, "etag_mismatch")
    team.put("/environments/prod/sets/new", {}, headers={"If-None-Match": "*"}).ok()
