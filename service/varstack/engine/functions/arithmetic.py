"""Functions of numbers. Each result has Terraform's precision, on which later digits depend."""

import functools
import math
import string
from collections.abc import Callable

from gmpy2 import mpz

from varstack.engine.budget import Budget
from varstack.engine.functions import doubles
from varstack.engine.functions.operands import SEQUENCE, require, whole_number
from varstack.engine.functions.signature import Function, FunctionError, FunctionTable, Invocation, Parameter
from varstack.engine.values import numbers
from varstack.engine.values.conversion import convert
from varstack.engine.values.numbers import Number
from varstack.engine.values.types import NUMBER, STRING, ListType, Type, describe
from varstack.engine.values.value import Value, integer, list_of, number, unknown

_LONGEST_RANGE = 1024
_DIGITS = string.digits + string.ascii_lowercase + string.ascii_uppercase
_CASELESS_BASES = 36
_DIGITS_A_STEP = 4
_DOUBLE_STEPS = 12


def _abs(_: Invocation, value: Value) -> Value:
    return number(numbers.absolute(value.number)).with_marks(value.marks)


def _ceil(_: Invocation, value: Value) -> Value:
    return _without_negative_zero(numbers.context(value.number.precision).rint_ceil(value.number))


def _floor(_: Invocation, value: Value) -> Value:
    return _without_negative_zero(numbers.context(value.number.precision).rint_floor(value.number))


def _without_negative_zero(whole: Number) -> Value:
    return number(numbers.absolute(whole) if whole.is_zero() else whole)


def _signum(_: Invocation, value: Value) -> Value:
    whole = whole_number(value, 0)
    return integer((whole > 0) - (whole < 0))


def _extreme(choose: Callable[..., Value]) -> Function:
    def implementation(_: Invocation, *values: Value) -> Value:
        if not values:
            raise FunctionError("at least one number is needed")
        return choose(values, key=lambda value: value.number)

    return Function((), NUMBER, implementation, variadic=Parameter("numbers", NUMBER))


def _of_doubles(operation: Callable[[float, float], float], second: str) -> Function:
    def implementation(call: Invocation, left: Value, right: Value) -> Value:
        call.budget.charge_steps(_DOUBLE_STEPS)
        return number(numbers.from_float(operation(_double(left, 0), _double(right, 1))))

    return Function((Parameter("number", NUMBER), Parameter(second, NUMBER)), NUMBER, implementation)


def _double(value: Value, position: int) -> float:
    double = float(value.number)
    if math.isinf(double) and not numbers.is_infinite(value.number):
        raise FunctionError("it must be small enough for a 64-bit float", position)
    return double


def _parseint_type(_: Budget, text: Value, base: Value) -> Type:
    if text.type is not STRING:
        raise FunctionError(f"it must be a string, but it is {describe(text.type)}", 0)
    return NUMBER


def _parseint(call: Invocation, text: Value, base: Value) -> Value:
    radix = whole_number(base, 1)
    if not 2 <= radix <= len(_DIGITS):
        raise FunctionError(f"it must be from 2 to {len(_DIGITS)}", 1)
    call.budget.charge_steps(len(text.text) // _DIGITS_A_STEP)
    call.budget.charge_bytes(len(text.text))
    digits = text.text[1:] if text.text.startswith(("+", "-")) else text.text
    allowed = _DIGITS[:radix] + (_DIGITS[:radix].upper() if radix <= _CASELESS_BASES else "")
    if not digits or digits.strip(allowed):
        raise FunctionError(f"it must be a whole number in base {radix}, without a prefix or separators", 0)
    # Above base 36, GMP counts the capital letters before the small ones, and Terraform after them.
    magnitude = int(mpz(digits.swapcase(), radix))
    precision = max(magnitude.bit_length(), numbers.INTEGER_PRECISION)
    return number(numbers.from_int(-magnitude if text.text.startswith("-") else magnitude, precision))


def _sum(call: Invocation, sequence: Value) -> Value:
    require(SEQUENCE, sequence)
    if not sequence.elements:
        raise FunctionError("it is empty; sum(concat([0], list)) makes that 0", 0)
    if not sequence.is_wholly_known:
        return unknown(NUMBER)
    if any(element.is_null for element in sequence.elements):
        raise FunctionError("it has a null element", 0)
    terms = [convert(element, NUMBER, call.budget).number for element in sequence.elements]
    # The total takes on the precision of the widest term.
    call.budget.charge_steps(len(terms) * (1 + max(map(numbers.arithmetic_steps, terms))))
    return number(functools.reduce(numbers.add, terms))


def _range(call: Invocation, *arguments: Value) -> Value:
    current, limit, step = _range_bounds([argument.number for argument in arguments])
    descending = step < 0
    if limit > current if descending else limit < current:
        raise FunctionError("the step leads away from the limit", 2)
    elements: list[Value] = []
    while (current > limit if descending else current < limit) and not numbers.equal(current, limit):
        if len(elements) == _LONGEST_RANGE:
            raise FunctionError(f"a range may have at most {_LONGEST_RANGE} numbers")
        elements.append(number(current))
        call.budget.charge_values(2)
        call.budget.charge_walk(elements[-1])
        current = numbers.add(current, step)
    return list_of(NUMBER, elements)


def _range_bounds(given: list[Number]) -> list[Number]:
    """The start, the limit and the step."""
    if not 1 <= len(given) <= 3:
        raise FunctionError("it takes a limit, or a start and a limit, or those and a step")
    if len(given) == 1:
        given = [numbers.from_float(0), *given]
    if len(given) == 2:
        given = [*given, numbers.from_int(-1 if given[1] < given[0] else 1)]
    return given


_NUMBER = (Parameter("number", NUMBER),)

FUNCTIONS: FunctionTable = {
    "abs": Function((Parameter("number", NUMBER, allow_marked=True),), NUMBER, _abs),
    "ceil": Function(_NUMBER, NUMBER, _ceil),
    "floor": Function(_NUMBER, NUMBER, _floor),
    "log": _of_doubles(doubles.logarithm, "base"),
    "max": _extreme(max),
    "min": _extreme(min),
    "parseint": Function((Parameter("digits"), Parameter("base", NUMBER)), _parseint_type, _parseint),
    "pow": _of_doubles(doubles.power, "power"),
    "range": Function((), ListType(NUMBER), _range, variadic=Parameter("bounds", NUMBER)),
    "signum": Function(_NUMBER, NUMBER, _signum),
    "sum": Function((Parameter("list"),), NUMBER, _sum),
}
