from tests.support.modules import APP, variable

MAIN = "/environments/prod/sets/main"


def test_a_past_answer_has_the_sets_parents_and_versions_of_its_time(team):
    then = team.tfvars("prod", "app")
    revision, time = then.headers["Varstack-Revision"], team.get(MAIN)["at"]
    team.upload("app", variable("size", "type = string"), "2.0.0").ok()
    team.patch_set("prod/main", {"size": {"value": 4}}).ok()
    team.environment("prod").ok()
    team.delete("/environments/prod").ok()

    for past in (team.tfvars("prod", "app", revision=revision), team.tfvars("prod", "app", at=time)):
        assert (past.text, past.headers["Varstack-Revision"]) == (then.text, revision)
    assert team.get(MAIN, revision=revision)["variables"]["size"]["value"] == 3


def test_a_moment_that_has_no_answer_is_refused(team):
    team.tfvars("prod", "app", revision=999).refused(404, "revision_not_found")
    team.tfvars("prod", "app", at="2001-01-01").refused(404, "environment_not_found")
    team.tfvars("prod", "app", at="2001-01-01", revision=1).refused(422, "invalid_request")


def test_a_rollback_is_a_new_revision(team):
    good = team.get(MAIN)["revision"]
    bad = team.put_set("prod/main", {"size": 9, "tags": {}}, rank=3)["revision"]

    answer = team.post(f"{MAIN}/rollback", {"revision": good}).ok()

    assert (answer["revision"], answer["rank"], list(answer["variables"])) == (bad + 1, 0, ["size"])
    assert team.tfvars("prod", "app")["size"] == 3
    assert [item["action"] for item in team.items(f"{MAIN}/history")] == [
        "set.rollback",
        "set.update",
        "set.create",
    ]


def test_a_rollback_brings_back_a_deleted_set(team):
    revision = team.delete(MAIN)["revision"]

    team.post(f"{MAIN}/rollback", {"revision": revision}).refused(404, "set_not_found")
    team.post(f"{MAIN}/rollback", {"revision": revision - 1}).ok()

    assert team.tfvars("prod", "app")["size"] == 3


def test_a_diff_shows_which_side_is_on_its_default(team):
    (item,) = team.items("/diff", module="app", **{"from": "staging", "to": "prod"})

    assert item["variable"] == "size"
    assert [(side["value"], side["source"]["kind"]) for side in (item["from"], item["to"])] == [
        (1, "default"),
        (3, "set"),
    ]


def test_a_diff_spans_revisions_and_versions(team):
    before = team.head_revision()
    team.upload("app", APP + variable("added", "default = 0"), "2.0.0").ok()
    team.patch_set("prod/main", {"size": {"value": 4}}).ok()

    added, size = team.items("/diff", module="app", limit=1, **{"from": f"prod@{before}", "to": "prod"})

    assert (added["from"], size["from"]["value"], size["to"]["value"]) == (None, 3, 4)


def test_status_judges_each_used_module(team):
    team.patch_set("prod/main", {"size": {"value": 11}}, force=True).ok()

    prod, staging = team.items("/status", limit=1)

    assert [(cell["environment"], cell["module"], cell["valid"]) for cell in (prod, staging)] == [
        ("prod", "app", False),
        ("staging", "app", True),
    ]
    assert prod["diagnostics"][0]["code"] == "validation_failed"


def test_a_variable_is_traced_to_its_declarations_sets_and_last_read(team):
    assert team.get("/variables/size")["last_read"] is None
    team.as_role("resolver").tfvars("prod", "app").ok()

    found = team.get("/variables/size")

    assert [(place["module"], place["declaration"]["type"]) for place in found["declared"]] == [
        ("app", "number")
    ]
    assert [(place["environment"], place["entry"]["value"]) for place in found["set"]] == [("prod", 3)]
    assert found["last_read"]["actor"] == "resolver"
    assert {"name": "size"} in team.items("/variables", limit=2)
