"""Terraform's numbers: binary floats that each carry their own precision.

A `Number` may be compared with Python's operators, but never computed with them: gmpy2 would round to
the thread's 53 bits. Use the functions here, or the methods of `context(precision)`.
"""

import functools
import math
import re
from typing import TypeAlias

import gmpy2
from gmpy2 import mpfr, mpz

from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.values.digits import DIGITS_PER_BIT, digits_of

Number: TypeAlias = mpfr

LITERAL_PRECISION = 512
INTEGER_PRECISION = 64
FLOAT_PRECISION = 53
_BITS_A_STEP = 32

_NUMERAL = re.compile(r"([+-]?)([0-9]+\.?[0-9]*|\.[0-9]+)(?:([eEpP])([+-]?[0-9]+))?")
_INFINITY = re.compile(r"[+-]?[Ii]nf")


class NumberError(ArithmeticError):
    """An operation has no result. The message quotes no operand."""


@functools.lru_cache(maxsize=8)
def context(precision: int) -> gmpy2.context:
    """Arithmetic that rounds to `precision` bits, ties to even."""
    return gmpy2.context(precision=precision)


def from_int(whole: int, precision: int = INTEGER_PRECISION) -> Number:
    """A count or an index, as functions return them. A literal has LITERAL_PRECISION instead."""
    return mpfr(whole, precision)


def from_float(real: float) -> Number:
    if math.isnan(real):
        raise NumberError("the result is not a number")
    return mpfr(real, FLOAT_PRECISION)


def parse(text: str) -> Number | None:
    """The number that a literal or a string spells, or None. LimitError if its exponent is absurd."""
    if len(text) < 150 and _is_plain(text):
        return mpfr(text, LITERAL_PRECISION)
    match = _NUMERAL.fullmatch(text)
    if match is None:
        return mpfr(text.lower(), LITERAL_PRECISION) if _INFINITY.fullmatch(text) else None
    sign, mantissa, base, exponent_text = match.groups()
    whole, _, fraction = mantissa.partition(".")
    exponent = mpz(exponent_text.removeprefix("+")) if base else mpz(0)
    digits = mpz(whole + fraction)
    if abs(exponent) >= (2**31 if digits else 2**63):
        return None
    twos = int(exponent) - len(fraction)
    fives = -len(fraction) if base in ("p", "P") else twos
    magnitude = _scale(digits, twos, fives)
    return negate(magnitude) if sign == "-" else magnitude


def _is_plain(text: str) -> bool:
    return text.isascii() and text.removeprefix("-").replace(".", "", 1).isdigit()


def _scale(digits: mpz, twos: int, fives: int) -> Number:
    """digits * 2**twos * 5**fives, rounded as Go does: the power of five first, to 64 extra bits."""
    if not digits:
        return mpfr(0, LITERAL_PRECISION)
    if max(abs(twos), abs(fives)) > 10**8:
        raise DEFAULT_LIMITS.exceeded("value_bytes", "a number has too many digits to write out")
    exact = mpfr(digits, max(digits.bit_length(), 2))
    literal = context(LITERAL_PRECISION)
    power = _power_of_five(abs(fives))
    scaled = literal.div(exact, power) if fives < 0 else literal.mul(exact, power)
    return literal.mul_2exp(scaled, twos) if twos >= 0 else literal.div_2exp(scaled, -twos)


def _power_of_five(exponent: int) -> Number:
    precision = LITERAL_PRECISION + 64
    head = exponent if exponent <= precision / math.log2(5) else 27
    power, square, rest = mpfr(5**head, precision), mpfr(5, precision + 64), exponent - head
    while rest:
        if rest & 1:
            power = context(precision).mul(power, square)
        square = context(precision + 64).mul(square, square)
        rest >>= 1
    return power


def is_whole(number: Number) -> bool:
    return bool(number.is_integer())


def is_infinite(number: Number) -> bool:
    return bool(number.is_infinite())


def to_int(number: Number, bits: int = 64) -> int | None:
    """The number as an int if it is whole and fits a signed integer of `bits` bits, else None."""
    bound = 1 << (bits - 1)
    return int(number) if number.is_integer() and -bound <= number < bound else None


def truncate(number: Number) -> int:
    """The whole part of a finite number."""
    _refuse_unprintable(number)
    return int(context(number.precision).trunc(number))


def _wider(left: Number, right: Number) -> gmpy2.context:
    return context(max(left.precision, right.precision))


def _defined(result: Number, otherwise: str) -> Number:
    if result.is_nan():
        raise NumberError(otherwise)
    return result


def add(left: Number, right: Number) -> Number:
    return _defined(_wider(left, right).add(left, right), "opposite infinities have no sum")


def subtract(left: Number, right: Number) -> Number:
    return _defined(_wider(left, right).sub(left, right), "infinity cannot be subtracted from itself")


def multiply(left: Number, right: Number) -> Number:
    """The product keeps up to 512 bits, if it needs more than its operands have."""
    product = _defined(context(LITERAL_PRECISION).mul(left, right), "infinity cannot be multiplied by zero")
    precision = max(left.precision, right.precision)
    if precision == LITERAL_PRECISION:
        return product
    return mpfr(product, max(precision, _significant_bits(product)))


def _significant_bits(number: Number) -> int:
    if not number.is_regular():
        return 0
    mantissa = number.as_mantissa_exp()[0]
    return int(mantissa.bit_length() - mantissa.bit_scan1())


def divide(left: Number, right: Number) -> Number:
    quotient = _wider(left, right).div(left, right)
    return _defined(quotient, "zero cannot be divided by zero, nor infinity by infinity")


def modulo(left: Number, right: Number) -> Number:
    """The remainder has the sign and the precision of `left`, and `left % 0` is `left`."""
    if right.is_zero():
        return left
    if left.is_infinite() or right.is_infinite():
        raise NumberError("infinity has no remainder and leaves none")
    quotient = divide(left, right)
    if quotient.is_infinite():
        raise NumberError("the quotient is too large")
    own = context(left.precision)
    whole = own.plus(context(quotient.precision).trunc(quotient))
    return own.sub(left, own.mul(right, whole if whole else mpfr(0)))


def negate(number: Number) -> Number:
    return context(number.precision).minus(number)


def absolute(number: Number) -> Number:
    return negate(number) if number.is_signed() else number


def identity(number: Number) -> str:
    """A key that equal numbers share. Fractions are equal if they print alike, whatever their precision.

    It is text, because numbers can be chosen so that their hashes collide.
    """
    if number.is_infinite():
        return to_text(number)
    if not number.is_integer():
        digits, point = shortest_digits(number)
        return f"{'-' if number < 0 else ''}.{digits}e{point}"
    if gmpy2.get_exp(number) <= INTEGER_PRECISION:
        return str(int(number))
    mantissa, exponent = number.as_mantissa_exp()
    zeros = mantissa.bit_scan1()
    return f"{mantissa >> zeros}p{exponent + zeros}"


def equal(left: Number, right: Number) -> bool:
    if left.precision == right.precision:
        return bool(left == right)
    is_near = math.isclose(float(left), float(right), rel_tol=1e-14, abs_tol=1e-300)
    return is_near and identity(left) == identity(right)


def printed_zeros(number: Number) -> int:
    """About how many digits the exponent adds to the number when it is written out."""
    return int(abs(gmpy2.get_exp(number)) * DIGITS_PER_BIT) if number.is_regular() else 0


def excess_precision(number: Number) -> int:
    """The bits that the number has beyond a literal's. Only `parseint` gives a number such bits."""
    return max(int(number.precision) - LITERAL_PRECISION, 0)


def arithmetic_steps(*operands: Number) -> int:
    """What an operation costs beyond the usual, for a budget."""
    return sum(map(excess_precision, operands)) // _BITS_A_STEP


def parsing_steps(text: str) -> int:
    """What `parse` costs, for a budget."""
    return 2 if len(text) < 150 and _is_plain(text) else 20 + len(text) // 4


def printing_steps(number: Number) -> int:
    """What `to_text` costs, for a budget."""
    zeros = printed_zeros(number)
    return 2 if zeros < 20 and number.is_integer() else 8 + zeros + arithmetic_steps(number)


def _refuse_unprintable(number: Number) -> None:
    if printed_zeros(number) > DEFAULT_LIMITS.value_bytes:
        raise DEFAULT_LIMITS.exceeded("value_bytes", "a number has too many digits to write out")


def to_text(number: Number) -> str:
    """The fewest digits that tell the number from its neighbours, with no exponent. As `tostring`."""
    if not number.is_regular():
        if number.is_zero():
            return "-0" if number.is_signed() else "0"
        return "-Inf" if number.is_signed() else "+Inf"
    if number.is_integer() and gmpy2.get_exp(number) <= min(number.precision, LITERAL_PRECISION):
        return str(int(number))
    digits, point = shortest_digits(number)
    sign = "-" if number < 0 else ""
    if point <= 0:
        return f"{sign}0.{'0' * -point}{digits}"
    if point >= len(digits):
        return sign + digits.ljust(point, "0")
    return f"{sign}{digits[:point]}.{digits[point:]}"


def shortest_digits(number: Number) -> tuple[str, int]:
    """(digits, point) such that the magnitude of a finite, non-zero number reads 0.digits * 10**point."""
    _refuse_unprintable(number)
    return digits_of(absolute(number))
