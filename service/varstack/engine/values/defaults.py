"""The defaults of `optional()` attributes, which are filled in before a value is converted."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from varstack.engine.budget import Budget
from varstack.engine.values.coercion import coerce
from varstack.engine.values.sets import set_of
from varstack.engine.values.types import MapType, ObjectType, SetType, TupleType, Type
from varstack.engine.values.unification import unify
from varstack.engine.values.value import Value, list_of, map_of, not_null, object_of, tuple_of


@dataclass(frozen=True, slots=True)
class Defaults:
    """The defaults inside one type constraint.

    `values` holds an object's own, each already converted to its attribute's type. `children` holds
    those further in: by attribute name, by a tuple's position as text, or under "" for any element.
    """

    type: Type
    values: Mapping[str, Value] = field(default_factory=dict)
    children: Mapping[str, "Defaults"] = field(default_factory=dict)


def apply_defaults(value: Value, defaults: Defaults, budget: Budget) -> Value:
    """The value with each missing or null attribute on its default. Conversion judges the rest."""
    return budget.admit(_apply(value, defaults, budget))


def _apply(value: Value, defaults: Defaults | None, budget: Budget) -> Value:
    if defaults is None or not (defaults.values or defaults.children):
        return value
    if isinstance(value.data, tuple):
        return _apply_to_elements(value, defaults, budget).with_marks(value.marks)
    if isinstance(value.data, dict):
        return _apply_to_entries(value, defaults, budget).with_marks(value.marks)
    return value


def _apply_to_elements(value: Value, defaults: Defaults, budget: Budget) -> Value:
    budget.charge_references(len(value.parts))
    by_position = isinstance(defaults.type, TupleType)
    parts = [
        _apply(part, defaults.children.get(str(index) if by_position else ""), budget)
        for index, part in enumerate(value.elements)
    ]
    if not parts:
        return value
    unified = None if isinstance(value.type, TupleType) else _of_one_type(parts, budget)
    if unified is None:
        return tuple_of(parts)
    budget.charge_walk(value)
    return (set_of if isinstance(value.type, SetType) else list_of)(unified[0].type, unified)


def _apply_to_entries(value: Value, defaults: Defaults, budget: Budget) -> Value:
    budget.charge_references(2 * (len(value.parts) + len(defaults.values)))
    children, by_name = defaults.children, isinstance(defaults.type, ObjectType)
    entries = {
        key: _apply(part, children.get(key if by_name else ""), budget) for key, part in value.entries.items()
    }
    for name, default in defaults.values.items():
        given = entries.get(name)
        if given is None or given.is_null:
            filled = _apply(default, children.get(name), budget)
            # That the default was taken tells that the concealed value was null.
            entries[name] = filled.conceal() if given is not None and given.marks else filled
        elif not default.is_null:
            entries[name] = not_null(given)
    if not entries:
        return value
    unified = _of_one_type(entries.values(), budget) if isinstance(value.type, MapType) else None
    if unified is None:
        return object_of(entries)
    return map_of(unified[0].type, dict(zip(entries, unified, strict=True)))


def _of_one_type(parts: Collection[Value], budget: Budget) -> list[Value] | None:
    common = unify([part.type for part in parts], budget)
    if common is None:
        return None
    converted = [coerced for part in parts if (coerced := coerce(part, common, budget)) is not None]
    fits = len(converted) == len(parts) and all(part.type == converted[0].type for part in converted)
    return converted if fits else None
