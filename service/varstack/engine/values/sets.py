"""Sets: which elements count as one, and the order in which Terraform gives them."""

from collections.abc import Hashable, Iterable
from typing import Any

from varstack.engine.values.marks import NO_MARKS
from varstack.engine.values.numbers import Number
from varstack.engine.values.types import BOOL, NUMBER, STRING, MapType, ObjectType, SetType, TupleType, Type
from varstack.engine.values.value import Value, assemble

Membership = tuple[str, Hashable]

_ESCAPES = {
    "\a": r"\a", "\b": r"\b", "\f": r"\f", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\v": r"\v",
    '"': r"\"", "\\": r"\\",
}  # fmt: skip


def set_of(element_type: Type, elements: Iterable[Value]) -> Value:
    """A set. Each element must have `element_type`. Their marks, at any depth, move to the set as a whole.

    An element that is not wholly known may yet differ from every other, so it is always kept.
    """
    marks = NO_MARKS
    distinct: dict[Membership, Value] = {}
    for element in _without_repeats(elements):
        if element.deep_marks:
            marks |= element.deep_marks
            element = element.deeply_unmarked()
        distinct.setdefault(membership(element), element)
    ordered = tuple([element for _, element in sorted(distinct.items(), key=_rank)])
    return assemble(SetType(element_type), ordered).with_marks(marks)


def _without_repeats(elements: Iterable[Value]) -> Iterable[Value]:
    """The elements without repeats of the same object, so that its identity is worked out once."""
    return {id(element) if element.is_wholly_known else object(): element for element in elements}.values()


def membership(element: Value) -> Membership:
    """A key that elements share if a set takes them for one. Zero and minus zero are equal, yet two."""
    fingerprint = _fingerprint(element) if element.type.depth or _is_minus_zero(element) else ""
    return fingerprint, element.identity() if element.is_wholly_known else object()


def _is_minus_zero(element: Value) -> bool:
    return element.type is NUMBER and element.data == 0 and element.number.is_signed()


def _rank(member: tuple[Membership, Value]) -> tuple[int, Any, bool]:
    """An element's sort key: known ones come first, then unknown ones, then null."""
    (fingerprint, _), element = member
    if element.is_null or not element.is_known:
        return (2 if element.is_null else 1), 0, False
    return 0, fingerprint if element.type.depth else element.data, not _is_minus_zero(element)


def _fingerprint(value: Value) -> str:
    """The text by which Terraform hashes a value. Elements that have no natural order sort by it."""
    type_ = value.type
    if value.is_null or not value.is_known:
        return "~" if value.is_null else "?"
    if type_ is STRING:
        return go_quote(value.text)
    if type_ is NUMBER:
        return _ten_digits(value.number)
    if type_ is BOOL:
        return "T" if value.truth else "F"
    if isinstance(type_, MapType):
        inside = "".join([f"{go_quote(key)}:{_fingerprint(part)};" for key, part in value.entries.items()])
        return f"{{{inside}}}"
    inside = "".join([f"{_fingerprint(part)};" for part in value.parts])
    return f"<{inside}>" if isinstance(type_, ObjectType | TupleType) else f"[{inside}]"


def _ten_digits(number: Number) -> str:
    if number.is_infinite():
        return "+Inf" if number > 0 else "-Inf"
    if number.is_zero():
        return "-0" if number.is_signed() else "0"
    digits, point, _ = number.digits(10, 10)
    sign, digits = "-" if number < 0 else "", digits.lstrip("-").rstrip("0")
    if not -4 < point <= 10:
        return f"{sign}{digits[0]}.{digits[1:]}".rstrip(".") + f"e{point - 1:+03}"
    if point <= 0:
        return f"{sign}0.{'0' * -point}{digits}"
    return f"{sign}{digits[:point].ljust(point, '0')}.{digits[point:]}".rstrip(".")


def go_quote(text: str) -> str:
    """The text in double quotes, escaped as by Go's `%q`."""
    if text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    return f'"{"".join(map(_escape, text))}"'


def _escape(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isprintable():
        return character
    code = ord(character)
    return f"\\x{code:02x}" if code < 0x80 else f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"
