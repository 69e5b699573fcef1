"""The defaults of `optional()` attributes, which are filled in before a value is converted."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from varstack.engine.budget import Budget
from varstack.engine.values.types import Type
from varstack.engine.values.value import Value


@dataclass(frozen=True, slots=True)
class Defaults:
    """The defaults inside one type constraint.

    `values` holds an object's own, each already converted to its attribute's type. `children` holds
    those further in: by attribute name, by a tuple's position as text, or under "" for a collection's elements.
    """

    type: Type
    values: Mapping[str, Value] = field(default_factory=dict)
    children: Mapping[str, "Defaults"] = field(default_factory=dict)


def apply_defaults(value: Value, defaults: Defaults, budget: Budget) -> Value:
    """The value with each missing or null attribute on its default. What does not fit is left to conversion."""
    raise NotImplementedError
