"""The language's equality and order, whose answers may be unknown. Marks are left to the caller."""

from varstack.engine.values import numbers
from varstack.engine.values.ranges import range_of, rules_out
from varstack.engine.values.refinement import NOT_NULL
from varstack.engine.values.sets import membership
from varstack.engine.values.types import BOOL, NUMBER, SetType, conforms
from varstack.engine.values.value import FALSE, TRUE, Value, unknown

UNDECIDED = unknown(BOOL, NOT_NULL)


def equals(left: Value, right: Value) -> Value:
    """`left == right`. Nothing is converted: values of different types differ, but all nulls are equal."""
    if not (left.is_known and right.is_known):
        pending, other = (right, left) if left.is_known else (left, right)
        return FALSE if other.is_known and rules_out(pending, other) else UNDECIDED
    if left.data is None or right.data is None:
        return TRUE if left.data is right.data else FALSE
    if not (_has_settled_type(left) and _has_settled_type(right)):
        return UNDECIDED if conforms(left.type, right.type) or conforms(right.type, left.type) else FALSE
    return _equal_content(left, right) if left.type == right.type else FALSE


def _has_settled_type(value: Value) -> bool:
    if value.is_wholly_known or not value.type.has_dynamic:
        return True
    return value.is_known and all(map(_has_settled_type, value.parts))


def _equal_content(left: Value, right: Value) -> Value:
    """Compare two values of one type. The first part that is not plainly equal gives the answer."""
    if not (left.is_known and right.is_known) or left.data is None or right.data is None:
        return equals(left, right)
    if not left.type.depth:
        same = numbers.equal(left.data, right.data) if left.type is NUMBER else left.data == right.data
        return TRUE if same else FALSE
    if isinstance(left.type, SetType) and not (left.is_wholly_known and right.is_wholly_known):
        return FALSE if all(part.is_known for part in (*left.parts, *right.parts)) else UNDECIDED
    if len(left.data) != len(right.data):
        return FALSE
    if isinstance(left.type, SetType):
        return TRUE if set(map(membership, left.parts)) == set(map(membership, right.parts)) else FALSE
    if isinstance(left.data, dict) and left.data.keys() != right.data.keys():
        return FALSE
    for answer in map(_equal_content, left.parts, right.parts):
        if answer is not TRUE:
            return answer
    return TRUE


def less_than(left: Value, right: Value) -> Value:
    """`left < right`, for numbers that are not null."""
    if left.is_known and right.is_known:
        return TRUE if left.number < right.number else FALSE
    first, second = range_of(left), range_of(right)
    if first.upper and second.lower and first.upper.number < second.lower.number:
        return TRUE
    if first.lower and second.upper and first.lower.number > second.upper.number:
        return FALSE
    return UNDECIDED


def at_most(left: Value, right: Value) -> Value:
    """`left <= right`, for numbers that are not null."""
    less = less_than(left, right)
    if less is TRUE:
        return TRUE
    same = equals(left, right)
    return less if same is FALSE else same
