"""Converting a value to a type, as Terraform does for a variable, an argument or an operand."""

import itertools
from dataclasses import dataclass

from varstack.engine.budget import Budget
from varstack.engine.values.coercion import coerce
from varstack.engine.values.mismatch import DroppedAttribute, Mismatch, dropped_attributes, mismatches
from varstack.engine.values.types import Type
from varstack.engine.values.value import Value

# More than anyone reads, and few enough that a report stays small.
MOST_REPORTED = 100


class ConversionError(Exception):
    """A value does not fit a type. `mismatches` has at least one."""

    def __init__(self, *mismatches: Mismatch) -> None:
        super().__init__(mismatches[0].cause)
        self.mismatches = mismatches


@dataclass(frozen=True, slots=True)
class Conversion:
    """The result of a conversion. `value` is None exactly if there are mismatches."""

    value: Value | None
    mismatches: tuple[Mismatch, ...]
    dropped: tuple[DroppedAttribute, ...]


def convert(value: Value, target: Type, budget: Budget) -> Value:
    """The value as `target`, with its marks. Raises ConversionError with the first mismatch."""
    converted = coerce(value, target, budget)
    if converted is None:
        raise ConversionError(next(mismatches(value, target, budget)))
    return converted if converted is value else budget.admit(converted)


def convert_and_report(value: Value, target: Type, budget: Budget) -> Conversion:
    """As `convert`, but gives the mismatches and the dropped attributes, up to MOST_REPORTED of each."""
    converted = coerce(value, target, budget)
    if converted is value:
        return Conversion(value, (), ())
    dropped = tuple(itertools.islice(dropped_attributes(value, target, budget), MOST_REPORTED))
    if converted is None:
        return Conversion(
            None, tuple(itertools.islice(mismatches(value, target, budget), MOST_REPORTED)), dropped
        )
    return Conversion(budget.admit(converted), (), dropped)
