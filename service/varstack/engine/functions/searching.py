"""Functions that ask a question of a collection, or choose among values."""

from collections.abc import Iterator

from varstack.engine.budget import VALUE_BYTES, Budget
from varstack.engine.functions.graphemes import count_graphemes
from varstack.engine.functions.operands import INDEXED, SEQUENCE, require
from varstack.engine.functions.signature import Function, FunctionError, FunctionTable, Invocation, Parameter
from varstack.engine.values import numbers
from varstack.engine.values.conversion import ConversionError, convert
from varstack.engine.values.equality import equals
from varstack.engine.values.ranges import length_of
from varstack.engine.values.refinement import Bound, Refinement
from varstack.engine.values.types import BOOL, DYNAMIC, NUMBER, STRING, ListType, Type, describe
from varstack.engine.values.unification import unify
from varstack.engine.values.value import FALSE, TRUE, Value, assemble, boolean, integer, unknown

# How many strings are compared, and how many characters are counted, in the time of one step.
_COMPARISONS_A_STEP = 16
_ASCII_CHARACTERS_A_STEP = 512


def _length_type(_: Budget, value: Value) -> Type:
    if value.type in (NUMBER, BOOL):
        raise FunctionError(f"it must be a string or a collection, but it is {describe(value.type)}", 0)
    return NUMBER


def _length(call: Invocation, value: Value) -> Value:
    if value.type is DYNAMIC:
        length = unknown(NUMBER)
    elif value.type is not STRING:
        length = length_of(value)
    elif value.is_known:
        length = integer(_characters(value.text, call.budget))
    else:
        fewest = Bound(numbers.from_int(_characters(value.refinement.prefix, call.budget)))
        length = unknown(NUMBER, Refinement(lower=fewest))
    return length.with_marks(value.marks)


def _characters(text: str, budget: Budget) -> int:
    budget.charge_steps(len(text) // _ASCII_CHARACTERS_A_STEP if text.isascii() else len(text))
    return count_graphemes(text)


def _alltrue(_: Invocation, truths: Value) -> Value:
    for truth in truths.elements:
        if not truth.is_known:
            return unknown(BOOL)
        if not truth.data:
            return FALSE
    return TRUE


def _anytrue(_: Invocation, truths: Value) -> Value:
    if any(truth.data is True for truth in truths.elements):
        return TRUE
    return FALSE if truths.is_wholly_known else unknown(BOOL)


def _matches(sequence: Value, wanted: Value, budget: Budget) -> Iterator[tuple[int, bool]]:
    """The place of each element that may equal `wanted`, and whether it surely does."""
    for place, element in enumerate(sequence.elements):
        budget.charge_walk(element)
        equal = equals(wanted, element)
        if not equal.is_known or equal.truth:
            yield place, equal.is_known


def _contains(call: Invocation, sequence: Value, wanted: Value) -> Value:
    require(SEQUENCE, sequence)
    if wanted.type is STRING and sequence.is_wholly_known:
        call.budget.charge_steps(sequence.size // (VALUE_BYTES * _COMPARISONS_A_STEP))
        return boolean(wanted.text in [element.data for element in sequence.elements])
    answer = FALSE
    for _, surely in _matches(sequence, wanted, call.budget):
        if surely:
            return TRUE
        answer = unknown(BOOL)
    return answer


def _index(call: Invocation, sequence: Value, wanted: Value) -> Value:
    require(INDEXED, sequence)
    for place, surely in _matches(sequence, wanted, call.budget):
        return integer(place) if surely else unknown(NUMBER)
    raise FunctionError("the list has no such element; contains() tells that without failing", 1)


def _key_list_type(budget: Budget, keys: Value, wanted: Value) -> Type:
    common = unify([keys.type, wanted.type], budget)
    if common is None:
        raise FunctionError("its elements must have the same type as the keys", 2)
    return common


def _matchkeys_type(budget: Budget, values: Value, keys: Value, wanted: Value) -> Type:
    _key_list_type(budget, keys, wanted)
    return values.type


def _matchkeys(call: Invocation, values: Value, keys: Value, wanted: Value) -> Value:
    if len(keys.elements) != len(values.elements):
        raise FunctionError(f"it must have a key for each of the {len(values.elements)} values", 1)
    common = _key_list_type(call.budget, keys, wanted)
    wanted = convert(wanted, common, call.budget)
    if not wanted.elements:
        return assemble(values.type, ())
    if not (values.is_wholly_known and (keys := convert(keys, common, call.budget)).is_wholly_known):
        return unknown(values.type)
    return assemble(
        values.type, tuple(values.elements[place] for place in _matching(keys, wanted, call.budget))
    )


def _matching(keys: Value, wanted: Value, budget: Budget) -> list[int]:
    """The places of the wanted keys. As in Terraform, there are none if it is undecided for one key."""
    if wanted.is_wholly_known:
        index = set(wanted.elements)
        return [place for place, key in enumerate(keys.elements) if key in index]
    firsts = [next(_matches(wanted, key, budget), None) for key in keys.elements]
    if any(first and not first[1] for first in firsts):
        return []
    return [place for place, first in enumerate(firsts) if first]


def _coalesce_type(budget: Budget, *values: Value) -> Type:
    if not values:
        raise FunctionError("at least one value is needed")
    common = unify([value.type for value in values], budget)
    if common is None:
        raise FunctionError("the values must all have one type, or convert to one")
    return common


def _coalesce(call: Invocation, *values: Value) -> Value:
    for value in values:
        try:
            value = convert(value, call.return_type, call.budget)
        except ConversionError:
            continue
        if not value.is_known:
            return unknown(call.return_type)
        if not value.is_null and not (call.return_type is STRING and value.text == ""):
            return value
    raise FunctionError("every value is null or an empty string")


def _coalescelist_type(_: Budget, *sequences: Value) -> Type:
    if not sequences:
        raise FunctionError("at least one list is needed")
    for position, sequence in enumerate(sequences):
        if not sequence.is_known:
            return DYNAMIC
        require(INDEXED, sequence, position)
    first = sequences[0].type
    return first if all(sequence.type == first for sequence in sequences) else DYNAMIC


def _coalescelist(call: Invocation, *sequences: Value) -> Value:
    for sequence in sequences:
        if not sequence.is_known:
            return unknown(call.return_type)
        if sequence.parts:
            return sequence
    raise FunctionError("every list is null or empty")


_TRUTHS = (Parameter("list", ListType(BOOL)),)
_CANDIDATES = Parameter("values", allow_null=True, allow_unknown=True, allow_dynamic=True)
_MEASURED = Parameter("value", allow_unknown=True, allow_dynamic=True, allow_marked=True, shallow=True)
# Without `allow_marked`, `shallow` only leaves the charge for the search to the function.
_SEARCH = (Parameter("list", shallow=True), Parameter("value"))

FUNCTIONS: FunctionTable = {
    "alltrue": Function(_TRUTHS, BOOL, _alltrue),
    "anytrue": Function(_TRUTHS, BOOL, _anytrue),
    "coalesce": Function((), _coalesce_type, _coalesce, variadic=_CANDIDATES, picks=True),
    "coalescelist": Function((), _coalescelist_type, _coalescelist, variadic=_CANDIDATES, picks=True),
    "contains": Function(_SEARCH, BOOL, _contains),
    "index": Function(_SEARCH, NUMBER, _index),
    "length": Function((_MEASURED,), _length_type, _length),
    "matchkeys": Function(
        tuple(Parameter(name, ListType(DYNAMIC)) for name in ("values", "keys", "searchset")),
        _matchkeys_type,
        _matchkeys,
    ),
}
