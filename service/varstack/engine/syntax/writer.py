"""Values as HCL that Terraform reads back as the same values, laid out as `terraform fmt` would.

Marks are ignored: redaction is the caller's. An unknown value raises DiagnosticError (`invalid_value`).
"""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby

from varstack.engine.budget import Budget
from varstack.engine.limits import DEFAULT_LIMITS, Limits
from varstack.engine.syntax.literals import ESCAPES
from varstack.engine.syntax.names import is_name
from varstack.engine.values import numbers
from varstack.engine.values.json import invalid_value
from varstack.engine.values.types import BOOL, MAPPING_TYPES, NUMBER, STRING
from varstack.engine.values.value import Value

_INDENT = "  "
_LONGEST_INLINE_LIST = 80
# Past these, indentation and padding would let a small value fill memory.
_DEEPEST_INDENT = 12
_WIDEST_PADDING = 100

_KEYWORDS = frozenset({"for", "null", "true", "false"})
_SPELLINGS = {character: f"\\{letter}" for letter, character in ESCAPES.items()} | {"${": "$${", "%{": "%%{"}
_MAY_NEED_ESCAPE = re.compile(r'[$%]\{|["\\]|[^ -~]')


def write_tfvars(values: Mapping[str, Value], limits: Limits = DEFAULT_LIMITS) -> str:
    """A `.tfvars` file, in the order given."""
    if not all(map(is_name, values)):
        raise invalid_value("a tfvars file can only set names that are made of letters, digits, _ and -")
    return _assignments([(name, write_expression(value, limits)) for name, value in values.items()], "")


def write_expression(value: Value, limits: Limits = DEFAULT_LIMITS) -> str:
    if not value.is_wholly_known:
        raise invalid_value("the value is not known until Terraform applies the plan")
    return _write(Budget(limits).admit(value), 0)


def _write(value: Value, depth: int) -> str:
    if value.is_null:
        return "null"
    if value.type is STRING:
        return _quoted(value.text)
    if value.type is BOOL:
        return "true" if value.truth else "false"
    if value.type is NUMBER:
        if numbers.is_infinite(value.number):
            return "1 / 0" if value.number > 0 else "-1 / 0"
        return numbers.to_text(value.number)
    return _object(value, depth) if isinstance(value.type, MAPPING_TYPES) else _list(value, depth)


def _list(value: Value, depth: int) -> str:
    items = [_write(element, depth + 1) for element in value.elements]
    inline = f"[{', '.join(items)}]"
    if depth >= _DEEPEST_INDENT or (len(inline) <= _LONGEST_INLINE_LIST and "\n" not in inline):
        return inline
    indent = _INDENT * depth
    return "[\n" + "".join(f"{indent}{_INDENT}{item},\n" for item in items) + f"{indent}]"


def _object(value: Value, depth: int) -> str:
    items = [(_key(key), _write(part, depth + 1)) for key, part in value.entries.items()]
    if not items:
        return "{}"
    if depth >= _DEEPEST_INDENT:
        return "{ " + ", ".join(f"{key} = {text}" for key, text in items) + " }"
    return "{\n" + _assignments(items, _INDENT * (depth + 1)) + _INDENT * depth + "}"


def _assignments(items: Iterable[tuple[str, str]], indent: str) -> str:
    """A line for each, with the `=` of neighbouring one-line values in a column."""
    lines = []
    for is_multiline, group in groupby(items, lambda item: "\n" in item[1]):
        run = list(group)
        column = 0 if is_multiline else min(max(len(key) for key, _ in run), _WIDEST_PADDING)
        lines += [f"{indent}{key.ljust(column)} = {text}\n" for key, text in run]
    return "".join(lines)


def _key(key: str) -> str:
    # Which other letters may stand bare depends on the reader's version of Unicode.
    return key if key.isascii() and is_name(key) and key not in _KEYWORDS else _quoted(key)


def _quoted(text: str) -> str:
    return f'"{_MAY_NEED_ESCAPE.sub(_escape, text)}"'


def _escape(match: re.Match[str]) -> str:
    text = match[0]
    if text in _SPELLINGS:
        return _SPELLINGS[text]
    if text.isprintable():
        return text
    return f"\\u{ord(text):04x}" if ord(text) <= 0xFFFF else f"\\U{ord(text):08x}"
