"""Which pairs need an apply."""

import pytest

from tests.support.modules import APP, variable
from tests.support.operating import set_size
from tests.support.runs import applied_values, finish, pending, record, start
from tests.support.syncing import repository


@pytest.fixture
def applied(team):
    record(team)
    return team


def test_a_pair_is_listed_until_it_has_been_applied(team):
    assert pending(team) == ("never_applied", ["region", "size"])
    record(team)
    assert pending(team) is None
    assert pending(team, "staging") == ("never_applied", ["region"])


def test_no_look_at_the_values_and_no_other_command_takes_a_pair_off_the_list(applied):
    set_size(applied, 4).ok()
    applied.tfvars("prod", "app").ok()
    for command in ("plan", "refresh", "import"):
        record(applied, command)
    record(applied, "plan", 2, detailed=True)
    record(applied, "plan", detailed=True, partial=True)
    record(applied, "plan", detailed=True, destroys=True)
    assert pending(applied) == ("values", ["size"])


def test_a_value_that_is_changed_back_or_is_another_modules_needs_no_apply(applied):
    set_size(applied, 4).ok()
    assert pending(applied)
    applied.patch_set("prod/main", {"size": {"value": 3}, "other": {"value": 1}}).ok()
    assert pending(applied) is None


def test_a_plan_with_no_changes_counts_for_affected_but_is_no_apply(applied):
    first = applied.items("/applied")
    set_size(applied, 4).ok()
    record(applied, "plan", detailed=True)
    assert pending(applied) is None
    assert applied.items("/applied") == first
    assert applied.items("/status", environment="prod")[0]["applied"]["run"] == first[0]["id"]


def test_an_apply_that_fails_or_has_not_ended_lists_the_pair_again(applied):
    run = start(applied).ok()
    assert pending(applied) == ("unfinished", [])
    finish(applied, run, 1).ok()
    assert pending(applied) == ("failed", [])
    assert applied_values(applied)["size"] == 3


def test_of_runs_that_overlap_the_apply_that_ends_last_counts(applied):
    plan, holder = start(applied, "plan").ok(), start(applied).ok()
    record(applied, exit_status=1)
    finish(applied, plan, detailed_exitcode=True).ok()
    assert pending(applied) == ("failed", [])
    finish(applied, holder).ok()
    assert pending(applied) is None


def test_a_partial_apply_lists_the_pair_only_if_it_had_other_values(applied):
    record(applied, partial=True)
    assert pending(applied) is None
    set_size(applied, 4).ok()
    record(applied, partial=True)
    set_size(applied, 3).ok()
    record(applied, partial=True)
    assert pending(applied) == ("partial", [])


def test_a_destroy_ends_what_was_applied_even_from_a_saved_plan(applied):
    before = applied.items("/applied")[0]["ended_at"]
    destroy = record(applied, plan=record(applied, "plan", destroys=True)["id"])
    assert destroy["command"] == "destroy"
    assert (applied_values(applied), pending(applied)[0]) == (None, "destroyed")
    assert applied_values(applied, at=before)["size"] == 3


def test_an_old_saved_plan_is_recorded_with_its_own_values_and_the_pair_stays_pending(team):
    plan = record(team, "plan")
    set_size(team, 9).ok()
    run = start(team, plan=plan["id"]).ok()
    finish(team, run).ok()

    assert (run["revision"], run["plan"]) == (plan["revision"], plan["id"])
    assert "size" in run.diagnostics("plan_outdated")[0]["summary"]
    assert (applied_values(team)["size"], pending(team)) == (3, ("values", ["size"]))
    (status,) = team.items("/status", environment="prod")
    assert (status["valid"], status["applied"]["revision"], status["pending"]) == (
        True,
        run["revision"],
        ["size"],
    )
    (difference,) = team.items("/diff", module="app", **{"from": "prod@applied", "to": "prod"})
    assert (difference["from"]["value"], difference["to"]["value"]) == (3, 9)


@pytest.mark.parametrize("plan", [None, "run_unknown"])
def test_a_plan_that_is_not_on_record_has_no_revision(team, plan):
    run = start(team, plan=plan).ok()
    finish(team, run).ok()
    assert (run["revision"], bool(run.diagnostics("plan_not_recorded"))) == (None, True)
    assert pending(team)[0] == "plan_not_recorded"
    assert team.get(f"/runs/{run['id']}").ok()["variables"] is None
    team.get("/diff", module="app", **{"from": "prod@applied", "to": "prod"}).refused(404, "not_applied")


@pytest.mark.parametrize(
    ("name", "given", "overrides"),
    [
        ("size", {"kind": "var", "value": 7}, True),
        ("size", {"kind": "file"}, True),
        ("size", {"kind": "var", "value": 3}, False),
        ("tags", {"kind": "var", "value": {"a": "b"}}, True),
        ("tags", {"kind": "env", "value": {"a": "b"}}, False),
        ("session", {"kind": "var"}, False),
    ],
)
def test_an_input_that_displaced_a_value_keeps_the_pair_listed(team, name, given, overrides):
    record(team, inputs={name: given})
    assert pending(team) == (("overridden", [name]) if overrides else None)
    differences = team.items("/diff", module="app", **{"from": "prod@applied", "to": "prod"})
    assert [item["variable"] for item in differences] == [name] * overrides


def test_a_tf_var_that_beats_only_a_fallback_is_no_override(team):
    team.put_set("prod/weak", {"tags": {"a": "weak"}}, tier="fallback").ok()
    record(team, inputs={"tags": {"kind": "env", "value": {"a": "b"}}})
    assert pending(team) is None


def test_an_input_that_the_environment_calls_supplied_is_no_override(team):
    team.patch("/environments/prod", {"supplied": {"app": ["size"]}}).ok()
    record(team, inputs={"size": {"kind": "var", "value": 7}})
    assert pending(team) is None


def test_a_new_version_lists_the_pair(applied):
    applied.upload("app", APP + 'output "more" { value = 1 }', "1.1.0").ok()
    assert pending(applied) == ("version", [])


def test_a_sync_of_other_code_lists_the_pair_though_it_makes_no_revision(api):
    files = repository([], {"prod": {"uses": {"app": None}}})
    files["modules"] = {"app": {"files": {"main.tf": variable("size", "default = 1")}}}

    def sync(digit):
        return api.post(
            "/syncs", {"repository": files | {"code": {"app": digit * 64}}}, managed_by="infra"
        ).ok()

    sync("a")
    plan = record(api, "plan")
    record(api)
    assert not sync("b")["changed"]
    assert pending(api) == ("code", [])
    assert start(api, plan=plan["id"]).ok().diagnostics("plan_outdated")
    record(api, code="a" * 64)
    assert pending(api) == ("code", [])
    record(api, code="b" * 64)
    assert pending(api) is None


def test_a_local_run_is_partial_if_its_module_differs(team):
    assert not record(team, local=True, local_module={"files": {"main.tf": APP}})["partial"]
    assert record(team, local=True, local_module={"files": {"main.tf": APP + "# more"}})["partial"]
    assert pending(team)[0] == "partial"
    assert record(team, module="new", revision=1, local=True, local_module={"files": {"main.tf": ""}})[
        "partial"
    ]
