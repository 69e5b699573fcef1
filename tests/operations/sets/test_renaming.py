import pytest

from tests.support.modules import variable

OLD, NEW = variable("size", "type = any"), variable("count_of", "type = any")
RENAME = {"module": "app", "from": "size", "to": "count_of", "version": "2"}


@pytest.fixture(autouse=True)
def _stored(api):
    api.upload("app", OLD, "1").ok()
    used = {"inherits": ["global"], "uses": {"app": "1"}}
    environments = {"global": {}} | {f"e{number:02}": used for number in range(40)}
    sets = {
        "global/main": {"variables": {"size": {"value": {"a": 1}, "description": "Shared"}}},
        "e01/main": {"variables": {"size": {"value": {"b": 2}, "merge": True, "promote": False}}},
        "e02/main": {"variables": {"size": {"value": "hunter2", "sensitive": True}}},
        "e03/other": {"modules": ["other"], "variables": {"size": {"value": 5}}},
    }
    api.post("/changes", {"environments": environments, "sets": sets}).ok()
    api.upload("app", NEW, "2").ok()


def names(api, place):
    environment, name = place.split("/")
    return api.get(f"/environments/{environment}/sets/{name}")["variables"]


def test_every_set_and_pin_moves_in_one_revision_with_all_that_an_entry_has(api):
    head = api.head_revision()

    answer = api.post("/renames", RENAME).ok()

    assert (answer["revision"], len(answer["environments"])) == (head + 1, 40)
    assert [api.tfvars(f"e0{number}", "app").json for number in (0, 1, 2)] == [
        {"count_of": {"a": 1}},
        {"count_of": {"a": 1, "b": 2}},
        {"count_of": "hunter2"},
    ]
    assert [*names(api, "global/main")] == ["count_of"]
    assert [*names(api, "e03/other")] == ["size"]
    assert names(api, "global/main")["count_of"]["description"] == "Shared"
    assert names(api, "e01/main")["count_of"]["promote"] is False
    assert "hunter2" not in answer.text + api.get("/audit").text


def test_history_follows_the_name_back_through_several_renames(api):
    api.post("/renames", RENAME).ok()
    api.upload("app", variable("replicas"), "3").ok()
    api.post("/renames", {"module": "app", "from": "count_of", "to": "replicas", "version": "3"}).ok()
    api.patch_set("e01/main", {"size": {"value": "another meaning"}}).ok()

    items = api.items("/audit", environment="e01", variable="replicas", limit=1)

    assert [
        (change["variable"], change.get("renamed_from")) for item in items for change in item["changes"]
    ] == [
        ("replicas", "count_of"),
        ("count_of", "size"),
        ("size", None),
    ]


def test_the_old_name_stays_for_another_module_until_that_is_renamed_too(api):
    api.upload("twin", OLD, "1").ok()
    api.upload("twin", NEW, "2").ok()
    api.patch("/environments/e01", {"uses": {"twin": "1"}}).ok()

    answer = api.post("/renames", RENAME).ok()

    assert len(answer.diagnostics("old_name_kept")) == 2
    assert api.tfvars("e01", "twin").json == {"size": {"a": 1, "b": 2}}
    assert [*names(api, "e02/main")] == ["count_of"]
    api.post("/renames", RENAME | {"module": "twin"}).ok()
    assert ([*names(api, "global/main")], api.tfvars("e01", "twin").json) == (
        ["count_of"],
        {"count_of": {"a": 1, "b": 2}},
    )


def test_the_lists_that_name_the_variable_get_the_new_name(api):
    api.patch(
        "/environments/e01", {"policy": {"require_explicit": ["size"]}, "supplied": {"app": ["size"]}}
    ).ok()
    api.post("/renames", RENAME).ok()

    found = api.get("/environments/e01")
    assert found["policy"]["require_explicit"] == found["supplied"]["app"] == ["size", "count_of"]


def test_bad_input_is_named_and_changes_nothing(api):
    api.upload("app", variable("count_of", "type = number"), "strict").ok()
    writer = api.as_role("writer", environments=["e0*"])
    head = api.head_revision()

    assert (
        "Did you mean"
        in api.post("/renames", RENAME | {"to": "countof"}).refused(422, "invalid_request")["detail"]
    )
    api.post("/renames", RENAME | {"from": "sise"}).refused(422, "invalid_request")
    api.post("/renames", RENAME | {"version": "9"}).refused(404, "module_not_found")
    api.post("/renames", RENAME | {"version": "strict"}).refused(422, "would_break")
    writer.post("/renames", RENAME).refused(403, "forbidden")
    assert api.head_revision() == head


@pytest.mark.parametrize("place", ["e01/main", "e09/main"])
def test_a_name_in_use_is_refused(api, place):
    api.post("/changes", {"sets": {place: {"variables": {"count_of": {"value": 1}}}}}).ok()

    assert place in api.post("/renames", RENAME).refused(409, "in_use")["detail"]


def test_a_name_that_another_module_would_get_is_refused(api):
    api.upload("twin", variable("count_of", "default = 1")).ok()
    api.patch("/environments/e05", {"uses": {"twin": "latest"}}).ok()

    api.post("/renames", RENAME).refused(409, "in_use")
