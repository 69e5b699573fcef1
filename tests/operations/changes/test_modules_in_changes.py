"""A version, its pins and its values in one revision."""

from tests.support.modules import APP, variable

NEEDS_ZONE = APP + variable("zone", "type = string")


def version(text, name="2.0.0"):
    return {"version": name, "files": {"main.tf": text}}


def test_they_arrive_together_and_the_same_again_changes_nothing(team):
    body = {
        "modules": {"app": version(NEEDS_ZONE), "dns": version(variable("zone"))},
        "environments": {"prod": {"uses": {"app": "2.0.0", "dns": "2.0.0"}, "replace": False}},
        "sets": {"global/main": {"variables": {"zone": {"value": "a"}}}},
    }
    head = team.head_revision()

    answer = team.post("/changes", body).ok()

    assert (answer["revision"], answer["modules"]) == (head + 1, {"app": "2.0.0", "dns": "2.0.0"})
    assert team.tfvars("prod", "dns").json == {"zone": "a"}
    assert [(item["name"], item["latest"]) for item in team.items("/modules")] == [
        ("app", "2.0.0"),
        ("dns", "2.0.0"),
    ]
    assert team.post("/changes", body).ok()["changed"] is False


def test_an_error_that_the_version_brings_refuses_it_all(team):
    head = team.head_revision()

    refusal = team.post("/changes", {"modules": {"app": version(NEEDS_ZONE)}}).refused(422, "would_break")

    assert {found["environment"] for found in refusal.diagnostics("missing_required")} == {"staging", "prod"}
    assert team.head_revision() == head


def test_a_module_that_is_newly_used_may_arrive_with_errors(team):
    body = {
        "modules": {"dns": version(variable("zone"))},
        "environments": {"dev": {"uses": {"dns": "2.0.0"}}},
    }

    assert [effect["valid"] for effect in team.post("/changes", body).ok()["impact"]] == [False]


def test_what_the_version_declares_holds_for_the_values_beside_it(team):
    def with_key(trait):
        sets = {"prod/main": {"variables": {"key": {"value": "hunter2"}}}}
        module = version(APP + variable("key", trait, "default = null"))
        return team.post("/changes", {"modules": {"app": module}, "sets": sets})

    with_key("ephemeral = true").refused(422, "ephemeral_not_storable")
    assert "hunter2" not in with_key("sensitive = true").ok().text + team.get("/audit").text


def test_a_bad_version_is_refused_by_its_modules_name(team):
    refusal = team.post("/changes", {"modules": {"dns": version("variable {")}}).refused(
        422, "invalid_module"
    )

    assert (refusal["module"], refusal["detail"].startswith("modules.dns: main.tf:1")) == ("dns", True)
    team.post("/changes", {"modules": {"app": version(NEEDS_ZONE, "1.0.0")}}).refused(409, "version_exists")


def test_a_writer_needs_the_publishers_role_too(team):
    team.as_role("writer").post("/changes", {"modules": {"app": version(APP)}}).refused(403, "forbidden")
