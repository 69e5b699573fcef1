"""Which types convert to which, and the one type that several can all be converted to.

Both are judged from types alone, as Terraform does, so converting a particular value can still fail.
"""

from collections.abc import Collection, Iterable, Sequence

from varstack.engine.budget import Budget
from varstack.engine.values.preference import by_preference
from varstack.engine.values.types import (
    DYNAMIC,
    STRING,
    CollectionType,
    Keyword,
    ListType,
    MapType,
    ObjectType,
    SetType,
    TupleType,
    Type,
)


def is_convertible(source: Type, target: Type, budget: Budget) -> bool:
    """Whether some values of `source` can be converted to `target`."""
    if source is target or source is DYNAMIC or target is DYNAMIC:
        return True
    if isinstance(source, Keyword) or isinstance(target, Keyword):
        return isinstance(source, Keyword) and isinstance(target, Keyword) and STRING in (source, target)
    budget.charge_steps(2)
    if isinstance(target, ObjectType):
        return _converts_to_object(source, target, budget)
    if isinstance(target, TupleType):
        return (
            isinstance(source, TupleType)
            and len(source.elements) == len(target.elements)
            and all(
                is_convertible(*pair, budget) for pair in zip(source.elements, target.elements, strict=True)
            )
        )
    if not isinstance(target, CollectionType) or _is_keyed(source) != _is_keyed(target):
        return False
    element = element_target(source, target, budget)
    return element is not None and _takes_all(element, _unshared(source.parts), budget)


def _unshared(types: Iterable[Type]) -> Collection[Type]:
    return {id(type_): type_ for type_ in types}.values()


def _is_keyed(type_: Type) -> bool:
    return isinstance(type_, MapType | ObjectType)


def _converts_to_object(source: Type, target: ObjectType, budget: Budget) -> bool:
    budget.charge_steps(len(target.attributes) // 8)
    for name, wanted in target.attributes.items():
        if isinstance(source, MapType):
            fits = name in target.optional or is_convertible(source.element, wanted, budget)
        elif isinstance(source, ObjectType):
            given = source.attributes.get(name)
            fits = name in target.optional if given is None else is_convertible(given, wanted, budget)
        else:
            return False
        if not fits:
            return False
    return _is_keyed(source)


def element_target(source: Type, target: CollectionType, budget: Budget) -> Type | None:
    """What each part of `source` is converted to on its way into `target`, if there is such a type."""
    budget.charge_steps(len(source.parts) // 8)
    if target.element is not DYNAMIC or isinstance(source, CollectionType) or not source.parts:
        return target.element
    common = unify(source.parts, budget)
    if common is DYNAMIC and isinstance(source, TupleType) and any(p is not DYNAMIC for p in source.parts):
        return None
    return common


def unify(types: Iterable[Type], budget: Budget) -> Type | None:
    """The common type, or None if there is none or there are no types."""
    listed = list(types)
    given = _unshared(listed)
    budget.charge_steps(2 + len(listed) // 8 + sum([type_.size for type_ in given]) // 2)
    distinct = list(dict.fromkeys(given))
    if len(distinct) <= 1:
        return distinct[0] if distinct else None
    budget.charge_steps(4 * len(distinct))
    kinds = {type(type_) for type_ in distinct if type_ is not DYNAMIC}
    if len(kinds) == 1 and Keyword not in kinds:
        return DYNAMIC if DYNAMIC in distinct else _unify_alike(distinct, budget)
    if kinds >= {ObjectType, TupleType}:
        return None
    for collection, structure in ((MapType, ObjectType), (ListType, TupleType)):
        if kinds == {collection, structure} and (common := _unify_mixed(distinct, collection, budget)):
            return common
    return next(
        (type_ for type_ in by_preference(distinct, budget) if _takes_all(type_, distinct, budget)), None
    )


def _takes_all(target: Type, sources: Iterable[Type], budget: Budget) -> bool:
    return all(is_convertible(source, target, budget) for source in sources)


def _unify_alike(types: Sequence[Type], budget: Budget) -> Type | None:
    """Unify types of one kind. Objects or tuples that differ in shape can still meet as a map or a list."""
    first = types[0]
    if isinstance(first, CollectionType):
        return _as_collection(types, type(first), budget)
    if all(_shape(type_) == _shape(first) for type_ in types):
        parts = []
        for column in zip(*(type_.parts for type_ in types), strict=True):
            if (part := unify(column, budget)) is None:
                return None
            parts.append(part)
        common = (
            ObjectType(dict(zip(first.attributes, parts, strict=True)))
            if isinstance(first, ObjectType)
            else TupleType(parts)
        )
        if _takes_all(common, types, budget):
            return common
    return _as_collection(types, MapType if isinstance(first, ObjectType) else ListType, budget)


def _shape(type_: Type) -> object:
    return type_.attributes.keys() if isinstance(type_, ObjectType) else len(type_.parts)


def _as_collection(types: Sequence[Type], collection: type[CollectionType], budget: Budget) -> Type | None:
    element = unify((part for type_ in types for part in type_.parts), budget)
    if element is None:
        return None
    common = collection(element)
    return common if _takes_all(common, types, budget) else None


def _unify_mixed(types: Sequence[Type], collection: type[CollectionType], budget: Budget) -> Type | None:
    """Unify maps with objects, or lists with tuples: the latter are first made one of the former."""
    structures = [type_ for type_ in types if isinstance(type_, ObjectType | TupleType)]
    as_collection = _as_collection(structures, collection, budget)
    if as_collection is None:
        return None
    common = unify((as_collection if isinstance(t, ObjectType | TupleType) else t for t in types), budget)
    return common if isinstance(common, collection) else None


def fill_dynamic(source: Type | None, target: Type, budget: Budget) -> Type:
    """The type of a converted null or unknown: `target`, with what `source` has in place of each `any`."""
    if source is None or source is DYNAMIC or not target.has_dynamic:
        return target
    if target is DYNAMIC:
        return source
    budget.charge_values(1 + len(target.parts))
    if isinstance(target, ListType | SetType | MapType) and _is_keyed(source) == _is_keyed(target):
        return type(target)(fill_dynamic(unify(source.parts, budget), target.element, budget))
    if isinstance(target, ObjectType) and _is_keyed(source):
        given = source.attributes if isinstance(source, ObjectType) else {}
        rest = source.element if isinstance(source, MapType) else None
        return ObjectType(
            {
                name: fill_dynamic(given.get(name, rest), part, budget)
                for name, part in target.attributes.items()
            }
        )
    if isinstance(source, TupleType) and isinstance(target, TupleType) and _shape(source) == _shape(target):
        return TupleType(fill_dynamic(*pair, budget) for pair in zip(source.parts, target.parts, strict=True))
    return target
