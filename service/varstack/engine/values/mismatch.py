"""Why and where a value does not fit a type, and what a conversion leaves out."""

from collections.abc import Iterator
from dataclasses import dataclass
from json.encoder import encode_basestring

from varstack.engine.budget import Budget
from varstack.engine.suggestions import nearest
from varstack.engine.values.coercion import coerce
from varstack.engine.values.types import (
    BOOL,
    MAPPING_TYPES,
    NUMBER,
    SEQUENCE_TYPES,
    STRING,
    CollectionType,
    MapType,
    ObjectType,
    TupleType,
    Type,
    describe,
    is_bare_name,
)
from varstack.engine.values.value import Value

_HIDDEN_KEY = "[*]"
_LONGEST_KEY = 200
_SUGGESTION_STEPS = 30
_WRONG_TEXT: dict[Type, str] = {
    NUMBER: "must be a number, but it is a string that does not spell one",
    BOOL: 'must be a bool, but it is a string other than "true" and "false"',
}


@dataclass(frozen=True, slots=True)
class Mismatch:
    """One place where a value doesn't fit its type.

    `path` goes after the value's name: `[2].cidr`, or "" for the value itself.

    A key inside a concealed value is written `[*]`, unless the type declares it. `cause` is a predicate
    that quotes no value: "must be a string, but it is a list".
    """

    path: str
    cause: str

    def describe(self, name: str) -> str:
        """A sentence about the variable `name`."""
        return f"{name}{self.path} {self.cause}"

    def describe_within(self, subject: str) -> str:
        """A sentence about a value that has no name, such as "the argument"."""
        return f"{subject}, at {self.path}, {self.cause}" if self.path else f"{subject} {self.cause}"


@dataclass(frozen=True, slots=True)
class DroppedAttribute:
    """An attribute that the object type lacks. `path` ends in its name, or in `[*]` if that is concealed.

    `nearest` is the most similar attribute of the type, if one is similar and the name is not concealed.
    """

    path: str
    nearest: str | None


def mismatches(value: Value, target: Type, budget: Budget, path: str = "") -> Iterator[Mismatch]:
    """The deepest places at which a value that cannot be converted goes wrong. There is at least one."""
    mismatched = False
    if isinstance(target, ObjectType) and isinstance(value.data, dict):
        for name in target.attributes:
            if name not in value.data and name not in target.optional:
                mismatched = True
                yield Mismatch(path + _attribute_step(name), "is required, but it is missing")
    for step, part, wanted in _places(value, target, budget):
        if coerce(part, wanted, budget) is None:
            mismatched = True
            yield from mismatches(part, wanted, budget, path + step)
    if not mismatched:
        yield Mismatch(path, _cause(value, target))


def _cause(value: Value, target: Type) -> str:
    source = value.type
    if source is STRING and target in _WRONG_TEXT:
        return _WRONG_TEXT[target]
    if (
        isinstance(source, TupleType)
        and isinstance(target, TupleType)
        and len(source.parts) != len(target.parts)
    ):
        wanted = f"must have exactly {len(target.parts)} element{'' if len(target.parts) == 1 else 's'}"
        return wanted if value.marks else f"{wanted}, but it has {len(source.parts)}"
    if not _same_family(source, target):
        # People write a list as [...], and seldom know that to Terraform it is a tuple.
        written = "a list" if isinstance(source, TupleType) else describe(source)
        return f"must be {describe(target)}, but it is {written}"
    if value.parts:
        return f"must be {describe(target)}, but its elements have no type in common"
    return f"must be {describe(target)} of another type than it has"


def _same_family(source: Type, target: Type) -> bool:
    if isinstance(target, TupleType):
        return isinstance(source, TupleType)
    return any(
        isinstance(source, kinds) and isinstance(target, kinds) for kinds in (SEQUENCE_TYPES, MAPPING_TYPES)
    )


def dropped_attributes(
    value: Value, target: Type, budget: Budget, path: str = ""
) -> Iterator[DroppedAttribute]:
    if isinstance(target, ObjectType) and isinstance(value.data, dict):
        extra = [name for name in value.data if name not in target.attributes]
        if extra and value.marks:
            yield DroppedAttribute(path + _HIDDEN_KEY, None)
        for name in () if value.marks else extra:
            budget.charge_steps(_SUGGESTION_STEPS * len(target.attributes))
            yield DroppedAttribute(path + _attribute_step(name), nearest(name, target.attributes))
    if target.depth > 1:
        for step, part, wanted in _places(value, target, budget):
            if wanted.depth:
                yield from dropped_attributes(part, wanted, budget, path + step)


def _places(value: Value, target: Type, budget: Budget) -> Iterator[tuple[str, Value, Type]]:
    """Each part that the type has a place for, with its container's marks, between its step and its type."""
    if not value.parts or not _same_family(value.type, target):
        return
    budget.charge_steps(len(value.parts))
    marks = value.marks
    if isinstance(target, ObjectType):
        for name, part in value.entries.items():
            if name in target.attributes:
                yield _attribute_step(name), part.with_marks(marks), target.attributes[name]
    elif isinstance(target, MapType):
        for key, part in value.entries.items():
            yield _HIDDEN_KEY if marks else _key_step(key), part.with_marks(marks), target.element
    elif isinstance(target, CollectionType):
        for index, part in enumerate(value.elements):
            yield f"[{index}]", part.with_marks(marks), target.element
    elif len(target.parts) == len(value.parts):
        for index, (part, wanted) in enumerate(zip(value.parts, target.parts, strict=True)):
            yield f"[{index}]", part.with_marks(marks), wanted


def _attribute_step(name: str) -> str:
    return f".{name}" if len(name) <= _LONGEST_KEY and is_bare_name(name) else _key_step(name)


def _key_step(key: str) -> str:
    return f"[{quote(key)}]"


def quote(text: str) -> str:
    """Text in quotes for a message, cut short if it is long."""
    return encode_basestring(text if len(text) <= _LONGEST_KEY else f"{text[:_LONGEST_KEY]}…")
