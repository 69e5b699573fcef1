"""What storing a value in a plan does to its numbers, which shows in an output's digits."""

from varstack.engine.values import numbers
from varstack.engine.values.numbers import Number
from varstack.engine.values.types import NUMBER
from varstack.engine.values.value import Value, assemble, number


def as_planned(value: Value) -> Value:
    """The value as a plan stores it: each number that fits an int64 or a double exactly becomes one."""
    if isinstance(value.data, tuple):
        planned = assemble(value.type, tuple([as_planned(part) for part in value.elements]))
    elif isinstance(value.data, dict):
        planned = assemble(value.type, {key: as_planned(part) for key, part in value.entries.items()})
    elif value.type is NUMBER and value.is_known and not value.is_null:
        planned = number(_narrowed(value.number))
    else:
        return value
    return planned.with_marks(value.marks)


def _narrowed(amount: Number) -> Number:
    if (whole := numbers.to_int(amount)) is not None:
        return numbers.from_int(whole)
    is_double = not numbers.is_whole(amount) and float(amount) == amount
    return numbers.from_float(float(amount)) if is_double else amount
