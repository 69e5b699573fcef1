"""Arithmetic, comparison and logic."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from varstack.engine.budget import VALUE_BYTES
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
    """A binary operator.

    `apply` ignores marks. An operand that is `decisive` settles the result, whatever the other is.
    """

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
        return run.fail(Fault(f"{role} must not be null", node.operand.range), operand, result_type=type_)
    if not operand.is_known:
        return unknown(type_, NOT_NULL)
    run.budget.charge_values(1)
    _charge_digits(run, operand)
    result = number(numbers.negate(operand.number)) if type_ is NUMBER else _negation(operand)
    return result.with_marks(operand.marks)


def operation(run: Evaluation, node: tree.Operation) -> Value:
    start, exposures = len(run.faults), run.exposures
    left, where = run.value_of(node.first), node.first.range
    for symbol, operand in node.rest:
        middle = len(run.faults)
        right = run.value_of(operand)
        if middle == start == len(run.faults) and (plain := _plainly(run, symbol, left, right)):
            left, where = plain, node.range
            continue
        left = _binary(run, symbol, _Operand(left, where, start), _Operand(right, operand.range, middle))
        if not left.is_known and run.exposures != exposures:
            # A later `|| true` may forgive a fault, and must not thereby show that there was one.
            left = left.conceal()
        where = node.range
    return left


def _plainly(run: Evaluation, symbol: tree.BinaryOperator, left: Value, right: Value) -> Value | None:
    """The result of a comparison or of logic on small, known and unmarked operands of the right type."""
    operator = _OPERATORS[symbol]
    if operator.result is not BOOL or not (left.type is right.type is operator.operands is not DYNAMIC):
        return None
    if left.marks or right.marks or left.data is None or right.data is None:
        return None
    if not (left.is_known and right.is_known and left.size + right.size <= 4 * VALUE_BYTES):
        return None
    run.budget.charge_steps(2)
    return operator.apply(left, right)


class _Operand(NamedTuple):
    """An evaluated operand. `first_fault` is where the operand's own faults begin among the evaluation's."""

    value: Value
    where: Range
    first_fault: int


def _binary(run: Evaluation, symbol: tree.BinaryOperator, first: _Operand, second: _Operand) -> Value:
    operator = _OPERATORS[symbol]
    run.budget.charge_values(2)
    left, right = _converted(run, symbol, first), _converted(run, symbol, second)
    if left is None or right is None:
        return unknown(operator.result)
    marks = left.deep_marks | right.deep_marks
    if operator.decisive is not None:
        settled = _short_circuit(run, operator.decisive, left, right, first.first_fault, second.first_fault)
        if settled is not None:
            return settled.with_marks(marks)
    if len(run.faults) > first.first_fault:
        return unknown(operator.result).with_marks(left.marks | right.marks)
    if operator.operands is DYNAMIC:
        _charge_comparison(run, left, right)
    elif left.is_null or right.is_null:
        fault = Fault(f'an operand of "{symbol}" must not be null', (first if left.is_null else second).where)
        return run.fail(fault, left, right, result_type=operator.result)
    elif operator.operands is NUMBER:
        _charge_digits(run, left, right)
    try:
        return operator.apply(left, right).with_marks(marks)
    except NumberError as error:
        fault = Fault(f'"{symbol}" has no result', second.where, str(error))
        return run.fail(fault, left, right, result_type=NUMBER)


def _converted(run: Evaluation, symbol: tree.BinaryOperator, operand: _Operand) -> Value | None:
    type_ = _OPERATORS[symbol].operands
    if type_ is DYNAMIC or type_ is operand.value.type:
        return operand.value
    return run.converted(operand.value, type_, f'an operand of "{symbol}"', operand.where)


def _charge_digits(run: Evaluation, *operands: Value) -> None:
    for operand in operands:
        if operand.size > VALUE_BYTES and operand.type is NUMBER and operand.is_known:
            run.budget.charge_steps(numbers.arithmetic_steps(operand.number))


def _charge_comparison(run: Evaluation, left: Value, right: Value) -> None:
    """Charge the budget for a comparison.

    Comparing stops with the smaller value, but looking for unknowns does not.
    """
    smaller, larger = (left, right) if left.size < right.size else (right, left)
    run.budget.charge_walk(smaller)
    _charge_digits(run, larger)
    if not larger.is_wholly_known:
        run.budget.charge_walk(larger)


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
