"""`csvdecode`. Python's `csv` would accept stray quotes and end a record at a lone carriage return."""

import re
from collections.abc import Iterator

from varstack.engine.functions.signature import FunctionError, FunctionTable, Invocation
from varstack.engine.functions.textual import of_strings
from varstack.engine.values.types import DYNAMIC, STRING, ObjectType
from varstack.engine.values.value import Value, list_of, normalize, object_of, string

_FIELD = re.compile(r'(?:"(?P<quoted>(?:[^"]++|"")*+)"|(?P<bare>[^",\n]*+))(?P<end>,|\n++|\Z)')
_STEPS_PER_FIELD = 2


def _records(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's offset and fields. Empty lines are skipped."""
    start = position = len(text) - len(text.lstrip("\n"))
    fields: list[str] = []
    while fields or position < len(text):
        if (field := _FIELD.match(text, position)) is None:
            raise _malformed(
                text, position, "has a stray quote; quote the whole field and double those in it"
            )
        fields.append(field["bare"] if field["quoted"] is None else field["quoted"].replace('""', '"'))
        position = field.end()
        if field["end"] != ",":
            yield start, fields
            start, fields = position, []


def _malformed(text: str, position: int, problem: str) -> FunctionError:
    line = text.count("\n", 0, position) + 1
    return FunctionError(f"line {line} of the CSV {problem}", 0)


def _csvdecode(call: Invocation, source: Value) -> Value:
    text = source.text.removesuffix("\r").replace("\r\n", "\n")
    most_values = text.count(",") + 2 * text.count("\n") + 1
    call.budget.charge_values(most_values)
    call.budget.charge_steps(most_values * _STEPS_PER_FIELD)
    call.budget.charge_bytes(source.size)
    records = _records(text)
    if (header := next(records, None)) is None:
        raise FunctionError("the CSV needs a first line that names its columns", 0)
    names = [normalize(name) for name in header[1]]
    if len(set(names)) < len(names):
        raise _malformed(text, header[0], "names a column twice")
    rows = []
    for position, fields in records:
        if len(fields) != len(names):
            raise _malformed(text, position, f"should have {len(names)} fields, but has {len(fields)}")
        call.budget.charge_bytes(sum(map(len, names)))
        rows.append(object_of(dict(zip(names, map(string, fields), strict=True))))
    return list_of(ObjectType(dict.fromkeys(names, STRING)), rows)


FUNCTIONS: FunctionTable = {"csvdecode": of_strings(_csvdecode, "str", returns=DYNAMIC)}
