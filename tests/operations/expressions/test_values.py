"""Stored expressions: their values, their errors, and how a write follows them."""

import pytest

from tests.support.clock import soon
from tests.support.outputs import WEB, changes_of, served, status_of, store


@pytest.fixture
def database():
    return "sqlite"


def test_an_expression_reads_final_values_and_the_environment_in_hand(api):
    store(
        api, "global/main", name='"${var.team}-${environment.name}-${var.size}"', team={"value": "pay"}
    ).ok()
    store(api, size={"value": 3}).ok()
    assert served(api) == {"name": "pay-prod-3", "size": 3}
    assert served(api, "pr-1") == {"name": "pay-pr-1-1"}
    assert api.tfvars("prod", "web", {"args": [{"var": "size=7"}]}).ok()["name"] == "pay-prod-7"
    assert served(api)["name"] == "pay-prod-3"


def test_a_report_tells_the_expression_and_what_it_read(api):
    store(api, name="upper(var.team)", team='"${environment.name}s"').ok()
    report = api.resolve("prod", "web").ok()
    source = report["variables"]["name"]["source"]
    assert (source["expr"], source["reads"]) == ("upper(var.team)", ["var.team"])
    assert report["references"]["var.team"]["value"] == "prods"
    assert report["unused"] == []


def test_a_name_that_only_an_expression_reads_is_not_taken_for_a_misspelling(api):
    assert store(api, "global/main", team={"value": "pay"}).ok().diagnostics("never_declared")
    assert status_of(api, "staging", "network")["diagnostics"]
    store(api, name="var.team").ok()
    assert status_of(api, "staging", "network")["diagnostics"] == []


def test_a_change_of_a_name_is_checked_and_served_wherever_an_expression_reads_it(api):
    store(api, "global/main", size="var.double * 2", double="var.base * 2", base={"value": 1}).ok()
    assert served(api) == {"size": 4}
    assert changes_of(store(api, "staging/main", base={"value": 2})) == {
        "pr-1/web": ["size"],
        "staging/web": ["size"],
    }
    refusal = store(api, base={"value": 50}).refused(422, "would_break")
    assert refusal.diagnostics("validation_failed")[0]["source"]["expr"] == "var.double * 2"
    revision = store(api, base={"value": 3}).ok()["revision"]
    assert (served(api), served(api, revision=revision - 1)) == ({"size": 12}, {"size": 4})
    assert [item["variables"] for item in api.items("/affected", since=revision - 1)] == [["size"]]


def test_a_name_that_an_expression_reads_cannot_be_removed(api):
    store(api, name="var.team", team={"value": "pay"}).ok()
    assert store(api, team=None).refused(422, "would_break").diagnostics("undeclared_reference")


def test_two_writes_that_break_an_expression_only_together_are_not_both_saved(api, overtake):
    store(api, "global/main", base={"value": 1}).ok()
    overtake(lambda: store(api, size="var.base * 10"))
    store(api, "global/main", base={"value": 50}).refused(422, "would_break")


def test_a_write_is_checked_for_when_a_temporary_value_that_is_read_has_ended(api):
    store(api, size="var.base", base={"value": 10}).ok()
    store(api, base={"value": 1, "expires_at": soon(600)}).ok()
    assert list(status_of(api)["temporary"]) == ["size"]
    assert (
        "once a temporary value ends"
        in store(api, size="var.base * 20").refused(422, "would_break")["detail"]
    )


def test_an_expression_can_be_merged_over_and_covered_in_part(api):
    store(api, "global/main", tags="{ env = environment.name, code = 1 }").ok()
    store(api, tags={"expr": "{ size = var.size }", "merge": True}).ok()
    patch = [{"op": "replace", "path": "/code", "raw": "007"}]
    api.patch(
        "/environments/prod/values", {"variables": {"tags": {"patch": patch, "expires_at": soon(600)}}}
    ).ok()
    assert served(api) == {"tags": {"env": "prod", "size": "1", "code": "007"}}
    assert "is an expression" in store(api, tags={"patch": patch}).refused(422, "invalid_entry")["detail"]


def test_a_supplied_variable_is_unknown_to_a_check_and_known_to_a_fetch(api):
    api.patch("/environments/prod", {"supplied": {"web": ["name"]}}).ok()
    store(api, vpc_id="var.name").ok()
    assert status_of(api)["valid"]
    assert api.tfvars("prod", "web", {"values": {"name": "vpc-1"}}).ok()["vpc_id"] == "vpc-1"
    assert api.tfvars("prod", "web", {"values": {"name": "x"}}).diagnostics("validation_failed")


@pytest.mark.parametrize(
    ("entries", "refusal", "code", "words"),
    [
        ({"name": "var.taem", "team": {"value": 1}}, "would_break", "undeclared_reference", 'mean "team"?'),
        ({"name": "var.siez"}, "would_break", "undeclared_reference", 'Did you mean "size"?'),
        (
            {"name": "var.a", "a": "var.b", "b": "var.name"},
            "would_break",
            "cycle",
            "var.name -> var.a -> var.b -> var.name",
        ),
        ({"size": "[var.name]"}, "would_break", "type_mismatch", "size must be a number"),
        ({"size": "1 + var.name"}, "would_break", "evaluation_failed", "the expression of size fails"),
        ({"name": "timestamp()"}, "invalid_entry", "function_not_allowed", "needs the clock"),
        ({"name": "local.a"}, "invalid_entry", "invalid_reference", "can read only"),
        ({"name": '"a'}, "invalid_entry", "syntax_error", "name:"),
        ({"name": 'format("%900000000s", "")'}, "limit_exceeded", "limit_exceeded", "VARSTACK_MAX_"),
        ({"name": "var.session"}, "would_break", "ephemeral_not_allowed", "var.session"),
        ({"name": "var.a", "a": "var.session"}, "would_break", "ephemeral_not_allowed", "var.session"),
        ({"session": '"constant"'}, "ephemeral_not_storable", "ephemeral_not_storable", "session"),
        (
            {"name": "var.v0", **{f"v{n}": f"var.v{n + 1}" for n in range(1500)}, "v1500": {"value": 1}},
            "would_break",
            "limit_exceeded",
            "VARSTACK_MAX_NESTING",
        ),
    ],
)
def test_a_bad_expression_gets_a_clear_error_and_changes_nothing(api, entries, refusal, code, words):
    head = api.head_revision()
    problem = store(api, **entries).refused(422, refusal).diagnostics(code)[0]
    assert words in f"{problem['summary']} {problem['detail']}"
    assert api.head_revision() == head


def test_an_expression_that_loses_makes_no_cycle(api):
    store(api, name={"value": "own"}).ok()
    store(api, "prod/low", {"rank": -1}, name="var.vpc_id", vpc_id='"vpc-${var.name}"').ok()
    assert served(api) == {"name": "own", "vpc_id": "vpc-own"}


def test_a_promotion_carries_the_expression_and_not_its_result(api):
    store(api, "staging/main", name='"web-${environment.name}"').ok()
    body = {"from": "staging", "to": "prod", "module": "web", "all": True}
    api.post("/promotions", body).ok()
    assert served(api) == {"name": "web-prod"}
    assert not api.post("/promotions", body).ok()["changed"]


def test_a_rename_mends_the_expressions_that_read_the_name(api):
    api.patch("/environments/prod", {"uses": {"web": "1.0.0"}}).ok()
    api.post("/changes", {"environments": {"staging": {"uses": {}}, "pr-1": {"uses": {}}}}).ok()
    store(api, size="1 + 2", name={"expr": '"size-${var.size}"', "description": "Kept."}).ok()
    api.upload("web", WEB.replace('"size"', '"replicas"').replace("var.size", "var.replicas"), "2.0.0").ok()
    api.as_role("writer").post(
        "/renames", {"module": "web", "from": "size", "to": "replicas", "version": "2.0.0"}
    ).ok()
    entries = api.get("/environments/prod/sets/main")["variables"]
    assert {name: entry["expr"] for name, entry in entries.items()} == {
        "name": '"size-${var.replicas}"',
        "replicas": "1 + 2",
    }
    assert (entries["name"]["description"], served(api)) == ("Kept.", {"name": "size-3", "replicas": 3})


def test_a_proposal_shows_and_applies_an_expression(api):
    api.patch("/environments/prod", {"review": {}, "uses": {"web": "1.0.0", "network": "1.0.0"}}).ok()
    opened = store(api, "global/main", options={"propose": True}, name="environment.name")
    assert opened.status == 202
    api.as_role("approver").post(f"/proposals/{opened['id']}/approve").ok()
    assert served(api) == {"name": "prod"}
