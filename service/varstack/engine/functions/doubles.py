"""Logarithms and powers of doubles, rounded as Terraform's are on x86-64.

The C library's are more exact, and so differ in the last digit. That digit matters: it decides
what `ceil(log(n, 2))` is. Each function gives NaN where there is no real answer, and never raises.
"""

import math
import sys

import gmpy2

_DOUBLE = gmpy2.ieee(64)

# fdlibm's split of ln 2 and its polynomial for the logarithm, whose terms are summed in two halves.
_LOG_LN2 = (6.93147180369123816490e-01, 1.90821492927058770002e-10)
_LOG_ODD_TERMS = (
    1.479819860511658591e-01,
    1.818357216161805012e-01,
    2.857142874366239149e-01,
    6.666666666666735130e-01,
)
_LOG_EVEN_TERMS = (1.531383769920937332e-01, 2.222219843214978396e-01, 3.999999999940941908e-01)

# Shibata's split of ln 2 for the exponential ("Efficient evaluation methods of elementary functions
# suitable for SIMD computation", 2010), and the Taylor series of (e^x - 1) / x.
_EXP_LN2 = (
    0.69314718055966295651160180568695068359375,
    0.28235290563031577122588448175013436025525412068e-12,
)
_EXP_TERMS = tuple(1 / math.factorial(n) for n in range(8, 0, -1))


def logarithm(number: float, base: float) -> float:
    return float(_DOUBLE.div(_natural_logarithm(number), _natural_logarithm(base)))


def power(base: float, exponent: float) -> float:
    if base == 0 or math.isinf(base) or abs(exponent) >= 2**63:
        # IEEE 754 fixes these results: each is a zero, a one or an infinity.
        return float(_DOUBLE.pow(base, exponent))
    if base < 0 and not exponent.is_integer():
        return math.nan
    if abs(exponent) == 0.5:
        return math.sqrt(base) if exponent > 0 else 1 / math.sqrt(base)
    fraction, whole = math.modf(abs(exponent))
    if fraction > 0.5:
        fraction, whole = fraction - 1, whole + 1
    root = _exponential(fraction * _natural_logarithm(base)) if fraction else 1.0
    mantissa, scale = _times_whole_power(root, base, int(whole))
    return _scaled(mantissa, scale) if exponent >= 0 else _scaled(1 / mantissa, -scale)


def _times_whole_power(factor: float, base: float, exponent: int) -> tuple[float, int]:
    """`factor * base ** exponent` by squaring, as a mantissa and a power of two, which cannot overflow."""
    square, square_scale = math.frexp(base)
    scale = 0
    for bit in range(exponent.bit_length()):
        if exponent >> bit & 1:
            factor, scale = factor * square, scale + square_scale
        square, shift = math.frexp(square * square)
        square_scale = 2 * square_scale + shift
    return factor, scale


def _scaled(mantissa: float, scale: int) -> float:
    try:
        return math.ldexp(mantissa, scale)
    except OverflowError:
        return math.copysign(math.inf, mantissa)


def _natural_logarithm(number: float) -> float:
    if number <= 0 or math.isinf(number):
        return float(_DOUBLE.log(number))
    mantissa, scale = math.frexp(number)
    if number < sys.float_info.min:
        # Terraform reads a subnormal number as if it had the leading bit of a normal one.
        mantissa, scale = 0.5 + number / sys.float_info.min / 2, sys.float_info.min_exp - 1
    if mantissa <= math.sqrt(0.5):
        mantissa, scale = mantissa * 2, scale - 1
    excess = mantissa - 1
    ratio = excess / (2 + excess)
    square = ratio * ratio
    fourth = square * square
    series = square * _polynomial(_LOG_ODD_TERMS, fourth) + fourth * _polynomial(_LOG_EVEN_TERMS, fourth)
    half_square = 0.5 * excess * excess
    high, low = _LOG_LN2
    return scale * high - ((half_square - (ratio * (half_square + series) + scale * low)) - excess)


def _polynomial(terms: tuple[float, ...], point: float) -> float:
    total = 0.0
    for term in terms:
        total = total * point + term
    return total


def _exponential(exponent: float) -> float:
    """`e ** exponent`, for an exponent whose result is a normal double."""
    scale = round(exponent * math.log2(math.e))
    for part in _EXP_LN2:
        exponent = _fused(-scale, part, exponent)
    sixteenth = exponent / 16
    series = 0.0
    for term in _EXP_TERMS:
        series = _fused(series, sixteenth, term)
    # With g = e^x - 1, doubling x gives g(g + 2). Four doublings undo the division by 16.
    growth = sixteenth * series
    for _ in range(3):
        growth *= growth + 2
    return math.ldexp(_fused(growth, growth + 2, 1), scale)


def _fused(left: float, right: float, addend: float) -> float:
    return float(_DOUBLE.fma(left, right, addend))
