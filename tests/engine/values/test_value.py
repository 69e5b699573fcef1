from decimal import Decimal

import pytest

from tests.support.expressions import as_value, value_of
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import Limits
from varstack.engine.values.json import encode_json, from_json
from varstack.engine.values.marks import CONCEALMENT, Mark
from varstack.engine.values.types import NUMBER, STRING, ListType, ObjectType
from varstack.engine.values.value import string


def test_a_type_is_spelled_as_in_a_module():
    type_ = ListType(ObjectType({"cidr": STRING, "a b": NUMBER}, optional={"cidr"}))
    assert str(type_) == 'list(object({ "a b" = number, cidr = optional(string) }))'


def test_strings_and_keys_are_normalised():
    assert as_value({"e\u0301": "e\u0301"}) == as_value({"\u00e9": "\u00e9"})


def test_a_run_of_more_than_thirty_combining_marks_is_broken():
    assert string("1" + "\u0301" * 31).text == "1" + "\u0301" * 30 + "\u034f\u0301"


def test_repr_shows_no_marked_part():
    shown = repr(value_of('["plain", sensitive({ hunter = 2 })]'))
    assert "plain" in shown
    assert "hunter" not in shown


def test_marks_come_off_at_the_top_or_at_every_depth():
    value = value_of("[sensitive(1)]").conceal()
    assert (value.unmarked().marks, value.unmarked().concealed) == (frozenset(), True)
    assert value.deeply_unmarked(frozenset({Mark.SENSITIVE})).elements[0].marks == CONCEALMENT
    assert not value.deeply_unmarked().elements[0].concealed


def test_json_keeps_every_digit_and_sorts_keys():
    data = {"b": [Decimal("0.1000000000000000000001"), Decimal("1E+3"), 10**30], "a": [None, True, 1, '"\n']}
    expected = '{"a":[null,true,1,"\\"\\n"],"b":[0.1000000000000000000001,1000,1' + "0" * 30 + "]}"
    assert encode_json(as_value(data)) == expected


def test_half_a_surrogate_pair_is_replaced():
    assert as_value("a\ud83d").text == "a\ufffd"


@pytest.mark.parametrize("text", ["[unknown]", "{ a = 1 / 0 }"])
def test_json_cannot_hold_the_unknown_or_the_infinite(text):
    with pytest.raises(DiagnosticError) as caught:
        encode_json(value_of(text))
    assert caught.value.diagnostics[0].code == "invalid_value"


@pytest.mark.parametrize(
    ("data", "code"),
    [
        ([[[[1]]]], "limit_exceeded"),
        ([Decimal("1e999999")] * 300, "limit_exceeded"),
        (Decimal("NaN"), "invalid_value"),
    ],
)
def test_json_that_no_value_can_hold_is_refused(data, code):
    with pytest.raises(DiagnosticError) as caught:
        from_json(data, Limits(nesting=3))
    assert caught.value.diagnostics[0].code == code
