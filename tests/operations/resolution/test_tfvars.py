from decimal import Decimal

from tests.support.modules import APP, variable


def test_the_answer_is_bare_tfvars_without_defaults(team):
    answer = team.tfvars("prod", "app").ok()

    assert answer.json == {"region": "eu", "size": 3}
    headers = [
        answer.headers[name]
        for name in ("Varstack-Revision", "Varstack-Module-Version", "Varstack-Warnings", "Cache-Control")
    ]
    assert headers == [str(team.head_revision()), "1.0.0", "0", "no-store"]


def test_defaults_and_hcl_can_be_asked_for(team):
    assert team.tfvars("staging", "app", defaults="include").json == {
        "region": "eu",
        "size": 1,
        "tags": {},
        "password": None,
    }
    assert team.tfvars("prod", "app", format="hcl").text == 'region = "eu"\nsize   = 3\n'


def test_each_form_of_entry_is_converted_to_the_declared_type(team):
    team.upload(
        "forms",
        variable("a", "type = list(string)")
        + variable("b", "type = set(number)")
        + variable("c", "type = string"),
    ).ok()
    team.put_set("global/forms", {"a": [1, True]}, {"b": {"hcl": '["2", 1, 2]'}, "c": {"raw": "[1]"}}).ok()

    assert team.tfvars("global", "forms").json == {"a": ["1", "true"], "b": [1, 2], "c": "[1]"}


def test_a_number_keeps_every_digit_from_a_request_too(team):
    long = Decimal("1." + "0" * 60 + "1")

    assert team.tfvars("prod", "app", {"values": {"size": long}})["size"] == long


def test_all_errors_come_at_once_and_no_values(team):
    team.environment("bare").ok()

    answer = team.tfvars(
        "bare", "app", {"args": [{"var": "size=11"}, {"var": "tags=[1]"}, {"var": "sise=1"}]}
    )

    answer.refused(422, "invalid_variables")
    assert {(found["code"], found["variable"]) for found in answer["diagnostics"]} == {
        ("missing_required", "region"),
        ("validation_failed", "size"),
        ("type_mismatch", "tags"),
        ("undeclared", "sise"),
    }


def test_a_request_leaves_no_trace_in_the_next_answer(team):
    assert team.tfvars("prod", "app", {"args": [{"var": "size=5"}]})["size"] == 5
    assert team.tfvars("prod", "app")["size"] == 3


def test_a_stored_name_that_is_not_declared_is_never_returned(team):
    team.patch_set("prod/main", {"other": {"value": "x"}}).ok()

    assert "other" not in team.tfvars("prod", "app").json
    assert team.resolve("prod", "app")["unused"] == ["other"]


def test_the_version_is_the_requests_else_the_pin_else_latest(team):
    team.upload("app", APP, "2.0.0").ok()
    team.environment("prod", inherits=["global"], uses={"app": "1.0.0"}).ok()

    asked = [
        team.tfvars("prod", "app", version="2.0.0"),
        team.tfvars("prod", "app"),
        team.tfvars("staging", "app"),
    ]

    assert [answer.headers["Varstack-Module-Version"] for answer in asked] == ["2.0.0", "1.0.0", "2.0.0"]
    team.tfvars("prod", "app", version="3").refused(404, "module_not_found")


def test_a_module_that_the_environment_does_not_use_is_refused(team):
    team.upload("other", variable("region")).ok()

    team.tfvars("prod", "other").refused(422, "module_not_used")
    team.tfvars("prod", "other", {"module_files": {"main.tf": variable("region")}}).refused(
        422, "module_not_used"
    )


def test_inline_files_stand_in_for_a_version(team):
    answer = team.tfvars("prod", "app", {"module_files": {"main.tf": variable("size", "type = string")}})

    assert answer.json == {"size": "3"}
    assert team.tfvars("prod", "app")["size"] == 3


def test_only_the_report_judges_outputs(team):
    team.upload("app", APP + 'output "broken" {\n  value = var.tags["none"]\n}\n', "2.0.0").ok()

    team.tfvars("prod", "app").ok()
    team.resolve("prod", "app", preview=False).ok()
    assert team.resolve("prod", "app").refused(422, "invalid_variables")["variables"]["size"]["value"] == 3
