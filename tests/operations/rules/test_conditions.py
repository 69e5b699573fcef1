"""A rule's `condition` holds wherever a module's own validation does."""

import pytest

from tests.support.rules import places, put_rule, store

REDUNDANT = ('environments = ["prod*"]', "condition = var.replicas >= 3")


@pytest.fixture
def database():
    return "sqlite"


def test_it_refuses_a_write_and_names_the_rule_and_the_source(acme):
    put_rule(acme, *REDUNDANT, message="${environment.name} has ${var.replicas}.").ok()
    store(acme, "dev", replicas=2).ok()

    [failure] = store(acme, "prod", replicas=2).refused(422, "would_break").diagnostics("rule_failed")

    assert (failure["rule"], failure["detail"], failure["variable"]) == ("r", "prod has 2.", "replicas")
    assert (failure["source"]["name"], failure["range"]["line"]) == ("main", 3)


def test_it_stops_a_fetch_from_the_moment_that_it_is_saved_and_not_in_the_past(acme):
    acme.tfvars("dev", "app").ok()
    assert places(put_rule(acme, REDUNDANT[1]).refused(422, "would_break")) == [("dev", "app", "r")]

    revision = put_rule(acme, REDUNDANT[1], force=True).ok()["revision"]

    assert acme.tfvars("dev", "app").diagnostics("rule_failed")
    assert [item["valid"] for item in acme.items("/status")] == [False, True, True, True]
    acme.tfvars("dev", "app", revision=revision - 1).ok()
    acme.delete("/rules/r").ok()
    acme.tfvars("dev", "app").ok()


def test_it_holds_against_a_pipelines_input(acme):
    put_rule(acme, *REDUNDANT).ok()
    [failure] = acme.tfvars("prod", "app", {"args": [{"var": "replicas=1"}]}).diagnostics("rule_failed")
    assert failure["source"]["kind"] == "var"
    acme.tfvars("prod", "app").ok()


def test_a_write_to_either_of_its_variables_is_checked_in_each_environment(acme):
    put_rule(acme, 'condition = var.replicas <= var.most || environment.name == "dev"').ok()
    store(acme, "dev", replicas=3).ok()
    assert places(store(acme, "global", most=2).refused(422, "would_break")) == [("prod", "app", "r")]


def test_a_failure_that_was_there_hides_no_other_and_refuses_nothing(acme):
    put_rule(acme, REDUNDANT[1], force=True).ok()
    put_rule(acme, "condition = var.replicas > 0", name="some").ok()
    store(acme, "dev", replicas=2).ok()
    assert places(store(acme, "dev", replicas=0)) == [("dev", "app", "some")]


def test_a_value_beneath_a_temporary_one_is_checked(acme):
    put_rule(acme, *REDUNDANT).ok()
    temporary = {"replicas": {"value": 5, "expires_at": "2999-01-01"}}
    acme.patch("/environments/prod/values", {"variables": temporary}).ok()
    store(acme, "prod", replicas=1).refused(422, "would_break")


def test_a_warning_refuses_nothing(acme):
    [effect] = put_rule(acme, REDUNDANT[1], 'severity = "warning"').ok()["impact"]
    assert [(item["severity"], item["rule"]) for item in effect["diagnostics"]] == [("warning", "r")]
    acme.tfvars("dev", "app").ok()


def test_a_supplied_variable_defers_it(acme):
    acme.patch("/environments/prod", {"supplied": {"app": ["note"]}}).ok()
    put_rule(acme, REDUNDANT[0], 'condition = var.note != ""').ok()
    [status] = acme.items("/status", environment="prod", module="app")
    assert [item["code"] for item in status["diagnostics"]] == ["deferred"]
    acme.tfvars("prod", "app", {"values": {"note": "given"}}).ok()


def test_it_reads_outputs_and_expressions(acme):
    put_rule(acme, "condition = var.most > output.dns.id").ok()
    acme.put("/environments/prod/modules/dns/outputs", {"id": {"value": 5, "type": "number"}}).ok()
    acme.patch_set("prod/main", {"most": {"expr": "var.replicas * 2"}}).ok()
    store(acme, "dev", most=0).ok()
    assert places(store(acme, "prod", replicas=2)) == [("prod", "app", "r")]


def test_a_saved_plan_is_held_only_to_rules_of_its_ephemerals(acme):
    put_rule(acme, REDUNDANT[1], force=True).ok()
    put_rule(acme, 'condition = var.session != "bad"', name="session").ok()
    acme.tfvars("dev", "app", {"values": {"session": "good"}}, ephemeral="only").ok()
    refused = acme.tfvars("dev", "app", {"values": {"session": "bad"}}, ephemeral="only")
    assert [item["rule"] for item in refused.diagnostics("rule_failed")] == ["session"]


@pytest.mark.parametrize("secret", ["var.password", "nonsensitive(var.password)", "upper(var.password)"])
def test_a_secret_never_shows_in_a_message(acme, secret):
    for condition in ("length(var.password) > 9", f"tonumber({secret}) > 0", f"{{}}[{secret}]"):
        answer = put_rule(acme, REDUNDANT[0], f"condition = {condition}", message=f"It is ${{{secret}}}.")
        assert answer.status == 422
        assert "hunter2" not in answer.text.lower()


def test_a_rule_that_applies_nowhere_is_named(acme):
    [warning] = put_rule(acme, "condition = var.replicaz > 0").ok().diagnostics("rule_unused")
    assert warning["suggestion"] == "replicas"
