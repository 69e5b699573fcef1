"""Converting a value to a type, as Terraform does for a variable, an argument or an operand."""

from dataclasses import dataclass

from varstack.engine.budget import Budget
from varstack.engine.values.mismatch import DroppedAttribute, Mismatch
from varstack.engine.values.types import Type
from varstack.engine.values.value import Value


class ConversionError(Exception):
    """A value does not fit a type. `mismatches` has at least one."""

    def __init__(self, *mismatches: Mismatch) -> None:
        super().__init__(mismatches[0].cause)
        self.mismatches = mismatches


@dataclass(frozen=True, slots=True)
class Conversion:
    """`value` is None exactly if there are mismatches."""

    value: Value | None
    mismatches: tuple[Mismatch, ...]
    dropped: tuple[DroppedAttribute, ...]


def convert(value: Value, target: Type, budget: Budget) -> Value:
    """The value as `target`, with its marks. Raises ConversionError."""
    raise NotImplementedError


def convert_and_report(value: Value, target: Type, budget: Budget) -> Conversion:
    """As `convert`, but gives every mismatch and every dropped attribute."""
    raise NotImplementedError
