import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.expressions import value_of
from varstack.engine.limits import LimitError
from varstack.engine.values import numbers
from varstack.engine.values.json import encode_json
from varstack.engine.values.planned import as_planned

SEEDED = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("007", "7"),
        ("1.50", "1.5"),
        ("-0", "-0"),
        ("1e3", "1000"),
        ("25E-3", "0.025"),
        ("1.5p2", "6"),
        ("0e999999999999", "0"),
        ("-inf", "-Inf"),
        ("1e200", "1" + "0" * 200),
        ("1e-700", "0." + "0" * 699 + "1"),
        ("123456789" * 15, "123456789" * 15),
    ],
)
def test_a_number_prints_without_an_exponent(text, printed):
    assert numbers.to_text(numbers.parse(text)) == printed


@pytest.mark.parametrize(
    "text", ["", "-", ".", "1e", "--1", "1.2.3", "1 ", "1\n", "²", "INF", "1e" + "9" * 5000]
)
def test_other_text_is_no_number(text):
    assert numbers.parse(text) is None


@SEEDED
@given(st.integers(), st.integers(min_value=1))
def test_printed_digits_read_back_as_the_same_number(numerator, denominator):
    quotient = numbers.divide(numbers.parse(str(numerator)), numbers.parse(str(denominator)))
    assert numbers.parse(numbers.to_text(quotient)) == quotient


@SEEDED
@given(st.integers(min_value=-(2**53), max_value=2**53), st.integers(min_value=0, max_value=300))
def test_a_whole_number_has_one_identity_at_every_precision(mantissa, shift):
    whole = mantissa << shift
    narrow, wide = (numbers.from_int(whole, bits) for bits in (53, 512))
    assert numbers.identity(narrow) == numbers.identity(wide)
    assert numbers.identity(wide) != numbers.identity(numbers.from_int(whole + 1, 512))


def test_a_number_too_long_to_write_is_refused_rather_than_written():
    with pytest.raises(LimitError):
        numbers.to_text(numbers.parse("1e99999999"))


def test_a_plan_narrows_a_number_that_fits_a_double_or_an_int64():
    value = value_of("{ a = [pow(2, 0.5) - 2, pow(2, 62), 0.1, null] }")
    assert encode_json(as_planned(value)) == '{"a":[-0.5857864376269049,4611686018427387904,0.1,null]}'
