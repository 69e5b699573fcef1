from dataclasses import replace

import pytest

from tests.support.resolving import codes, data, entry, find, rule, run, value_of, variable
from varstack.engine.diagnostics import Severity
from varstack.engine.limits import DEFAULT_LIMITS

TOKEN = variable("token", "ephemeral = true", 'default = "abc"')


def test_a_failed_rule_gives_the_message_the_place_and_the_source_and_keeps_the_value():
    stored = entry("x", 12)

    resolution = run(variable("x", rules=[("var.x < 10", '" ${var.x} is too many. "')]), stored)

    failed = find(resolution.diagnostics, "validation_failed")
    assert (failed.detail, failed.variable, failed.source) == ("12 is too many.", "x", stored.source)
    assert (str(failed.range), value_of(resolution)) == ("main.tf:3", 12)


@pytest.mark.parametrize("stored", [(), (entry("low", "many"),), (entry("low", -1),)])
def test_a_rule_that_reads_a_missing_or_wrong_variable_is_deferred(stored):
    module = (
        variable("high", "default = -5", rules=["var.high > local.low"])
        + "locals { low = var.low }\n"
        + variable("low", "type = number", rules=["var.low >= 0"])
    )

    about_high = [each for each in run(module, *stored).diagnostics if each.variable == "high"]

    assert [(each.code, each.severity) for each in about_high] == [("deferred", Severity.INFO)]


def test_without_a_preview_only_what_validations_read_is_judged():
    module = (
        variable("x", "default = 1", rules=["var.x == local.read"])
        + "locals {\nread = 1\nbroken = [][var.x]\nloop = local.loop\n}\n"
        + 'output "o" { value = {}.a }\n'
        + f'check "c" {{\n{rule("assert", "var.x > 1")}}}'
    )

    plain, preview = run(module), run(module, preview=True)

    assert (plain.diagnostics, plain.locals, plain.outputs) == ((), {}, {})
    assert codes(preview.diagnostics) == {"evaluation_failed", "cycle", "check_failed"}
    assert {name: each.is_known for name, each in preview.locals.items()} == {
        "read": True,
        "broken": False,
        "loop": False,
    }


def test_one_fault_gives_one_error_however_much_depends_on_it():
    module = "locals {\na = local.b\nb = local.a\nc = local.a + 1\n}\n" + 'output "o" { value = local.c }'

    resolution = run(module, preview=True)

    assert [each.summary for each in resolution.diagnostics] == ["local.a and local.b depend on each other"]
    assert not resolution.outputs["o"].is_known


def test_a_long_chain_of_locals_needs_no_recursion():
    chain = "".join(f"n{number} = local.n{number + 1} + 1\n" for number in range(2000))

    resolution = run(f"locals {{\n{chain}n2000 = 0\n}}", preview=True)

    assert data(resolution.locals["n0"]) == 2000


def test_a_sensitive_output_is_concealed_though_its_value_is_plain():
    assert run('output "o" {\nvalue = 1\nsensitive = true\n}', preview=True).outputs["o"].concealed


def test_a_local_that_json_cannot_hold_is_not_shown_and_is_no_error():
    resolution = run("locals {\na = 1 / 0\nb = local.a > 1\n}", preview=True)

    assert (resolution.locals["a"].is_known, data(resolution.locals["b"])) == (False, True)
    assert (resolution.valid, codes(resolution.diagnostics)) == (True, {"not_shown"})


def test_a_spent_budget_is_one_error():
    module = "".join(
        variable(f"x{n}", "default = 1", rules=[f"length([for a in range(500) : a]) > var.x{n}"])
        for n in range(20)
    )

    resolution = run(module, limits=replace(DEFAULT_LIMITS, evaluation_steps=2000))

    assert [each.code for each in resolution.diagnostics if each.is_error] == ["limit_exceeded"]


@pytest.mark.parametrize(
    "block",
    [
        'resource "a" "b" { password = var.token }',
        'resource "a" "b" {\nlogin { password = "x${var.token}" }\n}',
        'resource "a" "b" {\ndynamic "d" {\nfor_each = [1]\ncontent { a = [d.key, var.token] }\n}\n}',
        'resource "a" "b" {\ndynamic "login" {\nfor_each = split(",", var.token)\ncontent {}\n}\n}',
        'resource "a" "b" { password = ephemeral.c.d.value }\nephemeral "c" "d" {}',
        'resource "a" "b" { sensitive_body = var.token }',
        'data "a" "b" { password = var.token }',
        'module "m" {\nsource = "./m"\ncount = length(var.token)\n}',
        'ephemeral "a" "b" { for_each = toset([var.token]) }',
        'output "o" { value = [var.token] }',
    ],
)
def test_an_ephemeral_value_may_not_reach_what_terraform_saves(block):
    found = find(run(TOKEN + block, preview=True).diagnostics, "ephemeral_not_allowed")

    line = (TOKEN + block).splitlines()[found.range.line - 1]
    assert found.is_error
    assert "var.token" in line or "ephemeral.c" in line


@pytest.mark.parametrize(
    "block",
    [
        'resource "a" "b" { password_wo = var.token }',
        'resource "a" "b" {\nlogin { password_wo = var.token }\n}',
        'resource "a" "b" { login = [{ user = "me", password_wo = var.token }] }',
        'resource "a" "b" {\nset_wo { value = var.token }\n}',
        'resource "azapi_resource" "b" { sensitive_body = { key = var.token } }',
        'resource "a" "b" {\nconnection { password = var.token }\n}',
        'ephemeral "a" "b" { password = var.token }',
        'provider "a" { token = var.token }',
    ],
)
def test_an_ephemeral_value_may_reach_what_terraform_does_not_save(block):
    assert run(TOKEN + block, preview=True).diagnostics == ()


def test_an_ephemeral_variable_that_is_not_sent_is_still_followed():
    module = variable("token", "ephemeral = true") + 'resource "a" "b" { password = var.token }'

    assert "ephemeral_not_allowed" in codes(run(module, preview=True).diagnostics)


def test_an_override_can_take_an_ephemeral_value_out_of_a_resource():
    files = {
        "main.tf": TOKEN + 'resource "a" "b" {\npassword = var.token\nlogin { key = var.token }\n}',
        "override.tf": 'resource "a" "b" {\npassword = ""\ndynamic "login" { for_each = [] }\n}',
    }

    assert run(files, preview=True).diagnostics == ()


def test_a_failed_precondition_of_a_resource_is_a_warning_with_its_message():
    condition = rule("precondition", "each.value > 1", '"${each.key} is low."')
    module = f'resource "a" "b" {{\nfor_each = {{ p = 1, q = 2 }}\nlifecycle {{\n{condition}}}\n}}'

    resolution = run(module, preview=True)

    assert resolution.valid
    assert [(each.code, each.detail) for each in resolution.diagnostics] == [
        ("resource_precondition_failed", "p is low.")
    ]
