from tests.support.modules import APP

PROD = {"inherits": ["global"], "uses": {"app": "latest"}}


def warned(answer, code):
    return [found["variable"] for found in answer.diagnostics(code) if found["severity"] == "warning"]


def test_sets_that_differ_only_by_name_are_ambiguous(team):
    team.put_set("prod/other", {"size": "3"}).ok()
    assert warned(team.resolve("prod", "app"), "ambiguous_sets") == []

    team.put_set("prod/other", {"size": 4}).ok()
    assert warned(team.resolve("prod", "app"), "ambiguous_sets") == ["size"]
    assert team.tfvars("prod", "app").headers["Varstack-Warnings"] == "1"

    team.put_set("prod/other", {"size": 4}, rank=1).ok()
    assert warned(team.resolve("prod", "app"), "ambiguous_sets") == []


def test_merging_sets_are_ambiguous_only_where_keys_clash(team):
    for name, tags in (("a", {"x": "1"}), ("b", {"y": "2"})):
        team.put_set(f"prod/{name}", entries={"tags": {"value": tags, "merge": True}}).ok()
    assert warned(team.resolve("prod", "app"), "ambiguous_sets") == []

    team.patch_set("prod/b", {"tags": {"value": {"x": "2"}}}).ok()
    assert warned(team.resolve("prod", "app"), "ambiguous_sets") == ["tags"]


def test_a_request_that_beats_a_different_stored_value_is_warned_and_listed(team):
    incident = team.holding({"role": "resolver"}, name="incident")

    assert warned(incident.resolve("prod", "app", args=[{"var": "size=3"}]), "stored_value_overridden") == []
    assert warned(incident.resolve("prod", "app", args=[{"var": "size=9"}]), "stored_value_overridden") == [
        "size"
    ]
    assert team.items("/environments/prod/overrides") == []
    for _ in range(2):
        incident.tfvars("prod", "app", {"args": [{"var": "size=9"}]}).ok()

    (override,) = team.items("/environments/prod/overrides")
    assert (override["variable"], override["actor"], override["count"]) == ("size", "incident", 2)
    assert override["first_at"] < override["last_at"]


def test_a_request_that_loses_to_a_different_enforced_value_is_warned(team):
    team.put_set("global/rules", {"size": 2}, tier="enforced").ok()

    assert warned(team.resolve("prod", "app", values={"size": 2}), "overridden_by_enforced") == []
    assert warned(team.resolve("prod", "app", values={"size": 9}), "overridden_by_enforced") == ["size"]


def test_a_renamed_variable_orphans_its_value(team):
    renamed = APP.replace('"size"', '"sizes"').replace("var.size", "var.sizes")
    team.patch_set("prod/main", {"never_declared": {"value": 1}}).ok()

    assert warned(team.resolve("prod", "app", module_files={"main.tf": renamed}), "orphaned_value") == [
        "size"
    ]
    team.upload("app", renamed, "2.0.0").ok()

    (warning,) = team.resolve("prod", "app").diagnostics("orphaned_value")
    assert 'Did you mean "sizes"?' in warning["detail"]


def test_a_write_that_does_not_win_is_told_so(team):
    assert warned(team.put_set("prod/low", {"size": 2, "tags": {}}, tier="fallback"), "shadowed") == ["size"]
    assert warned(team.put_set("global/main", {"region": "eu", "size": 2}), "shadowed") == []


def test_a_policy_makes_warnings_errors(team):
    team.environment("prod", **PROD, policy={"errors": ["stored_value_overridden", "shadowed"]}).ok()

    refused = team.tfvars("prod", "app", {"values": {"size": 9}}).refused(422, "invalid_variables")

    assert refused.diagnostics("stored_value_overridden")[0]["severity"] == "error"
    team.put_set("prod/low", {"size": 2}, tier="fallback").refused(422, "would_break")
    team.environment("prod", policy={"errors": ["shadowd"]}).refused(422, "invalid_request")


def test_a_policy_keeps_variables_off_their_defaults(team):
    team.environment("prod", **PROD, policy={"require_explicit": ["s*", "tags"]}).ok()

    assert [found["variable"] for found in team.tfvars("prod", "app").diagnostics("default_used")] == ["tags"]
    team.tfvars("prod", "app", {"values": {"tags": {}}}).ok()
