"""Whatever grows without bound ends in a LimitError that names the setting."""

import pytest

from tests.support.expressions import data_of, error_of
from varstack.engine.limits import Limits

SMALL = Limits(evaluation_steps=20_000, evaluation_bytes=4_000_000)
HUNDRED = list(range(100))


def repeated(body, times=40):
    """`body` applied to its own result, which it knows as x."""
    text = "[10]"
    for _ in range(times):
        text = f"[for x in {text} : {body}]"
    return text


@pytest.mark.parametrize(
    ("text", "setting"),
    [
        pytest.param(repeated('"${x}${x}"'), "EVALUATION_BYTES", id="a string that doubles"),
        pytest.param(repeated("[x, x]"), "EVALUATION_BYTES", id="a shared tuple that doubles"),
        pytest.param(repeated("{ a = x, b = x }"), "EVALUATION_BYTES", id="a shared object that doubles"),
        pytest.param(repeated("true ? null : [x, x]"), "EVALUATION_BYTES", id="a null whose type doubles"),
        pytest.param(repeated("x * x"), "EVALUATION_BYTES", id="a number that is squared"),
        pytest.param(repeated("[[[[x]]]]"), "NESTING", id="depth built at run time"),
        ("[for a in n : [for b in n : [for c in n : 1 if false]]]", "EVALUATION_STEPS"),
        ("[for big in [[for a in n : n]] : [for a in n : big == big]]", "EVALUATION_STEPS"),
        ("[for a in n : [for b in n : true ? 1 : a.x]]", "EVALUATION_STEPS"),
        ('"1e999999999" + 0', "VALUE_BYTES"),
        ('"a${1e99999999}"', "EVALUATION_BYTES"),
    ],
)
def test_runaway_growth_meets_a_limit(text, setting):
    error = error_of(text, limits=SMALL, n=HUNDRED)
    assert (error.code, error.range.file) == ("limit_exceeded", "test.tf")
    assert f"VARSTACK_MAX_{setting}" in error.detail


@pytest.mark.parametrize("wrapper", ["can({})", "try({}, 1)", "true ? 1 : {}", "true || {} == 1"])
def test_nothing_swallows_a_limit(wrapper):
    assert error_of(wrapper.format(repeated("[x, x]")), limits=SMALL).code == "limit_exceeded"


def test_depth_beyond_pythons_stack_is_a_limit_too():
    deep = repeated("[" * 50 + "x" + "]" * 50, times=30)
    error = error_of(f"[for d in {deep} : d == d]", limits=Limits(nesting=10_000))
    assert error.code == "limit_exceeded"


@pytest.mark.parametrize(
    ("text", "answer"),
    [(" + ".join(["1"] * 3000), 3000), ("false ? 0 : " * 3000 + "7", 7)],
    ids=["operators", "conditionals"],
)
def test_a_long_chain_is_not_deep(text, answer):
    assert data_of(text) == answer


def test_a_huge_number_can_be_compared_without_being_written_out():
    assert data_of("1e9999999 > 1") is True
