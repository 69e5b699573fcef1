import pytest

from tests.support.modules import variable


@pytest.fixture
def api(api):
    api.upload("app", variable("x", 'default = "default"')).ok()
    return api


def stack(api, environment, **inputs):
    reported = api.resolve(environment, "app", **inputs).ok()["variables"]["x"]
    return [entry["value"] for entry in (reported, *reported["overridden"])]


def store(api, *places, **settings):
    for place in places:
        api.put_set(place, {"x": place}, **settings).ok()


def family(api):
    """A diamond: `prod` inherits `eu` and then `paid`, which both inherit `global`."""
    parents = {"global": [], "eu": ["global"], "paid": ["global"], "prod": ["eu", "paid"]}
    api.post(
        "/changes", {"environments": {name: {"inherits": inherits} for name, inherits in parents.items()}}
    ).ok()


def test_all_eight_levels_stand_in_order(api):
    api.environment("prod").ok()
    for tier in ("fallback", "normal", "enforced"):
        api.put_set(f"prod/{tier}", {"x": tier}, tier=tier).ok()
    files = {
        "b.auto.tfvars": 'x = "auto"',
        "terraform.tfvars": 'x = "tfvars"',
        "named.tfvars": 'x = "var_file"',
    }
    args = [{"var": "x=var"}, {"var_file": "named.tfvars"}]

    found = stack(
        api,
        "prod",
        env_vars={"TF_VAR_x": "env", "x": "ignored"},
        files=files,
        args=args,
        values={"x": "values"},
    )

    assert found == [
        "enforced",
        "values",
        "var_file",
        "var",
        "normal",
        "auto",
        "tfvars",
        "env",
        "fallback",
        "default",
    ]


def test_a_child_beats_its_parents_and_a_later_parent_an_earlier_one(api):
    family(api)
    store(api, "global/a", "eu/a", "paid/a", "prod/a")

    assert stack(api, "prod") == ["prod/a", "paid/a", "eu/a", "global/a", "default"]


def test_among_enforced_sets_an_ancestor_wins(api):
    family(api)
    store(api, "global/a", "eu/a", "paid/a", "prod/a", tier="enforced")
    store(api, "global/0", tier="enforced", rank=1)

    assert stack(api, "prod") == ["global/0", "global/a", "eu/a", "paid/a", "prod/a", "default"]


def test_within_an_environment_rank_wins_and_then_the_later_name(api):
    api.environment("prod").ok()
    store(api, "prod/a", rank=1)
    store(api, "prod/c", "prod/b")

    assert stack(api, "prod") == ["prod/a", "prod/c", "prod/b", "default"]


def test_a_set_reaches_only_its_modules_and_may_stay_in_its_environment(api):
    family(api)
    store(api, "global/others", modules=["net*"])
    store(api, "global/ours", modules=["net*", "a?p"])
    store(api, "global/own", inheritable=False)

    assert stack(api, "prod") == ["global/ours", "default"]
    assert stack(api, "global") == ["global/own", "global/ours", "default"]


def test_a_merging_entry_adds_to_the_map_beneath_and_each_key_has_a_source(api):
    family(api)
    api.put_set("global/main", {"x": {"team": "a", "deep": {"one": 1, "two": 2}}}).ok()
    api.put_set("prod/main", entries={"x": {"value": {"deep": {"two": 22}}, "merge": True}}).ok()

    reported = api.resolve("prod", "app")["variables"]["x"]

    assert reported["value"] == {"team": "a", "deep": {"one": 1, "two": 22}}
    sources = {".".join(key["path"]): key["source"]["environment"] for key in reported["keys"]}
    assert sources == {"team": "global", "deep.one": "global", "deep.two": "prod"}
