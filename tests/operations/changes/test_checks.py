from tests.support.modules import APP, variable


def changed(answer, field="impact"):
    return {
        (effect["environment"], change["variable"])
        for effect in answer[field]
        for change in effect["changes"]
    }


def test_a_write_that_breaks_a_descendant_is_refused_with_the_place_and_rule(team):
    head = team.head_revision()

    answer = team.patch_set("global/main", {"size": {"value": 11}}).refused(422, "would_break")

    (error,) = answer["diagnostics"]
    assert (error["environment"], error["module"], error["code"]) == ("staging", "app", "validation_failed")
    assert "At most 10." in answer["detail"]
    assert team.head_revision() == head


def test_removing_what_is_required_is_refused_however_it_is_done(team):
    team.patch_set("global/main", {"region": None}).refused(422, "would_break")
    team.delete("/environments/global/sets/main").refused(422, "would_break")
    team.patch("/environments/global/sets/main", {"inheritable": False}).refused(422, "would_break")
    team.environment("prod", uses={"app": "latest"}).refused(422, "would_break")


def test_force_writes_anyway_and_the_audit_says_so(team):
    team.patch_set("prod/main", {"size": {"value": 11}}, force=True, message="incident").ok()

    item = team.get("/audit")["items"][0]
    assert (item["forced"], item["message"]) == (True, "incident")


def test_an_error_that_was_there_blocks_nothing(team):
    team.patch_set("prod/main", {"size": {"value": 11}}, force=True).ok()

    team.patch_set("prod/main", {"tags": {"value": {"a": "b"}}}).ok()
    team.patch_set("prod/main", {"tags": {"value": ["a"]}}).refused(422, "would_break")


def test_the_impact_has_only_final_values_that_change(team):
    answer = team.patch_set(
        "global/main", {"size": {"value": 2}, "region": {"value": "us"}, "unused": {"value": 1}}
    )

    assert changed(answer) == {("prod", "region"), ("staging", "region"), ("staging", "size")}
    change = answer["impact"][0]["changes"][0]
    assert (change["before"]["value"], change["after"]["value"]) == ("eu", "us")


def test_a_dry_run_gives_the_impact_and_changes_nothing(team):
    head = team.head_revision()

    answer = team.patch_set("prod/main", {"size": {"value": 4}}, dry_run=True).ok()

    assert (answer["dry_run"], changed(answer)) == (True, {("prod", "size")})
    assert (team.head_revision(), team.tfvars("prod", "app")["size"]) == (head, 3)


def test_uses_policy_and_uploads_report_what_they_break_and_are_not_refused(team):
    answers = [
        team.environment("new", uses={"app": "latest"}),
        team.environment(
            "prod", inherits=["global"], uses={"app": "latest"}, policy={"require_explicit": ["tags"]}
        ),
        team.upload("app", APP + variable("added"), "2.0.0"),
    ]

    codes = [answer.ok()["impact"][0]["diagnostics"][0]["code"] for answer in answers]
    assert codes == ["missing_required", "default_used", "missing_required"]


def test_a_dry_run_upload_tells_of_pinned_environments_too(team):
    team.environment("prod", inherits=["global"], uses={"app": "1.0.0"}).ok()

    answer = team.upload("app", APP + variable("added"), "2.0.0", dry_run=True).ok()

    assert [(effect["environment"], effect["valid"]) for effect in answer["impact"]] == [("staging", False)]
    assert [(effect["environment"], effect["valid"]) for effect in answer["impact_if_unpinned"]] == [
        ("prod", False)
    ]
    team.get("/modules/app/versions/2.0.0").refused(404, "module_not_found")


def test_environments_outside_the_grants_are_checked_but_not_named(team):
    writer = team.as_role("writer", environments=["global"])

    refused = writer.patch_set("global/main", {"size": {"value": 11}}).refused(422, "would_break")
    accepted = writer.patch_set("global/main", {"size": {"value": 2}}).ok()

    assert refused["broken_elsewhere"] == 1
    assert "staging" not in refused.text + accepted.text


def test_a_summary_groups_equal_effects_and_counts_only_those_that_may_be_read(team):
    heirs = {f"e{number:02}": {"inherits": ["global"], "uses": {"app": "latest"}} for number in range(25)}
    own = {"e00/main": {"variables": {"tags": {"value": ["broken"]}}}}
    team.post("/changes", {"environments": heirs, "sets": own}, force=True).ok()
    writer = team.as_role("writer", environments=["global", "e*"])

    def write(value, **query):
        return writer.patch_set("global/main", {"size": {"value": value}}, dry_run=True, **query)

    whole, (broken, alike) = write(2).ok()["impact"], write(2, impact="summary").ok()["impact"]
    assert (broken["valid"], broken["group"]["environments"]) == (False, ["e00"])
    assert alike.pop("group") == {
        "count": 24,
        "environments": list(heirs)[1:21],
        "environment_count": 24,
        "modules": ["app"],
        "module_count": 1,
    }
    assert (len(whole), alike["environment"], alike["changes"][0]["after"]["value"]) == (25, "e01", 2)
    refused = write(11, impact="summary").refused(422, "would_break")
    assert (len(refused["diagnostics"]), [it["group"]["count"] for it in refused["impact"]]) == (20, [25])
    write(2, impact="none").refused(422, "invalid_request")
