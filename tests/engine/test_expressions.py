"""Expressions over final values: what they may read and call, and mending their text."""

import pytest

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.expressions import (
    OutputName,
    read_expression,
    with_modules_renamed,
    with_variable_renamed,
)
from varstack.engine.values.value import string


def read(text):
    return read_expression(text, "<value>", Budget())


def error_of(action):
    with pytest.raises(DiagnosticError) as failure:
        action()
    return failure.value.diagnostics[0]


def test_it_lists_each_name_once_and_leaves_out_those_of_a_loop():
    text = '[for var in var.a : "${var.x}${environment.name}${output["pay.dns"].zone}${output.net.id[0]}"]'
    assert read(text).reads == ("var.a", "environment.name", 'output["pay.dns"].zone', "output.net.id")


def test_it_is_evaluated_over_the_values_given_and_the_rest_is_unknown():
    expression = read('"${var.team}-${environment.name}-${upper(output.net.id)}"')
    outputs = {OutputName("net", "id"): string("vpc")}
    assert expression.evaluate(Budget(), {"team": string("pay")}, "prod", outputs).text == "pay-prod-VPC"
    assert not expression.evaluate(Budget(), {"team": string("pay")}, "prod").is_known


def test_nonsensitive_does_not_lift_concealment():
    assert read("nonsensitive(var.pin)").evaluate(Budget(), {"pin": string("1").conceal()}).concealed


@pytest.mark.parametrize(
    "text",
    [
        "hunter2",
        "local.a",
        "var",
        'var["a"]',
        "environment.id",
        "output.net",
        "output[var.m].id",
        "path.root",
    ],
)
def test_any_other_name_is_refused_without_being_quoted(text):
    error = error_of(lambda: read(text))
    assert (error.code, error.range.column) == ("invalid_reference", 1)
    assert "hunter2" not in error.summary + error.full_detail


@pytest.mark.parametrize(
    "call",
    [
        *("timestamp()", "core::plantimestamp()", "uuid()", 'bcrypt("a")', 'file("a")', 'filemd5("a")'),
        *('fileexists("a")', 'templatefile("a", {})', 'abspath(".")', 'provider::aws::arn_parse("a")'),
    ],
)
def test_a_function_that_needs_the_outside_is_refused_even_in_a_template_or_a_try(call):
    assert error_of(lambda: read(f"try({call}, 1)")).code == "function_not_allowed"
    template = {"t": string(f"${{{call}}}")}
    error = error_of(lambda: read("templatestring(var.t, {})").evaluate(Budget(), template))
    assert "cannot be called here" in error.summary


def test_a_misspelt_function_gets_a_suggestion():
    assert error_of(lambda: read("cidrsubnett(var.a, 8, 1)")).suggestion == "cidrsubnet"


def test_a_check_finds_what_fails_for_any_values():
    read('cidrcontains(var.a, "10.0.0.1")').check(Budget())
    assert error_of(lambda: read("upper(var.a, 2)").check(Budget())).code == "evaluation_failed"
    explosion = "[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : c]]]"
    assert error_of(lambda: read(explosion).check(Budget())).code == "limit_exceeded"


def test_a_rename_mends_references_and_nothing_else():
    text = "<<-EOT\n  é var.a ${var.a.b} ${var.ab}\n  ${[for var in var . a : var.a][0]}\nEOT\n"
    mended = "<<-EOT\n  é var.a ${var.z.b} ${var.ab}\n  ${[for var in var.z : var.a][0]}\nEOT\n"
    assert with_variable_renamed(text, "a", "z", Budget()) == mended


def test_modules_can_be_given_a_prefix():
    text = '"${output.dns.zone}${output["dns"].id}${output.hub.id}"'
    mended = with_modules_renamed(text, lambda name: "pay.dns" if name == "dns" else name, Budget())
    assert mended == '"${output["pay.dns"].zone}${output["pay.dns"].id}${output.hub.id}"'
