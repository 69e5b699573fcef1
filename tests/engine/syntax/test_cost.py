"""Reading draws on the budget of the whole module or request."""

import tracemalloc
from contextlib import suppress

import pytest

from tests.support.resolving import codes, find, flags, load, refusal, run, variable
from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.importing.reader import read_import
from varstack.engine.limits import DEFAULT_LIMITS, LimitError, Limits
from varstack.engine.resolution.content import check_content
from varstack.engine.resolution.inputs import HclContent, Inputs
from varstack.engine.syntax.parser import load_grammar, parse_body, remembering_bodies

SMALL = Limits(evaluation_steps=10_000)
NUMBERS = f"[{'1,' * 300}1]"
TEMPLATE = '"%s"' % ("${1}" * 200)


@pytest.mark.parametrize(
    ("ending", "text"),
    [
        ("tf", "locals { a# = " + NUMBERS + " }"),
        ("tf.json", '{"locals": {"a#": ' + NUMBERS + "}}"),
        ("tf.json", '{"locals": {"a#": ' + TEMPLATE + "}}"),
        ("tf.json", '{"resource": {"a": {"b#": {"c": ' + TEMPLATE + "}}}}"),
    ],
    ids=["native", "json", "templates in json", "templates in a json resource"],
)
def test_files_that_each_fit_pass_the_limit_together(ending, text):
    files = {f"{number}.{ending}": text.replace("#", str(number)) for number in range(5)}
    load({f"0.{ending}": files[f"0.{ending}"]}, SMALL)

    assert "VARSTACK_MAX_EVALUATION_STEPS" in find(refusal(files, SMALL), "limit_exceeded").detail


@pytest.mark.parametrize(
    "inputs",
    [
        lambda count: Inputs(files={f"{number}.auto.tfvars": f"x = {NUMBERS}" for number in range(count)}),
        lambda count: flags(*[f"x={NUMBERS}"] * count),
    ],
    ids=["files", "vars"],
)
def test_inputs_that_each_fit_pass_the_limit_together(inputs):
    module = variable("x", "type = any")

    assert run(module, inputs=inputs(1), limits=SMALL).valid
    assert codes(run(module, inputs=inputs(3), limits=SMALL).diagnostics) == {"limit_exceeded"}


def test_values_that_are_checked_together_share_a_budget():
    budget, content = Budget(Limits(evaluation_steps=8000)), HclContent(NUMBERS)
    check_content(content, budget)

    with pytest.raises(LimitError):
        check_content(content, budget)


def test_steps_that_loading_took_can_be_taken_off_a_resolution():
    module, inputs = variable("x", "type = any") + f"locals {{ a = {NUMBERS} }}", flags(f"x={NUMBERS}")
    limits = Limits(evaluation_steps=8000)

    assert run(module, inputs=inputs, limits=limits).valid
    assert not run(module, inputs=inputs, limits=limits, steps_spent=load(module).loading_steps).valid


@pytest.mark.parametrize(
    ("name", "before", "part", "after"),
    [
        ("a.tfvars", 'a = "', "\\n$", '"'),
        ("a.tfvars", "a = <<E\n", "$", "\nE"),
        ("a.tfvars", "a = 1", ".1", ""),
        ("a.json", '{"a": "', "\\n", '"}'),
        ("a.sh", 'TF_VAR_a="', "\\\\", '"'),
        ("a.sh", "", "\\\n", "a"),
    ],
)
def test_a_long_token_takes_little_memory(name, before, part, after):
    data = (before + part * 100_000 + after).encode()
    load_grammar()
    tracemalloc.start()
    try:
        with suppress(DiagnosticError):
            read_import(name, data, DEFAULT_LIMITS)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert peak < 30 * len(data)


def test_a_remembered_file_is_parsed_once_and_costs_the_same_each_time():
    text, budgets = "a = [1, 2, 3]\n", [Budget(), Budget(), Budget()]
    parse_body(text, "a.tf", budgets[0])
    with remembering_bodies():
        first, second = (parse_body(text, "a.tf", budget) for budget in budgets[1:])
        assert parse_body(text, "b.tf", Budget()) is not first

    assert first is second
    assert len({budget.steps_left for budget in budgets}) == 1
    assert parse_body(text, "a.tf", Budget()) is not first
