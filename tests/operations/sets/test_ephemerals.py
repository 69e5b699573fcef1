import pytest

from tests.support.modules import APP, variable

SENT = {"args": [{"var": "session=hunter2"}]}
WITH_KEY = APP + variable("key", "ephemeral = true", "default = null")


def test_by_default_an_ephemeral_variable_is_neither_required_nor_returned(team):
    assert (
        team.tfvars("prod", "app").json
        == team.tfvars("prod", "app", SENT).json
        == {"region": "eu", "size": 3}
    )
    assert "hunter2" not in team.resolve("prod", "app", reveal=True, **SENT).ok().text


def test_include_requires_and_returns_it(team):
    assert (
        team.tfvars("prod", "app", ephemeral="include").diagnostics("missing_required")[0]["variable"]
        == "session"
    )
    assert team.tfvars("prod", "app", SENT, ephemeral="include").json == {
        "region": "eu",
        "size": 3,
        "session": "hunter2",
    }


def test_only_returns_nothing_else(team):
    assert team.tfvars("prod", "app", SENT, ephemeral="only").json == {"session": "hunter2"}


@pytest.mark.parametrize("form", ["value", "hcl", "raw"])
def test_a_literal_is_refused_even_by_force(team, form):
    answer = team.patch_set("prod/main", {"session": {form: '"hunter2"'}}, force=True).refused(
        422, "ephemeral_not_storable"
    )

    assert answer["diagnostics"][0]["variable"] == "session"
    assert "hunter2" not in answer.text


def test_a_literal_may_be_stored_for_other_modules_until_the_set_is_widened(team):
    team.put_set("prod/others", {"session": "x"}, modules=["other"]).ok()

    team.patch("/environments/prod/sets/others", {"modules": []}, force=True).refused(
        422, "ephemeral_not_storable"
    )


def test_the_version_that_the_environment_resolves_decides(team):
    team.environment("prod", inherits=["global"], uses={"app": "1.0.0"}).ok()
    team.upload("app", WITH_KEY, "2.0.0").ok()

    team.patch_set("prod/main", {"key": {"value": "x"}}).ok()
    team.put_set("staging/main", {"key": "x"}).refused(422, "ephemeral_not_storable")


def test_a_value_stored_before_its_name_became_ephemeral_is_never_served(team):
    team.patch_set("prod/main", {"key": {"value": "hunter2"}}).ok()

    upload = team.upload("app", WITH_KEY, "2.0.0")
    winning = team.tfvars("prod", "app").refused(422, "invalid_variables")
    beaten = team.resolve(
        "prod", "app", reveal=True, ephemeral="include", values={"key": "sent", "session": "s"}
    ).ok()

    assert "prod/main" in upload.diagnostics("ephemeral_value_stored")[0]["summary"]
    assert [answer.diagnostics("ephemeral_value_stored")[0]["severity"] for answer in (winning, beaten)] == [
        "error",
        "warning",
    ]
    assert (
        "hunter2"
        not in upload.text + winning.text + beaten.text + team.get("/environments/prod/sets/main").text
    )
