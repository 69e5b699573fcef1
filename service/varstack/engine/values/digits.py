"""The shortest decimal digits that tell a binary float from its neighbours, as Go chooses them."""

import math

from gmpy2 import mpfr, mpz

DIGITS_PER_BIT = math.log10(2)

# Beyond this binary exponent, the exact decimal expansion is too costly to work out.
_LARGEST_EXPANDED = 2000


def digits_of(number: mpfr) -> tuple[str, int]:
    """(digits, point) such that a positive, finite number reads 0.digits * 10**point."""
    # No two decimals of this length round to one number, so one that reads back is the shortest.
    length = int((number.precision - 1) * DIGITS_PER_BIT)
    while True:
        digits, point, _ = number.digits(10, length)
        digits = digits.rstrip("0")
        if mpfr(f"0.{digits}e{point}", number.precision) == number:
            return digits, point
        if abs(number.as_mantissa_exp()[1]) <= _LARGEST_EXPANDED:
            return _between_midpoints(number, length - 2)
        length += 1


def _between_midpoints(number: mpfr, likely_shared: int) -> tuple[str, int]:
    """Cut the exact expansion at the first digit that parts from those halfway to the neighbours."""
    mantissa, exponent = number.as_mantissa_exp()
    shift = number.precision + 1 - mantissa.bit_length()
    mantissa, exponent = mantissa << shift, exponent - shift
    unit = mpz(2) ** exponent if exponent >= 0 else mpz(5) ** -exponent
    padded = (mantissa * unit).digits()
    point = len(padded) + min(int(exponent), 0)
    exact = padded.rstrip("0")
    lower, upper = (((mantissa + side) * unit).digits().rstrip("0") for side in (-1, 1))
    # A midpoint itself reads back as whichever neighbour is even.
    inclusive = not mantissa & 2
    start = likely_shared if lower[:likely_shared] == upper[:likely_shared] else 0
    for length in range(start + 1, len(exact)):
        low, digit, high = (int(text[length - 1 : length] or 0) for text in (lower, exact, upper))
        down = low != digit or (inclusive and length == len(lower))
        up = digit != high and (inclusive or digit + 1 < high or length < len(upper))
        if down or up:
            kept, rest = mpz(exact[:length]), exact[length:]
            nearer_up = rest > "5" or (rest == "5" and kept % 2 == 1)
            digits = (kept + 1 if up and (nearer_up or not down) else kept).digits()
            return digits.rstrip("0"), point + len(digits) - length
    return exact, point
