"""The range of what a value may turn out to be, whether it is known or not."""

from varstack.engine.values import numbers
from varstack.engine.values.numbers import Number
from varstack.engine.values.refinement import NOT_NULL, UNREFINED, Bound, Refinement
from varstack.engine.values.types import (
    NUMBER,
    STRING,
    CollectionType,
    ObjectType,
    SetType,
    TupleType,
    conforms,
)
from varstack.engine.values.value import Value, integer, unknown

_LONGEST = 2**63 - 1


def range_of(value: Value) -> Refinement:
    """An unknown's refinement, or the tightest one that describes a known value."""
    if not value.is_known:
        return value.refinement
    if value.is_null:
        return UNREFINED
    if value.type is STRING:
        return Refinement(not_null=True, prefix=value.text)
    if value.type is NUMBER:
        return Refinement(not_null=True, lower=Bound(value.number), upper=Bound(value.number))
    if isinstance(value.type, CollectionType) and has_known_length(value):
        return Refinement(not_null=True, min_length=len(value.parts), max_length=len(value.parts))
    return NOT_NULL


def has_known_length(value: Value) -> bool:
    """Whether a known container's length is known.

    A set's unknown elements may yet turn out equal to others.
    """
    return value.is_wholly_known or not isinstance(value.type, SetType) or len(value.parts) == 1


def length_of(value: Value) -> Value:
    """How many parts a container that is not null has, without marks. If unknown, it is bounded."""
    if isinstance(value.type, TupleType | ObjectType):
        return integer(len(value.type.parts))
    if value.is_known and has_known_length(value):
        return integer(len(value.parts))
    least, most = _length_bounds(value)
    lower, upper = Bound(numbers.from_int(least)), Bound(numbers.from_int(most))
    return unknown(NUMBER, Refinement(not_null=True, lower=lower, upper=upper))


def _length_bounds(collection: Value) -> tuple[int, int]:
    if collection.is_known:
        count = len(collection.parts)
        return (count if has_known_length(collection) else 1), count
    most = collection.refinement.max_length
    return collection.refinement.min_length, _LONGEST if most is None else most


def rules_out(pending: Value, candidate: Value) -> bool:
    """Whether the unknown value `pending` cannot turn out to be the known value `candidate`."""
    refinement = pending.refinement
    if candidate.is_null:
        return refinement.not_null
    if not conforms(candidate.type, pending.type):
        return True
    if candidate.type is STRING:
        return not candidate.text.startswith(refinement.prefix)
    if candidate.type is NUMBER:
        return not _within(candidate.number, refinement.lower, refinement.upper)
    if isinstance(pending.type, CollectionType):
        (least, most), (fewest, largest) = _length_bounds(pending), _length_bounds(candidate)
        return largest < least or fewest > most
    return False


def _within(number: Number, lower: Bound | None, upper: Bound | None) -> bool:
    above = lower is None or number > lower.number or (lower.inclusive and number == lower.number)
    below = upper is None or number < upper.number or (upper.inclusive and number == upper.number)
    return above and below


def either(one: Value, other: Value) -> Refinement:
    """What holds of a value that will be one of the two."""
    first, second = range_of(one), range_of(other)
    not_null = first.not_null and second.not_null
    if one.type != other.type:
        return Refinement(not_null=not_null)
    lower = upper = most = None
    if first.lower and second.lower:
        # Equal bounds may differ in sign or precision, and then Terraform keeps the second's.
        lower = min(second.lower, first.lower, key=lambda bound: (bound.number, not bound.inclusive))
    if first.upper and second.upper:
        upper = max(second.upper, first.upper, key=lambda bound: (bound.number, bound.inclusive))
    if first.max_length is not None and second.max_length is not None:
        most = max(first.max_length, second.max_length)
    return Refinement(not_null, "", lower, upper, min(first.min_length, second.min_length), most)
