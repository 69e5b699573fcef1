"""`condition ? one : other`. Both results are evaluated, for together they decide the type."""

from typing import NamedTuple

from varstack.engine.diagnostics import Range
from varstack.engine.evaluation.evaluation import Evaluation
from varstack.engine.evaluation.faults import Fault
from varstack.engine.syntax import tree
from varstack.engine.values.marks import CONCEALMENT
from varstack.engine.values.ranges import either
from varstack.engine.values.types import BOOL, DYNAMIC, Type, describe
from varstack.engine.values.unification import unify
from varstack.engine.values.value import Value, null, unknown


class _Branch(NamedTuple):
    value: Value
    faults: list[Fault]
    where: Range


def conditional(run: Evaluation, node: tree.Conditional) -> Value:
    start = len(run.faults)
    otherwise = _Branch(*run.tentatively(node.otherwise), node.otherwise.range)
    for condition, result in reversed(node.branches):
        run.budget.charge_steps(8 + len(otherwise.faults) // 8)
        before = run.exposures
        value = _choose(
            run, condition, _Branch(*run.tentatively(result), result.range), otherwise, node.range
        )
        if (not value.is_known or len(run.faults) > start) and (
            run.exposures != before or otherwise.value.marks
        ):
            value = value.conceal()
        otherwise = _Branch(value, run.take_faults(start), node.range)
    run.faults += otherwise.faults
    return otherwise.value


def _choose(
    run: Evaluation, condition: tree.Expression, then: _Branch, otherwise: _Branch, where: Range
) -> Value:
    one, other = then.value, otherwise.value
    type_ = _result_type(run, one, other)
    if type_ is None:
        kinds = describe(one.type), describe(other.type)
        particulars = (
            "their parts differ" if kinds[0] == kinds[1] else "one is {} and the other {}".format(*kinds)
        )
        return run.fail(
            Fault("the results of a conditional have no type in common", where, particulars), one, other
        )
    test = run.value_of(condition)
    if test.is_null:
        return run.fail(Fault("a condition must not be null", condition.range), test, result_type=type_)
    marks = test.marks | one.marks | other.marks
    if not test.is_known:
        return _undecided(run, type_, one, other).with_marks(marks)
    truth = run.converted(test, BOOL, "a condition", condition.range)
    if truth is None:
        return unknown(type_)
    chosen = then if truth.truth else otherwise
    run.faults += chosen.faults
    value = run.converted(chosen.value, type_, "the result of a conditional", chosen.where)
    # The type comes from both results, so a mismatch could name the other one's attributes.
    run.exposures += value is None and (one.concealed or other.concealed)
    return (value or unknown(type_)).with_marks(marks)


def _result_type(run: Evaluation, one: Value, other: Value) -> Type | None:
    if one.type is other.type or _is_bare_null(other):
        return one.type
    if _is_bare_null(one):
        return other.type
    if one.type is DYNAMIC or other.type is DYNAMIC:
        return DYNAMIC
    return unify((one.type, other.type), run.budget)


def _is_bare_null(value: Value) -> bool:
    return value.type is DYNAMIC and value.is_null and value.marks <= CONCEALMENT


def _undecided(run: Evaluation, type_: Type, one: Value, other: Value) -> Value:
    if one.is_null and other.is_null:
        return null(type_)
    refinement = either(one, other)
    run.budget.charge_references(refinement.min_length)
    result = unknown(type_, refinement)
    return result.conceal() if one.concealed or other.concealed else result
