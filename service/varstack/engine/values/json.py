"""Values from and to plain JSON, with every digit."""

import json
import re
from decimal import Decimal
from json.encoder import encode_basestring
from typing import TypeAlias

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity
from varstack.engine.limits import DEFAULT_LIMITS, Limits
from varstack.engine.values import numbers
from varstack.engine.values.types import BOOL, MAPPING_TYPES, NUMBER, STRING
from varstack.engine.values.value import NULL, Value, boolean, number, object_of, string, tuple_of

Json: TypeAlias = "bool | int | Decimal | str | list[Json] | dict[str, Json] | None"

# Unicode's Prepend class: each of these makes one grapheme cluster with the character after it.
PREPENDED = re.compile(
    r"[\u0600-\u0605\u06dd\u070f\u0890\u0891\u08e2\u0d4e\U000110bd\U000110cd\U000111c2\U000111c3"
    r"\U0001193f\U00011941\U00011a3a\U00011a84-\U00011a89\U00011d46\U00011f02]"
)


def from_json(data: Json, limits: Limits) -> Value:
    """Arrays become tuples and objects become objects. Raises DiagnosticError, quoting nothing."""
    if isinstance(data, str) and len(data) < limits.evaluation_bytes // 8:
        return string(_well_formed(data))
    return Budget(limits).admit(_Reader(limits).read(data, 1))


class _Reader:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        # The densest JSON repeats a few short numbers, which then share one value.
        self._numbers: dict[int | str, Value] = {}

    def read(self, data: Json, depth: int) -> Value:
        if isinstance(data, str):
            return string(_well_formed(data))
        if data is None or isinstance(data, bool):
            return NULL if data is None else boolean(data)
        if isinstance(data, int | Decimal):
            spelling = data if isinstance(data, int) else str(data)
            if (known := self._numbers.get(spelling)) is None:
                known = self._numbers[spelling] = _number(spelling)
            return known
        if depth > self._limits.nesting:
            raise self._limits.exceeded("nesting", "a value is nested too deeply")
        if isinstance(data, list):
            return tuple_of([self.read(part, depth + 1) for part in data])
        return object_of({_well_formed(key): self.read(part, depth + 1) for key, part in data.items()})


def _number(spelling: int | str) -> Value:
    if isinstance(spelling, int):
        return number(numbers.from_int(spelling, numbers.LITERAL_PRECISION))
    if (amount := numbers.parse(spelling)) is None:
        raise invalid_value("a number in JSON must be finite")
    return number(amount)


def _well_formed(text: str) -> str:
    """The text with each half of a surrogate pair replaced by U+FFFD, as in Terraform."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def encode_json(value: Value, limits: Limits = DEFAULT_LIMITS) -> str:
    """Compact JSON with Terraform's digits. Marks are ignored: redaction is the caller's.

    Raises DiagnosticError (`invalid_value`) if a part is unknown or infinite.
    """
    text = plain_json(value, limits)
    # Terraform reads a JSON file by grapheme clusters, and would miss a quote after one of these.
    return text if text.isascii() else PREPENDED.sub(lambda match: json.dumps(match[0])[1:-1], text)


def plain_json(value: Value, limits: Limits) -> str:
    """As `encode_json`, with only the escapes that JSON itself asks for."""
    if not value.is_wholly_known:
        raise invalid_value("the value is not known until Terraform applies the plan")
    return _encode(Budget(limits).admit(value))


def _encode(value: Value) -> str:
    type_, data = value.type, value.data
    if data is None:
        return "null"
    if type_ is STRING:
        return encode_basestring(data)
    if type_ is BOOL:
        return "true" if data else "false"
    if type_ is NUMBER:
        if numbers.is_infinite(data):
            raise invalid_value("the value holds an infinite number, which JSON cannot express")
        return numbers.to_text(data)
    if isinstance(type_, MAPPING_TYPES):
        return f"{{{','.join([f'{encode_basestring(key)}:{_encode(part)}' for key, part in data.items()])}}}"
    return f"[{','.join([_encode(part) for part in data])}]"


def invalid_value(summary: str) -> DiagnosticError:
    return DiagnosticError(Diagnostic(Severity.ERROR, DiagnosticCode.INVALID_VALUE, summary))
