"""`jsonencode` and `jsondecode`."""

import json
import re
from typing import Any, NoReturn

from varstack.engine.budget import VALUE_BYTES, Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.functions.signature import Function, FunctionError, FunctionTable, Invocation, Parameter
from varstack.engine.functions.textual import WHITESPACE, excerpt, require_room
from varstack.engine.limits import LimitError
from varstack.engine.values import numbers
from varstack.engine.values.json import plain_json
from varstack.engine.values.refinement import Refinement
from varstack.engine.values.types import BOOL, DYNAMIC, MAPPING_TYPES, NUMBER, SEQUENCE_TYPES, STRING, Type
from varstack.engine.values.value import (
    NULL,
    Value,
    boolean,
    normalize,
    number,
    object_of,
    string,
    tuple_of,
    unknown,
)

# Go escapes what would be unsafe inside an HTML script element.
_ESCAPES = {character: f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"}
_LONGEST_ESCAPE = len("\\u0000")
_SURROGATE = re.compile("[\ud800-\udfff]")
_JSON_SPACE = " \t\r\n"
_STEPS_PER_VALUE = 3

_TYPE_BY_OPENING: dict[str, Type] = {
    '"': STRING,
    **dict.fromkeys("tf", BOOL),
    **dict.fromkeys("-.0123456789", NUMBER),
    **dict.fromkeys(("", "{", "[", "n"), DYNAMIC),
}


def to_json_text(value: Value, budget: Budget) -> str:
    """A wholly known value as `jsonencode` writes it. Raises FunctionError."""
    budget.charge_steps(value.size // VALUE_BYTES * _STEPS_PER_VALUE)
    require_room(budget, value.size * _LONGEST_ESCAPE)
    try:
        text = plain_json(value, budget.limits)
    except LimitError:
        raise
    except DiagnosticError as error:
        raise FunctionError(error.diagnostics[0].summary) from None
    for character, escape in _ESCAPES.items():
        text = text.replace(character, escape)
    return text


def _jsonencode(call: Invocation, value: Value) -> Value:
    if value.is_wholly_known:
        return string(to_json_text(value, call.budget))
    if not (value.is_known or value.refinement.not_null):
        return unknown(STRING)
    if isinstance(value.type, MAPPING_TYPES):
        return unknown(STRING, Refinement(prefix="{"))
    if isinstance(value.type, SEQUENCE_TYPES):
        return unknown(STRING, Refinement(prefix="["))
    return unknown(STRING, Refinement(prefix='"' if value.type is STRING else ""))


def _decoded_type(_: Budget, text: Value) -> Type:
    opening = "" if text.is_known else text.refinement.prefix.lstrip(WHITESPACE)[:1]
    if opening not in _TYPE_BY_OPENING:
        raise FunctionError(f"JSON cannot start with {excerpt(opening)}", 0)
    return _TYPE_BY_OPENING[opening]


def _jsondecode(call: Invocation, source: Value) -> Value:
    text, budget = source.text, call.budget
    most_values = sum(map(text.count, ",[:")) + 1
    budget.charge_values(most_values)
    budget.charge_steps(most_values * _STEPS_PER_VALUE)
    budget.charge_bytes(source.size)
    try:
        data, end = _DECODER.raw_decode(text, len(text) - len(text.lstrip(_JSON_SPACE)))
        value = _as_value(data)
    except json.JSONDecodeError as error:
        raise FunctionError(f"it is not JSON at line {error.lineno}, column {error.colno}", 0) from None
    except RecursionError:
        raise budget.limits.exceeded("nesting", "a JSON document is nested too deeply") from None
    # Terraform stops reading at a stray closing bracket.
    if text[end:].lstrip(_JSON_SPACE)[:1] not in ("", "]", "}"):
        raise FunctionError("it has more text after the JSON value", 0)
    return value


def _as_value(data: Any) -> Value:
    """Decoded JSON as a value.

    The decoder's hooks have made values of the numbers and the objects, but not of the rest.
    """
    if isinstance(data, Value):
        return data
    if isinstance(data, str):
        return string(_well_formed(data))
    if isinstance(data, list):
        return tuple_of([_as_value(element) for element in data])
    return NULL if data is None else boolean(data)


def _well_formed(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _object(pairs: list[tuple[str, Any]]) -> Value:
    entries: dict[str, Value] = {}
    for raw_key, data in pairs:
        key, value = _well_formed(raw_key), _as_value(data)
        if key != normalize(key):
            raise FunctionError(f"the key {excerpt(key)} is not in Unicode's composed form (NFC)", 0)
        if key in entries and entries[key].type != value.type:
            raise FunctionError(f"the key {excerpt(key)} is there twice, with values of different types", 0)
        entries[key] = value
    return object_of(entries)


def _number(text: str) -> Value:
    if (amount := numbers.parse(text)) is None:
        _not_a_number(text)
    return number(amount)


def _not_a_number(text: str) -> NoReturn:
    raise FunctionError(f"{excerpt(text)} is not a number that JSON can hold", 0)


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=_number, parse_int=_number, parse_constant=_not_a_number
)

FUNCTIONS: FunctionTable = {
    "jsondecode": Function((Parameter("str", STRING),), _decoded_type, _jsondecode, never_null=False),
    "jsonencode": Function(
        (Parameter("val", allow_null=True, allow_unknown=True, allow_dynamic=True),), STRING, _jsonencode
    ),
}
