"""Whether one value can stand for another in every expression."""

from varstack.engine.budget import Budget
from varstack.engine.values.numbers import Number
from varstack.engine.values.types import NUMBER
from varstack.engine.values.value import Value


def is_interchangeable(one: Value, other: Value, budget: Budget) -> bool:
    """Whether two values are the same in every way, down to marks, precision and a zero's sign."""
    if one is other:
        return True
    if one.size != other.size or one.deep_marks != other.deep_marks:
        return False
    budget.charge_walk(one)
    return one.type == other.type and _alike(one, other)


def _alike(one: Value, other: Value) -> bool:
    if one is other:
        return True
    mine, theirs = one.data, other.data
    if one.marks != other.marks or type(mine) is not type(theirs):
        return False
    if isinstance(mine, tuple):
        return len(mine) == len(theirs) and all(map(_alike, mine, theirs))
    if isinstance(mine, dict):
        return mine.keys() == theirs.keys() and all(map(_alike, mine.values(), theirs.values()))
    if one.type is NUMBER and one.is_known and not one.is_null:
        return _same_digits(mine, theirs)
    return bool(mine == theirs)


def _same_digits(one: Number, other: Number) -> bool:
    return bool(one == other and one.precision == other.precision and one.is_signed() == other.is_signed())
