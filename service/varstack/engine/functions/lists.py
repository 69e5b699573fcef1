"""Functions that pick from lists and tuples, or rearrange them."""

from itertools import chain

from varstack.engine.budget import Budget
from varstack.engine.functions.operands import (
    INDEXED,
    SEQUENCE,
    container,
    element_type,
    has_known_length,
    length_range,
    own_marks,
    require,
    uniform_type,
    whole_number,
)
from varstack.engine.functions.signature import Function, FunctionError, FunctionTable, Invocation, Parameter
from varstack.engine.values.conversion import convert
from varstack.engine.values.marks import CONCEALMENT, Mark
from varstack.engine.values.refinement import Refinement
from varstack.engine.values.types import DYNAMIC, NUMBER, PRIMITIVES, STRING, ListType, TupleType, Type
from varstack.engine.values.unification import unify
from varstack.engine.values.value import Value, assemble, list_of, null, tuple_of, unknown


def _picked_type(_: Budget, sequence: Value, index: Value) -> Type:
    require(INDEXED, sequence)
    if isinstance(sequence.type, TupleType):
        types = sequence.type.elements
        return types[_wrapped(index, len(types))] if index.is_known else DYNAMIC
    return element_type(sequence)


def _element(_: Invocation, sequence: Value, index: Value) -> Value:
    return sequence.elements[_wrapped(index, len(sequence.elements))].with_marks(sequence.marks)


def _wrapped(index: Value, length: int) -> int:
    if length == 0:
        raise FunctionError("it is empty, so it has no element to give", 0)
    return whole_number(index, 1) % length


def _one_type(_: Budget, sequence: Value) -> Type:
    require(SEQUENCE, sequence)
    if isinstance(sequence.type, TupleType) and sequence.type.elements:
        _refuse_several(len(sequence.type.elements))
        return sequence.type.elements[0]
    return element_type(sequence)


def _one(call: Invocation, sequence: Value) -> Value:
    if not has_known_length(sequence):
        return unknown(call.return_type)
    _refuse_several(len(sequence.elements))
    return sequence.elements[0] if sequence.elements else null(call.return_type)


def _refuse_several(count: int) -> None:
    if count > 1:
        raise FunctionError(f"it must have one element or none, but it has {count}", 0)


def _slice_type(_: Budget, sequence: Value, start: Value, end: Value) -> Type:
    require(INDEXED, sequence)
    span = _span(sequence, start, end)
    if isinstance(sequence.type, TupleType):
        return TupleType(sequence.type.elements[span]) if start.is_known and end.is_known else DYNAMIC
    return sequence.type


def _slice(call: Invocation, sequence: Value, start: Value, end: Value) -> Value:
    return _rearranged(call, sequence.elements[_span(sequence, start, end)], sequence)


def _span(sequence: Value, start: Value, end: Value) -> slice:
    """The slice between two indexes. One that is unknown is left open."""
    fewest, most = length_range(sequence)
    indexes = {place: whole_number(index, place) for place, index in ((1, start), (2, end)) if index.is_known}
    for place, index in indexes.items():
        if index < 0:
            raise FunctionError("it must not be negative", place)
        if fewest == most and index > fewest:
            raise FunctionError(f"it must be at most the length of the list, which is {fewest}", place)
    if len(indexes) == 2 and indexes[1] > indexes[2]:
        raise FunctionError("it must not come after the end index", 1)
    return slice(indexes.get(1), indexes.get(2))


def _rearranged(call: Invocation, elements: tuple[Value, ...], *origins: Value) -> Value:
    """The call's list or tuple, with the marks of the sequences that its elements come from."""
    call.budget.charge_steps(len(elements) // 2)
    return assemble(call.return_type, elements).with_marks(own_marks(origins))


def _reverse_type(_: Budget, sequence: Value) -> Type:
    require(SEQUENCE, sequence)
    if isinstance(sequence.type, TupleType):
        return TupleType(reversed(sequence.type.elements))
    return ListType(element_type(sequence))


def _reverse(call: Invocation, sequence: Value) -> Value:
    return _rearranged(call, sequence.elements[::-1], sequence)


def _concat_type(budget: Budget, *sequences: Value) -> Type:
    """A list if all are lists whose elements have a common type, and otherwise a tuple."""
    if not sequences:
        raise FunctionError("at least one list is needed")
    types = [sequence.type for sequence in sequences]
    if all(isinstance(type_, ListType) for type_ in types) and (common := unify(types, budget)):
        return common
    element_types: list[Type] = []
    for position, sequence in enumerate(sequences):
        require(INDEXED, sequence, position)
        budget.charge_steps(length_range(sequence)[0] // 2)
        if isinstance(sequence.type, TupleType):
            element_types += sequence.type.elements
        elif sequence.is_known:
            element_types += [element.type for element in sequence.elements]
        else:
            return DYNAMIC
    return TupleType(element_types)


def _concat(call: Invocation, *sequences: Value) -> Value:
    call.budget.charge_values(sum(len(sequence.elements) for sequence in sequences) // 2)
    if isinstance(call.return_type, ListType):
        sequences = tuple(convert(sequence, call.return_type, call.budget) for sequence in sequences)
    elements = tuple(chain.from_iterable(sequence.elements for sequence in sequences))
    if isinstance(call.return_type, ListType) and call.return_type.has_dynamic and elements:
        return _list_of_one_type(elements, call.budget).with_marks(own_marks(sequences))
    return assemble(call.return_type, elements).with_marks(own_marks(sequences))


def _list_of_one_type(elements: tuple[Value, ...], budget: Budget) -> Value:
    """The elements as a list. Untyped nulls and unknowns take the type of the others."""
    type_ = uniform_type([element for element in elements if element.type is not DYNAMIC] or elements)
    return list_of(type_, (convert(element, type_, budget) for element in elements))


def _chunklist_type(_: Budget, sequence: Value, size: Value) -> Type:
    return ListType(sequence.type)


def _chunklist(call: Invocation, sequence: Value, size: Value) -> Value:
    elements = sequence.elements
    step = whole_number(size, 1) or max(len(elements), 1)
    if step < 0:
        raise FunctionError("it must not be negative", 1)
    starts = range(0, len(elements), step)
    call.budget.charge_values(len(starts) + len(elements) // 2)
    chunks = tuple(assemble(sequence.type, elements[start : start + step]) for start in starts)
    return _rearranged(call, chunks, sequence, size)


def _flatten(call: Invocation, sequence: Value) -> Value:
    # Terraform checks the argument's type only once all of it is known.
    if sequence.is_wholly_known:
        require(SEQUENCE, sequence)
    leaves: list[Value] = []
    marks: set[Mark] = set()
    is_known = _gather_leaves(sequence, leaves, marks, call.budget)
    return (tuple_of(leaves) if is_known else unknown()).with_marks(frozenset(marks))


def _gather_leaves(sequence: Value, leaves: list[Value], marks: set[Mark], budget: Budget) -> bool:
    """Add the sequence's leaves, and the marks of the sequences around them. False if some are undecided."""
    marks |= sequence.marks
    if not has_known_length(sequence):
        return False
    budget.charge_values(len(sequence.parts) + 1)
    is_known = True
    for element in sequence.parts:
        if isinstance(element.type, SEQUENCE) and not element.is_null:
            is_known &= _gather_leaves(element, leaves, marks, budget)
        elif element.type is DYNAMIC and not element.is_known and element.marks <= CONCEALMENT:
            # It may turn out to be a sequence. Terraform overlooks that if it has one of its marks.
            marks |= element.marks
            is_known = False
        else:
            leaves.append(element)
            if element.is_null and element.marks and element.type not in PRIMITIVES:
                # Had it not been null, the result might have had another length.
                marks.add(Mark.CONCEALED)
    return is_known


def _compact(call: Invocation, strings: Value) -> Value:
    if not strings.is_wholly_known:
        return unknown(call.return_type)
    return list_of(STRING, (element for element in strings.elements if element.data))


def _distinct_type(_: Budget, sequence: Value) -> Type:
    return sequence.type


def _distinct(call: Invocation, sequence: Value) -> Value:
    if not sequence.is_wholly_known:
        return unknown(call.return_type)
    return _rearranged(call, tuple(dict.fromkeys(sequence.elements)))


def _sort(call: Invocation, strings: Value) -> Value:
    if not strings.is_wholly_known:
        fewest, most = length_range(strings)
        return unknown(call.return_type, Refinement(min_length=fewest, max_length=most))
    if any(element.is_null for element in strings.elements):
        raise FunctionError("it has a null element, which cannot be sorted; compact() drops those", 0)
    return _rearranged(call, tuple(sorted(strings.elements, key=lambda element: element.text)))


_STRINGS = ListType(STRING)

FUNCTIONS: FunctionTable = {
    "chunklist": Function(
        (container("list", ListType(DYNAMIC)), container("size", NUMBER)), _chunklist_type, _chunklist
    ),
    "compact": Function((Parameter("list", _STRINGS),), _STRINGS, _compact),
    "concat": Function((), _concat_type, _concat, variadic=container("lists")),
    "distinct": Function((Parameter("list", ListType(DYNAMIC)),), _distinct_type, _distinct),
    "element": Function(
        (container("list"), Parameter("index", NUMBER)), _picked_type, _element, never_null=False, picks=True
    ),
    "flatten": Function((container("list"),), DYNAMIC, _flatten),
    "one": Function((Parameter("list"),), _one_type, _one, never_null=False, picks=True),
    "reverse": Function((container("list"),), _reverse_type, _reverse),
    "slice": Function(
        (container("list"), Parameter("start_index", NUMBER), Parameter("end_index", NUMBER)),
        _slice_type,
        _slice,
    ),
    "sort": Function((Parameter("list", _STRINGS, allow_unknown=True),), _STRINGS, _sort),
}
