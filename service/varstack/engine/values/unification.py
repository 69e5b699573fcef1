"""Finding one type that values of several types can all be converted to."""

from collections.abc import Sequence

from varstack.engine.budget import Budget
from varstack.engine.values.types import Type


def unify(types: Sequence[Type], budget: Budget) -> Type | None:
    """The common type, or None. Converting a particular value to it can still fail."""
    raise NotImplementedError


def is_convertible(source: Type, target: Type, budget: Budget) -> bool:
    """Whether some values of `source` can be converted to `target`."""
    raise NotImplementedError
