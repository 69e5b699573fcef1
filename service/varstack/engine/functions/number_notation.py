"""A number's magnitude in the notations of `%e`, `%f` and `%g`, rounded exactly, ties to even."""

from gmpy2 import mpq, mpz

from varstack.engine.values import numbers
from varstack.engine.values.numbers import Number

_SMALLEST_PLAIN_EXPONENT = -4
_DEFAULT_PRECISION = 6


def fixed(number: Number, precision: int | None) -> str:
    places = _DEFAULT_PRECISION if precision is None else precision
    digits = _scaled(_magnitude(number), places)
    return _with_point(digits, len(digits) - places)


def scientific(number: Number, precision: int | None) -> str:
    places = _DEFAULT_PRECISION if precision is None else precision
    return _with_exponent(*_significant(number, places + 1))


def general(number: Number, precision: int | None) -> str:
    """Scientific for a large or small exponent, else fixed. With no precision, the fewest digits."""
    if number.is_zero():
        return "0"
    if precision is None:
        (digits, point), widest = numbers.shortest_digits(number), _DEFAULT_PRECISION
    else:
        widest = max(precision, 1)
        digits, point = _significant(number, widest)
        digits = digits.rstrip("0")
    if _SMALLEST_PLAIN_EXPONENT <= point - 1 < widest:
        return _with_point(digits, point)
    return _with_exponent(digits, point)


def _magnitude(number: Number) -> mpq:
    return abs(mpq(*number.as_integer_ratio()))


def _scaled(magnitude: mpq, places: int) -> str:
    """The digits of the whole number nearest to `magnitude * 10**places`."""
    return str(mpz(round(magnitude * mpq(10) ** places)))


def _significant(number: Number, count: int) -> tuple[str, int]:
    """(digits, point): `count` digits such that the magnitude reads 0.digits * 10**point."""
    if number.is_zero():
        return "0" * count, 1
    magnitude = _magnitude(number)
    point = number.digits(10, 2)[1]
    if magnitude < mpq(10) ** (point - 1):
        point -= 1
    digits = _scaled(magnitude, count - point)
    return digits[:count], point + len(digits) - count


def _with_point(digits: str, point: int) -> str:
    if point >= len(digits):
        return digits.ljust(point, "0")
    if point <= 0:
        return f"0.{'0' * -point}{digits}"
    return f"{digits[:point]}.{digits[point:]}"


def _with_exponent(digits: str, point: int) -> str:
    return f"{_with_point(digits, 1)}e{point - 1:+03}"
