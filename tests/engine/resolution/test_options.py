import pytest

from tests.support.resolving import codes, entry, find, run, value_of, variable

IN_PRODUCTION = variable("x", rules=['terraform.workspace != "prod" || var.x >= 2'])


@pytest.mark.parametrize(
    ("workspace", "expected"), [("prod", {"validation_failed"}), ("dev", set()), (None, {"deferred"})]
)
def test_a_rule_reads_the_workspace(workspace, expected):
    assert codes(run(IN_PRODUCTION, entry("x", 1), workspace=workspace).diagnostics) == expected


def test_a_supplied_variable_is_not_missing_and_its_readers_are_deferred():
    module = variable("tag") + variable("x", rules=["var.x != var.tag"])

    resolution = run(module, entry("x", "a"), supplied=frozenset({"tag"}))

    assert codes(resolution.diagnostics) == {"deferred"}
    assert find(resolution.diagnostics, "deferred").variable == "x"


def test_the_default_of_a_supplied_variable_is_shown_but_not_judged():
    resolution = run(variable("x", 'default = ""', rules=['var.x != ""']), supplied=frozenset({"x"}))

    assert (codes(resolution.diagnostics), value_of(resolution)) == ({"deferred"}, "")


def test_a_supplied_variable_that_has_a_value_is_judged():
    resolution = run(variable("x", rules=['var.x != ""']), entry("x", ""), supplied=frozenset({"x"}))

    assert codes(resolution.diagnostics) == {"validation_failed"}
