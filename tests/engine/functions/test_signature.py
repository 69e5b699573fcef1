from types import SimpleNamespace

import pytest

from tests.support.expressions import value_of
from varstack.engine.budget import Budget
from varstack.engine.functions.signature import Function, FunctionError, Parameter, call_function
from varstack.engine.values.marks import Mark
from varstack.engine.values.types import DYNAMIC, STRING
from varstack.engine.values.value import string

DONE = string("done")


def called(text, **flags):
    """The result of a function of one parameter, and the arguments that reached its implementation."""
    seen = []
    function = Function((Parameter("value", **flags),), STRING, lambda _, value: seen.append(value) or DONE)
    return call_function(function, [value_of(text)], SimpleNamespace(budget=Budget())), seen


def test_an_argument_is_converted_first():
    assert called("1.50", type=STRING) == (DONE, [string("1.5")])


@pytest.mark.parametrize("text", ["null", "[]"])
def test_a_null_or_unfit_argument_is_an_error_at_its_position(text):
    with pytest.raises(FunctionError) as caught:
        called(text, type=STRING)
    assert caught.value.argument == 0


@pytest.mark.parametrize(("text", "type_"), [("tostring(unknown)", STRING), ("unknown", DYNAMIC)])
def test_an_unknown_argument_skips_the_implementation(text, type_):
    result, seen = called(text)
    assert (result.is_known, result.type, seen) == (False, type_, [])
    assert called(text, allow_unknown=True, allow_dynamic=True)[0] == DONE


@pytest.mark.parametrize(
    ("text", "flags", "marks"),
    [
        ("[sensitive(1)]", {}, {Mark.SENSITIVE, Mark.CONCEALED}),
        ("[sensitive(1)]", {"allow_marked": True}, {Mark.CONCEALED}),
        ("[sensitive(1)]", {"allow_marked": True, "shallow": True}, set()),
        ("sensitive([1])", {"allow_marked": True, "shallow": True}, {Mark.CONCEALED}),
    ],
)
def test_marks_reach_the_result_as_the_parameter_says(text, flags, marks):
    result, (argument,) = called(text, **flags)
    assert result.marks == marks
    assert argument.concealed == bool(flags)
