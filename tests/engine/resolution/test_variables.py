from dataclasses import replace

import pytest

from tests.support.resolving import codes, entry, find, flags, run, value_of, variable
from varstack.engine.diagnostics import Severity
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.resolution.inputs import HclContent, Inputs, RawContent

SUBNETS = variable("subnets", "type = list(object({ cidr = string, zone = optional(number) }))")


def test_a_mismatch_names_its_path_its_source_and_the_declaration():
    stored = entry("subnets", [{"cidr": "a"}, {}, {"cidr": []}])

    resolution = run(SUBNETS, stored)

    assert [(each.code, each.path) for each in resolution.diagnostics] == [
        ("type_mismatch", "subnets[1].cidr"),
        ("type_mismatch", "subnets[2].cidr"),
    ]
    last = resolution.diagnostics[-1]
    assert last.summary == "subnets[2].cidr must be a string, but it is a list"
    assert "main.tf:1 as list(object({ cidr = string" in last.full_detail
    assert (last.variable, last.source) == ("subnets", stored.source)
    assert not resolution.variables["subnets"].value.is_known


def test_a_mismatch_in_a_file_points_into_that_file():
    resolution = run(SUBNETS, inputs=Inputs(files={"terraform.tfvars": "\n\nsubnets = 1"}))

    assert str(find(resolution.diagnostics, "type_mismatch").range) == "terraform.tfvars:3"


def test_a_dropped_attribute_is_a_warning_that_names_the_nearest_one():
    resolution = run(SUBNETS, entry("subnets", [{"cidr": "a", "zones": 1}]))

    dropped = find(resolution.diagnostics, "dropped_attribute")
    assert (dropped.severity, dropped.path) == (Severity.WARNING, "subnets[0].zones")
    assert dropped.suggestion == "zone"
    assert value_of(resolution, "subnets") == [{"cidr": "a", "zone": None}]


def test_the_problems_of_all_variables_come_at_once():
    module = (
        variable("missing")
        + variable("null", "nullable = false")
        + variable("wrong", "type = bool")
        + variable("low", "default = 0", rules=["var.low > 0"])
        + variable("old", 'deprecated = "Use new."')
    )

    resolution = run(module, entry("null", None), entry("wrong", 1), entry("old", 1))

    assert {(each.variable, each.code) for each in resolution.diagnostics} == {
        ("missing", "missing_required"),
        ("null", "null_not_allowed"),
        ("wrong", "type_mismatch"),
        ("low", "validation_failed"),
        ("old", "deprecated"),
    }
    assert find(resolution.diagnostics, "deprecated").detail == "Use new."
    assert resolution.variables["missing"].source is None


def test_text_that_is_no_expression_says_how_it_was_read_and_is_not_quoted():
    [error] = run(SUBNETS, inputs=flags("subnets=[hunter2]")).diagnostics

    assert (error.is_error, error.variable, error.source.argument) == (True, "subnets", 1)
    assert "read as an HCL expression" in error.detail
    assert "hunter2" not in repr(error)


@pytest.mark.parametrize("content", [HclContent("[1 / 0]"), RawContent("[-1 / 0]")])
def test_a_value_that_json_cannot_hold_is_an_error(content):
    resolution = run(variable("x", "type = list(number)"), entry("x", content))

    assert find(resolution.diagnostics, "invalid_value").variable == "x"


@pytest.mark.parametrize("content", ["a" * 50, RawContent("a" * 50), HclContent("[for a in [1, 2] : 1e30]")])
@pytest.mark.parametrize("above", [(), (entry("x", 1),)])
def test_any_one_value_past_the_limit_is_an_error_even_if_it_loses(content, above):
    resolution = run(
        variable("x"), entry("x", content), *above, limits=replace(DEFAULT_LIMITS, value_bytes=40)
    )

    error = find(resolution.diagnostics, "limit_exceeded")
    assert (error.variable, "VARSTACK_MAX_VALUE_BYTES" in error.detail) == ("x", True)


def test_a_value_that_doubles_at_every_level_is_refused_and_not_spelt_out():
    text = "1"
    for _ in range(30):
        text = f"[for a in [{text}] : [a, a]]"

    assert codes(run(variable("x"), entry("x", HclContent(text))).diagnostics) == {"limit_exceeded"}


def nested(depth, leaf):
    return nested(depth - 1, {"a": leaf}) if depth else leaf


def test_the_deepest_allowed_value_is_merged_converted_and_blamed():
    module = variable("x", f"type = {'map(' * 99}number{')' * 99}")

    merged = run(module, entry("x", nested(99, 1)), entry("x", nested(99, "2"), merge=True))
    wrong = run(module, entry("x", nested(99, 1)), entry("x", nested(99, "two"), merge=True))

    assert value_of(merged) == nested(99, 2)
    assert codes(wrong.diagnostics) == {"type_mismatch"}


@pytest.mark.parametrize("nesting", [100, 100_000])
def test_a_value_that_is_too_deep_is_an_error_however_high_the_limit_is_set(nesting):
    deep = []
    for _ in range(5000):
        deep = [deep]

    resolution = run(variable("x"), entry("x", deep), limits=replace(DEFAULT_LIMITS, nesting=nesting))

    assert find(resolution.diagnostics, "limit_exceeded").variable == "x"
