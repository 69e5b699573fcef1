"""Checks and readings of arguments that the families of functions share."""

from collections.abc import Iterable, Sequence
from types import UnionType

from varstack.engine.functions.signature import FunctionError, Parameter
from varstack.engine.values import numbers
from varstack.engine.values.marks import NO_MARKS, Marks
from varstack.engine.values.types import (
    DYNAMIC,
    CollectionType,
    ListType,
    MapType,
    ObjectType,
    SetType,
    TupleType,
    Type,
    describe,
)
from varstack.engine.values.value import Value

INDEXED = ListType | TupleType
SEQUENCE = ListType | SetType | TupleType
MAPPING = MapType | ObjectType
_NAMES = {INDEXED: "a list or a tuple", SEQUENCE: "a list, a set or a tuple", MAPPING: "a map or an object"}


def container(name: str, type_: Type = DYNAMIC, *, allow_unknown: bool = False) -> Parameter:
    """A parameter whose parts are only counted, picked or rearranged, and so keep their own marks."""
    return Parameter(name, type_, allow_unknown=allow_unknown, allow_marked=True, shallow=True)


def anything(name: str) -> Parameter:
    """A parameter that takes every value as it is."""
    return Parameter(
        name, allow_null=True, allow_unknown=True, allow_dynamic=True, allow_marked=True, shallow=True
    )


def require(kinds: UnionType, value: Value, position: int = 0) -> None:
    """Raise FunctionError unless the value is INDEXED, a SEQUENCE or a MAPPING, as `kinds` asks."""
    if not isinstance(value.type, kinds):
        raise FunctionError(f"it must be {_NAMES[kinds]}, but it is {describe(value.type)}", position)


def whole_number(argument: Value, position: int) -> int:
    whole = numbers.to_int(argument.number)
    if whole is None:
        raise FunctionError("it must be a whole number that fits in 64 bits", position)
    return whole


def own_marks(values: Iterable[Value]) -> Marks:
    """The marks of the values themselves, without those of their parts."""
    return NO_MARKS.union(*{value.marks for value in values})


def element_type(collection: Value) -> Type:
    """The element type of a list, a set or a map. For any other value it is `any`."""
    return collection.type.element if isinstance(collection.type, CollectionType) else DYNAMIC


def length_range(collection: Value) -> tuple[int, int | None]:
    """The fewest and the most parts that a container can turn out to have. None is no bound."""
    type_ = collection.type
    if isinstance(type_, TupleType):
        return len(type_.elements), len(type_.elements)
    if isinstance(type_, ObjectType):
        return len(type_.attributes), len(type_.attributes)
    if not collection.is_known:
        return collection.refinement.min_length, collection.refinement.max_length
    count = len(collection.parts)
    may_coincide = isinstance(type_, SetType) and not collection.is_wholly_known
    return 1 if may_coincide else count, count


def has_known_length(collection: Value) -> bool:
    fewest, most = length_range(collection)
    return collection.is_known and fewest == most


def uniform_type(elements: Sequence[Value]) -> Type:
    """The one type of all the values. Converting to a type with `any` in it may have left them unlike."""
    type_ = elements[0].type
    if any(element.type != type_ for element in elements):
        raise FunctionError("the elements cannot be given one type")
    return type_
