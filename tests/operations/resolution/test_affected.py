from tests.support.modules import APP, variable


def affected(api, since, **query):
    return {item["environment"]: item["variables"] for item in api.items("/affected", since=since, **query)}


def test_only_final_values_that_differ_count(team):
    since = team.head_revision()
    team.patch_set("global/main", {"size": {"value": 2}, "unused": {"value": 1}}).ok()
    team.patch_set("prod/main", {"size": {"value": 4}}).ok()
    team.patch_set("prod/main", {"size": {"value": 3}}).ok()

    assert affected(team, since) == {"staging": ["size"]}
    assert affected(team, team.head_revision()) == {}


def test_a_new_version_or_a_new_use_counts(team):
    team.patch("/environments/prod", {"uses": {"app": "1.0.0"}}).ok()
    since = team.head_revision()
    team.upload("app", APP + "# only a comment", "1.0.1").ok()
    team.environment("dev", inherits=["global"], uses={"app": "1.0.0"}).ok()

    assert affected(team, since, limit=1) == {"dev": ["region"], "staging": []}


def test_each_is_compared_with_what_its_last_fetch_got(team):
    team.upload("app", APP + variable("zone", "default = 1"), "2.0.0").ok()
    assert affected(team, "fetch").keys() == {"staging", "prod"}
    team.tfvars("staging", "app").ok()
    team.resolve("prod", "app", reveal=True).ok()
    assert affected(team, "fetch") == {}

    before = team.head_revision()
    team.patch_set("global/main", {"region": {"value": "us"}}).ok()
    team.resolve("prod", "app").ok()
    team.tfvars("prod", "app", {"values": {"size": 99}}).refused(422, "invalid_variables")
    team.tfvars("staging", "app", version="1.0.0").ok()
    assert affected(team, "fetch") == {"prod": ["region"], "staging": ["zone"]}

    team.tfvars("staging", "app", revision=before).ok()
    team.tfvars("prod", "app").ok()
    assert affected(team, "fetch") == {"staging": ["region"]}


def test_it_keeps_to_the_tokens_grants(team):
    assert affected(team.as_role("resolver", environments=["prod"]), 0).keys() == {"prod"}


def test_a_mistake_does_not_pass_for_nothing_to_plan(team):
    team.get("/affected", since=999).refused(404, "revision_not_found")
    team.get("/affected", since=1, module="ap").refused(404, "module_not_found")
    team.get("/affected", since=1, environment="prd").refused(404, "environment_not_found")
    team.get("/affected", since="yesterday").refused(422, "invalid_request")
