"""The mechanics of conversion. `conversion.py` is the way in, and explains a failure."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from varstack.engine.budget import VALUE_BYTES, Budget
from varstack.engine.values import numbers
from varstack.engine.values.ranges import has_known_length
from varstack.engine.values.refinement import Refinement
from varstack.engine.values.sets import set_of
from varstack.engine.values.types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    CollectionType,
    Keyword,
    ListType,
    MapType,
    ObjectType,
    SetType,
    TupleType,
    Type,
)
from varstack.engine.values.unification import element_target, fill_dynamic, is_convertible, unify
from varstack.engine.values.value import (
    FALSE,
    TRUE,
    Value,
    assemble,
    null,
    number,
    object_of,
    string,
    tuple_of,
    unknown,
)

_TRUTHS = {"true": TRUE, "1": TRUE, "false": FALSE, "0": FALSE}
_TRUE_TEXT, _FALSE_TEXT = string("true"), string("false")


class _UnfitError(Exception):
    """A value cannot be converted, though others of its type can."""


def coerce(value: Value, target: Type, budget: Budget) -> Value | None:
    """The value as `target`, or None."""
    if target is DYNAMIC or value.type is target:
        return value
    budget.charge_steps(1 + min(value.type.size, target.size) // 8)
    if value.type == target.without_optional():
        return value
    if not is_convertible(value.type, target, budget):
        return None
    try:
        return _coerce(value, target, budget)
    except _UnfitError:
        return None


def _coerce(value: Value, target: Type, budget: Budget) -> Value:
    if value.type is target or target is DYNAMIC:
        return value
    if target.depth and value.type.size == target.size:
        budget.charge_steps(target.size // 8)
        if value.type == target:
            return value
    if value.data is None or not value.is_known:
        budget.charge_values(1)
        type_ = fill_dynamic(value.type, target.without_optional(), budget)
        result = null(type_) if value.is_known else unknown(type_, _carried_refinement(value, type_, budget))
    elif isinstance(target, Keyword):
        result = _primitive(value, target, budget)
    elif isinstance(target, CollectionType):
        result = _collection(value, target, budget)
    elif isinstance(target, ObjectType):
        result = _object(value, target, budget)
    else:
        budget.charge_references(len(target.parts))
        result = tuple_of([_coerce(*pair, budget) for pair in zip(value.elements, target.parts, strict=True)])
    return result.with_marks(value.marks) if value.marks else result


def _carried_refinement(value: Value, target: Type, budget: Budget) -> Refinement:
    refinement = Refinement(not_null=value.refinement.not_null)
    if not isinstance(target, CollectionType) or value.type is DYNAMIC:
        return refinement
    least, most = value.refinement.min_length, value.refinement.max_length
    if not isinstance(value.type, CollectionType):
        least = most = len(value.type.parts)
    budget.charge_references(least)
    return replace(
        refinement, min_length=min(least, 1) if isinstance(target, SetType) else least, max_length=most
    )


def _primitive(value: Value, target: Type, budget: Budget) -> Value:
    if target is BOOL:
        if value.text not in _TRUTHS:
            raise _UnfitError
        return _TRUTHS[value.text]
    if value.type is BOOL:
        return _TRUE_TEXT if value.truth else _FALSE_TEXT
    budget.charge_bytes(value.size)
    if target is NUMBER:
        budget.charge_steps(numbers.parsing_steps(value.text))
        if (amount := numbers.parse(value.text)) is None:
            raise _UnfitError
        return number(amount)
    budget.charge_steps(numbers.printing_steps(value.number))
    text = numbers.to_text(value.number)
    budget.charge_steps(len(text) // 8)
    return string(text)


def _object(value: Value, target: ObjectType, budget: Budget) -> Value:
    budget.charge_references(len(target.attributes) + 4)
    given, from_map = value.entries, isinstance(value.type, MapType)
    entries = {}
    for name, wanted in target.attributes.items():
        part = given.get(name)
        if part is None and name in target.optional:
            budget.charge_bytes(VALUE_BYTES if wanted.depth else 0)
            entries[name] = null(wanted.without_optional())
        elif part is None or (from_map and not is_convertible(part.type, wanted, budget)):
            raise _UnfitError
        else:
            entries[name] = _forget_null_marks(_coerce(part, wanted, budget))
    return object_of(entries) if target.has_dynamic else assemble(target.without_optional(), entries)


def _forget_null_marks(part: Value) -> Value:
    """The part without its marks if it is null, since Terraform drops them in some conversions."""
    return part.unmarked().conceal() if part.marks and part.data is None else part


def _collection(value: Value, target: CollectionType, budget: Budget) -> Value:
    source = value.type
    if isinstance(target, ListType) and not has_known_length(value):
        return unknown(fill_dynamic(source, target.without_optional(), budget))
    element = element_target(source, target, budget)
    if element is None:
        raise _UnfitError
    budget.charge_references(len(value.parts))
    parts = _coerce_each(value.parts, element, budget)
    if value.deep_marks and (isinstance(target, SetType) or isinstance(source, ListType | SetType)):
        parts = [_forget_null_marks(part) for part in parts]
    if not parts:
        element = source.element if element is DYNAMIC and isinstance(source, CollectionType) else element
    elif element.has_dynamic:
        if _unifies_again(source, target, element):
            parts = _unified(parts, budget)
        if (element := shared_type(parts)) is None:
            raise _UnfitError
        parts = [_coerce(part, element, budget) if part.type is DYNAMIC else part for part in parts]
    element = element.without_optional()
    if isinstance(target, SetType):
        budget.charge_steps(2 * sum([part.size for part in parts]) // VALUE_BYTES)
        return set_of(element, parts)
    if isinstance(target, MapType):
        return assemble(MapType(element), dict(zip(value.entries, parts, strict=True)))
    return assemble(ListType(element), tuple(parts))


def _coerce_each(parts: Collection[Value], target: Type, budget: Budget) -> list[Value]:
    """Convert each part. One that occurs many times is converted once, and stays shared."""
    unshared = {id(part): part for part in parts}
    converted = {key: _coerce(part, target, budget) for key, part in unshared.items()}
    return [converted[id(part)] for part in parts]


def _unifies_again(source: Type, target: Type, element: Type) -> bool:
    """Whether Terraform seeks a common type once more, after the `any` inside each part has been settled."""
    if isinstance(target, MapType):
        # From a map it seeks one too, but by rules under which parts that differ never meet.
        return isinstance(source, ObjectType) and isinstance(element, CollectionType | ObjectType)
    return isinstance(target, ListType) and isinstance(source, TupleType)


def _unified(parts: Sequence[Value], budget: Budget) -> list[Value]:
    common = unify([part.type for part in parts], budget)
    if common is None:
        raise _UnfitError
    return _coerce_each(parts, common, budget)


def shared_type(parts: Sequence[Value]) -> Type | None:
    """The type that all the parts have, not counting untyped nulls and unknowns, or None if they differ."""
    types = [part.type for part in parts if part.type is not DYNAMIC]
    if not types:
        return DYNAMIC
    return types[0] if types.count(types[0]) == len(types) else None
