"""A value of the Terraform language: immutable, typed, and perhaps null, unknown or marked."""

import unicodedata
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import regex

from varstack.engine.budget import VALUE_BYTES
from varstack.engine.values import numbers
from varstack.engine.values.marks import CONCEALMENT, NO_MARKS, Marks
from varstack.engine.values.numbers import Number
from varstack.engine.values.refinement import UNREFINED, Refinement
from varstack.engine.values.types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    CollectionType,
    ListType,
    MapType,
    ObjectType,
    SetType,
    TupleType,
    Type,
)

# Sorting a run of combining marks is quadratic. Go breaks a run after 30 with a joiner, and so do we.
_LONG_RUN_OF_MARKS = regex.compile(r"[\P{ccc=0}\u0f73\u0f75\u0f81]{30}(?=[\P{ccc=0}\u0f73\u0f75\u0f81])")


class Value:
    """A Terraform value. Build one with the functions below, or `sets.set_of`.

    `size` is the bytes that it would take if no part were shared, so it also bounds the work of a walk.
    `marks` are the value's own; `deep_marks` add those of everything inside. The parts that `elements`
    and `entries` give do not carry their container's marks.

    `==` says whether two values are the same in type and content, marks aside. The language's own
    operator, whose answer may be unknown, is `equality.equals`.
    """

    __slots__ = ("data", "deep_marks", "is_known", "is_wholly_known", "marks", "size", "type")

    def __init__(self, type_: Type, data: Any, size: int = VALUE_BYTES) -> None:
        self.type = type_
        self.data = data
        self.size = size
        self.marks = self.deep_marks = NO_MARKS
        self.is_known = self.is_wholly_known = True

    @property
    def is_null(self) -> bool:
        return self.data is None

    @property
    def concealed(self) -> bool:
        """Whether any mark is anywhere inside, so that the value may not be shown."""
        return bool(self.deep_marks)

    @property
    def text(self) -> str:
        """The content of a known string that is not null. The next four are alike."""
        text: str = self.data
        return text

    @property
    def number(self) -> Number:
        number: Number = self.data
        return number

    @property
    def truth(self) -> bool:
        truth: bool = self.data
        return truth

    @property
    def elements(self) -> tuple["Value", ...]:
        """The elements of a list, a tuple or a set, in Terraform's order."""
        elements: tuple[Value, ...] = self.data
        return elements

    @property
    def entries(self) -> Mapping[str, "Value"]:
        """The entries of a map or an object, in the order of the keys."""
        entries: Mapping[str, Value] = self.data
        return entries

    @property
    def parts(self) -> Collection["Value"]:
        """The values directly inside, for a value of any kind."""
        data = self.data
        return data if isinstance(data, tuple) else data.values() if isinstance(data, dict) else ()

    @property
    def refinement(self) -> Refinement:
        """What is known of an unknown value."""
        refinement: Refinement = self.data
        return refinement

    def with_marks(self, marks: Marks) -> "Value":
        """The value with `marks` as well as its own."""
        if marks <= self.marks:
            return self
        return self._marked(marks | self.marks if self.marks else marks, marks | self.deep_marks)

    def conceal(self) -> "Value":
        return self.with_marks(CONCEALMENT)

    def unmarked(self) -> "Value":
        """The value without its own marks. Its parts keep theirs."""
        if not self.marks:
            return self
        return self._marked(NO_MARKS, NO_MARKS.union(*(part.deep_marks for part in self.parts)))

    def deeply_unmarked(self, marks: Marks | None = None) -> "Value":
        """The value with `marks` (by default all) removed at every depth."""
        marks = self.deep_marks if marks is None else marks
        if marks.isdisjoint(self.deep_marks):
            return self
        plain = self._marked(self.marks - marks, self.deep_marks - marks)
        if isinstance(self.data, tuple):
            plain.data = tuple([part.deeply_unmarked(marks) for part in self.data])
        elif isinstance(self.data, dict):
            plain.data = {key: part.deeply_unmarked(marks) for key, part in self.data.items()}
        return plain

    def _marked(self, marks: Marks, deep_marks: Marks) -> "Value":
        copy = Value(self.type, self.data, self.size)
        copy.marks, copy.deep_marks = marks, marks if marks == deep_marks else deep_marks
        copy.is_known, copy.is_wholly_known = self.is_known, self.is_wholly_known
        return copy

    def identity(self) -> Hashable:
        """A key that wholly known values of one type share exactly if they are equal."""
        data = self.data
        if isinstance(data, tuple):
            return tuple([part.identity() for part in data])
        if isinstance(data, dict):
            return tuple([(key, part.identity()) for key, part in data.items()])
        is_number = self.type is NUMBER and self.is_known and data is not None
        key: Hashable = numbers.identity(data) if is_number else data
        return key

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Value):
            return NotImplemented
        return self is other or (self.type == other.type and self.identity() == other.identity())

    def __hash__(self) -> int:
        return hash(self.identity())

    def __repr__(self) -> str:
        if self.marks:
            return "<redacted>"
        if not self.is_known or self.is_null:
            return f"<{'null' if self.is_null else 'unknown'} {self.type.kind}>"
        return f"<{self.type.kind} {numbers.to_text(self.data) if self.type is NUMBER else repr(self.data)}>"


def normalize(text: str) -> str:
    """The text in Unicode's NFC, as every string, key and attribute name is."""
    if text.isascii():
        return text
    return unicodedata.normalize(
        "NFC", _LONG_RUN_OF_MARKS.sub("\\g<0>\u034f", text) if len(text) > 30 else text
    )


def string(text: str) -> Value:
    if text.isascii():
        return Value(STRING, text, VALUE_BYTES + len(text))
    text = normalize(text)
    return Value(STRING, text, VALUE_BYTES + text_bytes(text))


def text_bytes(text: str) -> int:
    """At most what Python takes to hold the text."""
    return len(text) if text.isascii() else 4 * len(text)


def number(amount: Number) -> Value:
    size = VALUE_BYTES + numbers.printed_zeros(amount)
    if amount.precision > numbers.LITERAL_PRECISION:
        size += VALUE_BYTES * numbers.arithmetic_steps(amount)
    return Value(NUMBER, amount, size)


def integer(whole: int) -> Value:
    """A count or an index, with the 64 bits of precision that Terraform gives those."""
    return Value(NUMBER, numbers.from_int(whole))


def boolean(truth: bool) -> Value:
    return TRUE if truth else FALSE


def null(type_: Type = DYNAMIC) -> Value:
    return Value(type_, None) if type_.depth else _KEYWORD_NULLS[type_]


def unknown(type_: Type = DYNAMIC, refinement: Refinement = UNREFINED) -> Value:
    """A value that is not known yet, unless the refinement leaves only one shape that it can have."""
    if type_ is DYNAMIC:
        refinement = UNREFINED
    if refinement.not_null and (settled := _settled(type_, refinement)) is not None:
        return settled
    value = Value(type_, refinement, VALUE_BYTES + len(refinement.prefix))
    value.is_known = value.is_wholly_known = False
    return value


def _settled(type_: Type, refinement: Refinement) -> Value | None:
    lower, length = refinement.lower, refinement.min_length
    if lower is not None and lower.inclusive and lower == refinement.upper:
        return number(lower.number)
    if not isinstance(type_, CollectionType) or length != refinement.max_length:
        return None
    if isinstance(type_, MapType):
        return None if length else assemble(type_, {})
    if isinstance(type_, SetType) and length > 1:
        return None
    return assemble(type_, (unknown(type_.element),) * length)


def not_null(value: Value) -> Value:
    """The value, promised not to turn out null if it is unknown."""
    if value.is_known or value.refinement.not_null:
        return value
    return unknown(value.type, replace(value.refinement, not_null=True)).with_marks(value.marks)


def list_of(element_type: Type, elements: Iterable[Value]) -> Value:
    """A list. Each element must have `element_type`."""
    return assemble(ListType(element_type), tuple(elements))


def tuple_of(elements: Iterable[Value]) -> Value:
    parts = tuple(elements)
    return assemble(TupleType([part.type for part in parts]), parts) if parts else _EMPTY_TUPLE


def map_of(element_type: Type, entries: Mapping[str, Value]) -> Value:
    """A map. Each entry must have `element_type`."""
    return assemble(MapType(element_type), _in_key_order(entries))


def object_of(entries: Mapping[str, Value]) -> Value:
    if not entries:
        return _EMPTY_OBJECT
    parts = _in_key_order(entries)
    return assemble(ObjectType({name: part.type for name, part in parts.items()}), parts)


def _in_key_order(entries: Mapping[str, Value]) -> dict[str, Value]:
    if not all(map(str.isascii, entries)):
        entries = {normalize(key): part for key, part in entries.items()}
    return {key: entries[key] for key in sorted(entries)}


def assemble(type_: Type, parts: tuple[Value, ...] | dict[str, Value]) -> Value:
    """A container of parts that are already of the right types and in the right order."""
    value = Value(type_, parts)
    size = VALUE_BYTES if isinstance(parts, tuple) else VALUE_BYTES + sum(map(len, parts))
    for part in parts if isinstance(parts, tuple) else parts.values():
        size += part.size
        if part.deep_marks:
            value.deep_marks |= part.deep_marks
        if not part.is_wholly_known:
            value.is_wholly_known = False
    value.size = size
    return value


TRUE = Value(BOOL, True)
FALSE = Value(BOOL, False)
_KEYWORD_NULLS: dict[Type, Value] = {type_: Value(type_, None) for type_ in (STRING, NUMBER, BOOL, DYNAMIC)}
_EMPTY_TUPLE = assemble(TupleType(()), ())
_EMPTY_OBJECT = assemble(ObjectType({}), {})
NULL = null()
UNKNOWN = unknown()
