import pytest

from tests.support.modules import APP, variable


def promote(api, *names, source="staging", **more):
    chosen = {"variables": names} if names else {"all": True}
    return api.post("/promotions", {"from": source, "to": "prod", "module": "app", **chosen, **more})


def differing(api, source="staging"):
    return [item["variable"] for item in api.items("/diff", module="app", **{"from": source, "to": "prod"})]


def own(api):
    return {found["name"]: sorted(found["variables"]) for found in api.items("/environments/prod/sets")}


def test_the_value_that_won_at_the_revision_is_the_one(team):
    team.put_set("staging/main", {"size": 4}).ok()
    tested = team.put_set("staging/tuned", {"size": 5}, rank=1).ok()["revision"]
    team.put_set("staging/tuned", {"size": 6}, rank=1).ok()

    answer = promote(team, "size", source=f"staging@{tested}").ok()

    assert (answer["promoted"], team.tfvars("prod", "app")["size"]) == (["size"], 5)
    assert team.get("/audit")["items"][0]["message"] == f"Promote app from staging@{tested}"


def test_a_default_or_a_shared_parents_value_takes_the_targets_own_away(team):
    team.patch_set("prod/main", {"region": {"value": "us"}}).ok()

    promote(team).ok()

    assert (differing(team), own(team)) == ([], {"main": []})


def test_a_default_is_stored_where_the_policy_or_a_parent_demands_a_value(team):
    team.patch("/environments/prod", {"policy": {"require_explicit": ["size"]}}).ok()

    promote(team, "size").ok()

    assert (differing(team), own(team)) == ([], {"main": ["size"]})


@pytest.mark.parametrize(("parent", "merges"), [("global", True), ("eu", False)])
def test_a_merged_map_goes_on_merging_only_if_that_gives_the_same(team, parent, merges):
    team.environment("eu").ok()
    team.patch("/environments/staging", {"inherits": ["global", "eu"]}).ok()
    team.put_set(f"{parent}/tags", {"tags": {"team": "core"}}).ok()
    team.put_set("staging/main", entries={"tags": {"value": {"tier": "gold"}, "merge": True}}).ok()

    answer = promote(team, "tags").ok()

    assert team.tfvars("prod", "app")["tags"] == {"team": "core", "tier": "gold"}
    assert answer["sets"]["prod/main"]["variables"]["tags"]["merge"] is merges


def test_all_passes_over_secrets_and_what_either_side_marks(team):
    entries = {"region": {"value": "test", "promote": False}}
    team.put_set("staging/main", {"password": "hunter2", "size": 4, "tags": {"a": "b"}}, entries).ok()
    team.patch_set("prod/main", {"size": {"promote": False}}).ok()

    assert promote(team, **{"except": ["tags"]}).ok()["changed"] is False
    answer = promote(team).ok()

    assert differing(team) == [found["variable"] for found in answer.diagnostics("not_promoted")]
    assert differing(team) == ["password", "region", "size"]


def test_a_secret_that_is_named_goes_unseen_for_one_who_may_see_it(team):
    team.put_set("staging/main", {"password": "hunter2"}).ok()
    promote(team.as_role("writer"), "password").refused(403, "forbidden")

    assert "hunter2" not in promote(team, "password").ok().text

    assert (team.tfvars("prod", "app")["password"], "password" in differing(team)) == ("hunter2", False)
    assert promote(team, "password").ok()["changed"] is False


def test_another_module_keeps_its_value(team):
    team.upload("twin", variable("size")).ok()
    team.patch("/environments/prod", {"uses": {"twin": "latest"}}).ok()

    for size in (4, 5):
        team.put_set("staging/main", {"size": size}).ok()
        assert [effect["module"] for effect in promote(team, "size").ok()["impact"]] == ["app"]

    assert (team.tfvars("prod", "app")["size"], team.tfvars("prod", "twin")["size"]) == (5, 3)
    assert own(team) == {"app": ["size"], "main": ["size"]}


def test_a_value_is_promoted_from_a_parent_that_the_token_sees_only_through_the_source(team):
    team.environment("eu").ok()
    team.put_set("eu/main", {"size": 7}).ok()
    team.patch("/environments/staging", {"inherits": ["global", "eu"]}).ok()

    promote(team.as_role("writer", environments=["staging", "prod"]), "size").ok()

    assert team.tfvars("prod", "app")["size"] == 7


def test_every_reason_is_given_at_once_and_nothing_changes(team):
    team.patch("/environments/prod", {"uses": {"app": "1.0.0"}}).ok()
    team.upload("app", APP + variable("zone", "default = 1"), "2.0.0").ok()
    team.put_set("staging/main", {"size": 4, "zone": 2, "region": "test", "tags": {"a": "b"}}).ok()
    team.put_set("prod/rules", {"size": 2}, tier="enforced").ok()
    team.put_set("prod/temporary", entries={"region": {"value": "us", "expires_at": "2999-01-01"}}).ok()
    head = team.head_revision()

    refusal = promote(team).refused(422, "not_promotable")

    assert [found["summary"].partition(": ")[2] for found in refusal["diagnostics"]] == [
        "a temporary value in prod/temporary would win",
        "the enforced set prod/rules decides it",
        "app 1.0.0, which prod uses, doesn't declare it",
    ]
    assert team.head_revision() == head


def test_bad_input_is_named(team):
    assert 'Did you mean "size"?' in promote(team, "sise").refused(422, "invalid_request")["detail"]
    promote(team, **{"except": ["sise"]}).refused(422, "invalid_request")
    promote(team, "size", all=True).refused(422, "invalid_request")
    promote(team, source="prod").refused(422, "invalid_request")
    promote(team, source="staging@999").refused(404, "revision_not_found")
    promote(team, module="other").refused(422, "module_not_used")
