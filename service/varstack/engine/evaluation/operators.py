"""Arithmetic, comparison and logic."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from varstack.engine.diagnostics import Range
from varstack.engine.evaluation.evaluation import Evaluation
from varstack.engine.evaluation.faults import Fault
from varstack.engine.syntax import tree
from varstack.engine.values import numbers
from varstack.engine.values.equality import UNDECIDED, at_most, equals, less_than
from varstack.engine.values.numbers import Number, NumberError
from varstack.engine.values.refinement import NOT_NULL
from varstack.engine.values.types import BOOL, DYNAMIC, NUMBER, Type
from varstack.engine.values.value import Value, boolean, number, unknown

_UNKNOWN_NUMBER = unknown(NUMBER, NOT_NULL)


@dataclass(frozen=True, slots=True)
class _Operator:
    """`apply` ignores marks. An operand that is `decisive` settles the result, whatever the other is."""

    operands: Type
    result: Type
    apply: Callable[[Value, Value], Value]
    decisive: bool | None = None


def _arithmetic(compute: Callable[[Number, Number], Number]) -> _Operator:
    def apply(left: Value, right: Value) -> Value:
        return (
            number(compute(left.number, right.number))
            if left.is_known and right.is_known
            else _UNKNOWN_NUMBER
        )

    return _Operator(NUMBER, NUMBER, apply)


def _negation(truth: Value) -> Value:
    return boolean(not truth.truth) if truth.is_known else UNDECIDED


_OPERATORS: dict[tree.BinaryOperator, _Operator] = {
    "||": _Operator(BOOL, BOOL, lambda left, right: boolean(left.truth or right.truth), decisive=True),
    "&&": _Operator(BOOL, BOOL, lambda left, right: boolean(left.truth and right.truth), decisive=False),
    "==": _Operator(DYNAMIC, BOOL, equals),
    "!=": _Operator(DYNAMIC, BOOL, lambda left, right: _negation(equals(left, right))),
    "<": _Operator(NUMBER, BOOL, less_than),
    "<=": _Operator(NUMBER, BOOL, at_most),
    ">": _Operator(NUMBER, BOOL, lambda left, right: less_than(right, left)),
    ">=": _Operator(NUMBER, BOOL, lambda left, right: at_most(right, left)),
    "+": _arithmetic(numbers.add),
    "-": _arithmetic(numbers.subtract),
    "*": _arithmetic(numbers.multiply),
    "/": _arithmetic(numbers.divide),
    "%": _arithmetic(numbers.modulo),
}


def unary(run: Evaluation, node: tree.Unary) -> Value:
    type_, role = (NUMBER if node.operator == "-" else BOOL), f'the operand of "{node.operator}"'
    start = len(run.faults)
    operand = run.converted(run.value_of(node.operand), type_, role, node.operand.range)
    if operand is None or len(run.faults) > start:
        return unknown(type_)
    if operand.is_null:
        return run.fail(Fault(f"{role} must not be null", node.operand.range), operand, stand_in=type_)
    if not operand.is_known:
        return unknown(type_, NOT_NULL)
    run.budget.charge_values(1)
    result = number(numbers.negate(operand.number)) if type_ is NUMBER else _negation(operand)
    return result.with_marks(operand.marks)


def operation(run: Evaluation, node: tree.Operation) -> Value:
    start = len(run.faults)
    left, where = run.value_of(node.first), node.first.range
    for symbol, operand in node.rest:
        middle = len(run.faults)
        right = run.value_of(operand)
        left = _binary(run, symbol, _Operand(left, where, start), _Operand(right, operand.range, middle))
        where = node.range
    return left


class _Operand(NamedTuple):
    """`first_fault` is where the operand's own faults begin among the evaluation's."""

    value: Value
    where: Range
    first_fault: int


def _binary(run: Evaluation, symbol: tree.BinaryOperator, first: _Operand, second: _Operand) -> Value:
    operator = _OPERATORS[symbol]
    run.budget.charge_values(2)
    left, right = first.value, second.value
    if operator.operands is DYNAMIC:
        run.budget.charge_walk(left if left.size < right.size else right)
    elif not (left.type is right.type is operator.operands):
        role = f'an operand of "{symbol}"'
        converted = [
            run.converted(side.value, operator.operands, role, side.where) for side in (first, second)
        ]
        if converted[0] is None or converted[1] is None:
            return unknown(operator.result)
        left, right = converted[0], converted[1]
    result = None
    if operator.decisive is not None:
        result = _short_circuit(run, operator.decisive, left, right, first.first_fault, second.first_fault)
    if result is None and len(run.faults) > first.first_fault:
        return unknown(operator.result).with_marks(left.marks | right.marks)
    if result is None:
        if operator.operands is not DYNAMIC and (left.data is None or right.data is None):
            fault = Fault(
                f'an operand of "{symbol}" must not be null', (first if left.is_null else second).where
            )
            return run.fail(fault, left, right, stand_in=operator.result)
        try:
            result = operator.apply(left, right)
        except NumberError as error:
            return run.fail(
                Fault(f'"{symbol}" has no result', second.where, str(error)), left, right, stand_in=NUMBER
            )
    return (
        result.with_marks(left.deep_marks | right.deep_marks)
        if left.deep_marks or right.deep_marks
        else result
    )


def _short_circuit(
    run: Evaluation, decisive: bool, left: Value, right: Value, start: int, middle: int
) -> Value | None:
    """The result if one operand settles it, with the other's faults forgotten. Here null counts as false."""
    if left.is_known and bool(left.data) is decisive:
        del run.faults[middle:]
        return boolean(decisive)
    if right.is_known and bool(right.data) is decisive:
        del run.faults[start:middle]
        return boolean(decisive)
    if left.is_known and not right.is_known:
        del run.faults[start:middle]
        return UNDECIDED
    if not left.is_known and (right.is_known or middle == start):
        del run.faults[middle:]
        return UNDECIDED
    return None
