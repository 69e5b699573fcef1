import pytest

from tests.support.expressions import as_value, value_of
from varstack.engine.budget import Budget
from varstack.engine.values.conversion import MOST_REPORTED, ConversionError, convert, convert_and_report
from varstack.engine.values.defaults import Defaults, apply_defaults
from varstack.engine.values.json import encode_json
from varstack.engine.values.marks import Mark
from varstack.engine.values.mismatch import DroppedAttribute
from varstack.engine.values.types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    ListType,
    MapType,
    ObjectType,
    SetType,
    TupleType,
)

SUBNET = ObjectType({"cidr": STRING, "public": BOOL}, optional={"public"})
LOOSE = ObjectType({"a": DYNAMIC})
SERVER = ObjectType({"port": NUMBER}, optional={"port"})
PORT_80 = Defaults(SERVER, {"port": as_value(80)})


def report(value, target):
    return convert_and_report(as_value(value), target, Budget())


@pytest.mark.parametrize(
    ("text", "target", "result", "type_"),
    [
        ('["1", 2]', ListType(NUMBER), "[1,2]", "list(number)"),
        ('[1, "1", true]', SetType(STRING), '["1","true"]', "set(string)"),
        ('["0", "true"]', TupleType([BOOL, BOOL]), "[false,true]", "tuple([bool, bool])"),
        (
            "{ cidr = 1, extra = 2 }",
            SUBNET,
            '{"cidr":"1","public":null}',
            "object({ cidr = string, public = bool })",
        ),
        (
            "tomap({ cidr = 1 })",
            SUBNET,
            '{"cidr":"1","public":null}',
            "object({ cidr = string, public = bool })",
        ),
        (
            '[{ a = 1 }, { a = "x" }]',
            ListType(LOOSE),
            '[{"a":"1"},{"a":"x"}]',
            "list(object({ a = string }))",
        ),
        ("{ x = [1], y = [] }", MapType(DYNAMIC), '{"x":[1],"y":[]}', "map(list(number))"),
        ("[]", ListType(SUBNET), "[]", "list(object({ cidr = string, public = bool }))"),
        ("null", ListType(DYNAMIC), "null", "list(any)"),
        ('true ? null : [1, "a"]', ListType(DYNAMIC), "null", "list(string)"),
    ],
)
def test_a_value_takes_the_type(text, target, result, type_):
    converted = convert(value_of(text), target, Budget())
    assert (encode_json(converted), str(converted.type)) == (result, type_)


@pytest.mark.parametrize(
    ("data", "target", "sentence"),
    [
        ([{"cidr": "a"}, {"cidr": []}], ListType(SUBNET), "v[1].cidr must be a string, but it is a list"),
        ({"a b": {}}, MapType(SUBNET), 'v["a b"].cidr is required, but it is missing'),
        ("x", NUMBER, "v must be a number, but it is a string that does not spell one"),
        ("TRUE", BOOL, 'v must be a bool, but it is a string other than "true" and "false"'),
        (1, BOOL, "v must be a bool, but it is a number"),
        ({}, ListType(STRING), "v must be a list, but it is an object"),
        ([1], TupleType([NUMBER, NUMBER]), "v must have exactly 2 elements, but it has 1"),
        ([1, []], ListType(DYNAMIC), "v must be a list, but its elements have no type in common"),
        ([{"a": 1}, {"a": "x"}], SetType(LOOSE), "v must be a set, but its elements have no type in common"),
    ],
)
def test_a_mismatch_has_a_path_and_a_cause(data, target, sentence):
    with pytest.raises(ConversionError) as caught:
        convert(as_value(data), target, Budget())
    assert caught.value.mismatches[0].describe("v") == sentence


def test_a_report_has_every_mismatch():
    conversion = report([{"cidr": [], "public": "maybe"}, {"cidr": "ok"}, {}], ListType(SUBNET))
    assert conversion.value is None
    assert [mismatch.path for mismatch in conversion.mismatches] == ["[0].cidr", "[0].public", "[2].cidr"]


def test_a_report_stays_small():
    assert len(report(["x"] * 1000, ListType(NUMBER)).mismatches) == MOST_REPORTED


def test_a_dropped_attribute_is_reported_with_the_nearest_one():
    conversion = report({"k": {"cidr": "a", "pubilc": True, "zzz": 1}}, MapType(SUBNET))
    assert conversion.dropped == (
        DroppedAttribute('["k"].pubilc', "public"),
        DroppedAttribute('["k"].zzz', None),
    )


def test_no_path_holds_a_key_of_a_concealed_value():
    conversion = report(as_value({"hunter2": {"cidr": [], "pubilc": 1}}).conceal(), MapType(SUBNET))
    assert conversion.mismatches[0].path == "[*].cidr"
    assert conversion.dropped == (DroppedAttribute("[*][*]", None),)


def test_marks_stay_on_their_parts_except_in_a_set():
    value = value_of("[sensitive(1), 2]")
    listed = convert(value, ListType(STRING), Budget())
    assert [part.concealed for part in listed.elements] == [True, False]
    assert Mark.SENSITIVE in convert(value, SetType(STRING), Budget()).marks


def test_an_unknown_tuple_becomes_a_list_of_its_length():
    converted = convert(value_of("unknown ? [1, 2] : [3, 4]"), ListType(STRING), Budget())
    assert [(part.type, part.is_known) for part in converted.elements] == [(STRING, False)] * 2


@pytest.mark.parametrize(
    ("text", "defaults", "result"),
    [
        ("{}", PORT_80, '{"port":80}'),
        ("{ port = null }", PORT_80, '{"port":80}'),
        ("{ port = 1 }", PORT_80, '{"port":1}'),
        ("null", PORT_80, "null"),
        ('"text"', PORT_80, '"text"'),
        ('tomap({ other = "x" })', PORT_80, '{"other":"x","port":"80"}'),
        ("[{}, null]", Defaults(ListType(SERVER), children={"": PORT_80}), '[{"port":80},null]'),
        ("[{}, {}]", Defaults(TupleType([SERVER, SERVER]), children={"1": PORT_80}), '[{},{"port":80}]'),
        ("{}", Defaults(ObjectType({"s": SERVER}), {"s": as_value({})}, {"s": PORT_80}), '{"s":{"port":80}}'),
    ],
)
def test_defaults_fill_what_is_missing_or_null(text, defaults, result):
    assert encode_json(apply_defaults(value_of(text), defaults, Budget())) == result


def test_a_default_in_place_of_a_concealed_null_is_concealed():
    filled = apply_defaults(value_of("{ port = sensitive(null) }"), PORT_80, Budget())
    assert filled.entries["port"].marks == {Mark.CONCEALED}
