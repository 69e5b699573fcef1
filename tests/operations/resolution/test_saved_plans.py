import pytest

from tests.support.modules import APP, variable

SENT = {"args": [{"var": "session=hunter2"}]}
KEY = variable(
    "key",
    "ephemeral = true",
    'validation {\n condition = length(var.key) > var.size\n error_message = "Too short."\n}',
    'validation {\n condition = var.key != "bad"\n error_message = "Not that one."\n}',
)


@pytest.mark.parametrize("size", [11, "many"])
def test_only_is_not_stopped_by_another_variable(team, size):
    team.patch_set("prod/main", {"size": {"value": size}}, force=True).ok()

    team.tfvars("prod", "app", SENT).refused(422, "invalid_variables")
    assert team.tfvars("prod", "app", SENT, ephemeral="only").json == {"session": "hunter2"}


def test_only_is_not_stopped_by_a_policy_on_other_variables(team):
    policy = {"errors": ["stored_value_overridden", "undeclared"]}
    team.environment("prod", inherits=["global"], uses={"app": "latest"}, policy=policy).ok()
    inputs = {"args": [*SENT["args"], {"var": "size=4"}], "files": {"terraform.tfvars": "other = 1"}}

    assert team.resolve("prod", "app", ephemeral="only", **inputs).ok()["diagnostics"] == []


def test_only_defers_a_validation_that_reads_another_variable(team):
    team.upload("app", APP + KEY, "2.0.0").ok()
    inputs = {"values": {"session": "hunter2", "key": "ab"}}

    team.tfvars("prod", "app", inputs, ephemeral="include").refused(422, "invalid_variables")
    assert team.tfvars("prod", "app", inputs, ephemeral="only").json == inputs["values"]


def test_only_still_judges_the_ephemeral_variables_and_the_request(team):
    team.upload("app", APP + KEY, "2.0.0").ok()
    inputs = {"args": [{"var": "key=bad"}, {"var": "sesion=hunter2"}]}

    answer = team.tfvars("prod", "app", inputs, ephemeral="only").refused(422, "invalid_variables")

    errors = {
        (each["code"], each["variable"]) for each in answer["diagnostics"] if each["severity"] == "error"
    }
    assert errors == {("validation_failed", "key"), ("missing_required", "session"), ("undeclared", "sesion")}
