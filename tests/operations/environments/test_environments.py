from tests.support.modules import APP


def test_an_environment_is_created_read_listed_changed_and_deleted(api):
    assert api.environment("prod", description="live").status == 201
    assert api.environment("prod", heirs=["pr-*"]).status == 200
    api.environment("dev").ok()

    read = api.get("/environments/prod")
    assert (read["description"], read["heirs"]) == ("", ["pr-*"])
    assert [found["name"] for found in api.items("/environments", limit=1)] == ["dev", "prod"]
    api.delete("/environments/prod").ok()
    api.get("/environments/prod").refused(404, "environment_not_found")
    assert api.get("/environments/prod", revision=read["revision"])["heirs"] == ["pr-*"]


def test_sending_back_what_was_read_makes_no_revision(team):
    head = team.head_revision()

    answer = team.put("/environments/prod", team.get("/environments/prod").json).ok()

    assert (answer["changed"], team.head_revision()) == (False, head)


def test_a_cycle_is_refused_with_its_path(api):
    api.environment("a").ok()
    api.environment("b", inherits=["a"]).ok()

    assert "a -> b -> a" in api.environment("a", inherits=["b"]).refused(422, "inheritance_cycle")["detail"]
    api.environment("c", inherits=["c"]).refused(422, "inheritance_cycle")
    assert api.get("/environments/a")["inherits"] == []


def test_a_missing_parent_or_module_is_named(api):
    api.upload("app", APP).ok()

    assert "globl" in api.environment("a", inherits=["globl"]).refused(422, "unknown_parent")["detail"]
    assert "9.9" in api.environment("a", uses={"app": "9.9"}).refused(422, "unknown_module")["detail"]


def test_depth_is_limited_for_descendants_too(api):
    chain = {f"e{level}": {"inherits": [f"e{level - 1}"] if level else []} for level in range(21)}
    api.post("/changes", {"environments": {**chain, "top": {}}}).ok()

    api.environment("e21", inherits=["e20"]).refused(422, "limit_exceeded")
    assert (
        "VARSTACK_MAX_INHERITANCE"
        in api.environment("e0", inherits=["top"]).refused(422, "limit_exceeded")["detail"]
    )


def test_a_parent_cannot_be_deleted(team):
    assert "prod" in team.delete("/environments/global", force=True).refused(409, "in_use")["detail"]


def test_an_environment_made_again_starts_without_its_old_sets(team):
    team.delete("/environments/prod").ok()
    team.environment("prod").ok()

    assert team.items("/environments/prod/sets") == []
    assert [item["action"] for item in team.items("/environments/prod/sets/main/history")] == [
        "set.delete",
        "set.create",
    ]
