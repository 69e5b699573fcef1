"""The order in which unlike types are tried as the common one."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from varstack.engine.budget import Budget
from varstack.engine.values.types import DYNAMIC, ObjectType, Type

_MORE_GENERAL = {
    ("string", "number"),
    ("string", "bool"),
    ("list", "tuple"),
    ("list", "set"),
    ("tuple", "set"),
    ("map", "object"),
}


def by_preference(types: Sequence[Type], budget: Budget) -> Iterator[Type]:
    """Each type before those that it is more general than, and otherwise in the order given."""
    budget.charge_steps(len(types) * sum(type_.size for type_ in types))
    order = TopologicalSorter[int](dict.fromkeys(range(len(types)), ()))
    for (first, one), (second, other) in itertools.combinations(enumerate(types), 2):
        if (comparison := _compare(one, other)) < 0:
            order.add(second, first)
        elif comparison > 0:
            order.add(first, second)
    # Types caught in a cycle of preferences are never ready, and so never tried.
    with contextlib.suppress(CycleError):
        order.prepare()
    while ready := order.get_ready():
        yield from (types[position] for position in ready)
        order.done(*ready)


def _compare(one: Type, other: Type) -> int:
    """Negative if `one` is preferred, positive if `other` is, and zero if neither."""
    if one is DYNAMIC or other is DYNAMIC:
        return (one is DYNAMIC) - (other is DYNAMIC)
    if one.kind != other.kind:
        return ((other.kind, one.kind) in _MORE_GENERAL) - ((one.kind, other.kind) in _MORE_GENERAL)
    if len(one.parts) != len(other.parts):
        return 0
    if (
        isinstance(one, ObjectType)
        and isinstance(other, ObjectType)
        and one.attributes.keys() != other.attributes.keys()
    ):
        return 0
    return sum(set(map(_compare, one.parts, other.parts)))
