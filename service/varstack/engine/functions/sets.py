"""Functions that combine sets."""

import itertools
import math
from collections.abc import Iterator

from varstack.engine.budget import VALUE_BYTES, Budget
from varstack.engine.functions.operands import (
    SEQUENCE,
    container,
    element_type,
    has_known_length,
    length_range,
    own_marks,
    require,
    uniform_type,
)
from varstack.engine.functions.signature import Function, FunctionError, FunctionTable, Invocation, Parameter
from varstack.engine.values.conversion import convert
from varstack.engine.values.refinement import UNREFINED, Refinement
from varstack.engine.values.sets import membership, set_of
from varstack.engine.values.types import DYNAMIC, ListType, SetType, TupleType, Type
from varstack.engine.values.unification import unify
from varstack.engine.values.value import Value, assemble, list_of, unknown

# Terraform bounds the length of an unknown product only while the factors and the product are this short.
_LONGEST_BOUNDED_FACTOR = 1024
_LONGEST_BOUNDED_PRODUCT = 2048
_HASHED_BYTES_A_STEP = VALUE_BYTES // 2


def _combined_type(budget: Budget, *sets: Value) -> Type:
    # `[]` has no type of element to contribute.
    types = [
        element_type(operand)
        for operand in sets
        if operand.data != () or element_type(operand) is not DYNAMIC
    ]
    common = unify(types, budget) if types else DYNAMIC
    if common is None:
        raise FunctionError("the elements of all the sets must have one type, or convert to one")
    return SetType(common)


def _converted(call: Invocation, sets: tuple[Value, ...]) -> Iterator[Value]:
    call.budget.charge_steps(sum(operand.size for operand in sets) // _HASHED_BYTES_A_STEP)
    return (convert(operand, call.return_type, call.budget) for operand in sets)


def _setunion(call: Invocation, *sets: Value) -> Value:
    converted = list(_converted(call, sets))
    (type_,) = uniform_type(converted).parts
    return set_of(type_, (element for operand in converted for element in operand.elements))


def _setintersection(call: Invocation, *sets: Value) -> Value:
    return _filtered(call, sets, keep_shared=True)


def _setsubtract(call: Invocation, *sets: Value) -> Value:
    return _filtered(call, sets, keep_shared=False)


def _filtered(call: Invocation, sets: tuple[Value, ...], *, keep_shared: bool) -> Value:
    """The elements of the first set that are in each of the others, or that are in none of them."""
    converted = []
    for operand in _converted(call, sets):
        if not operand.is_wholly_known:
            return unknown(call.return_type)
        converted.append(operand)
    kept = {membership(element): element for element in converted[0].elements}
    for other in converted[1:]:
        members = set(map(membership, other.elements))
        call.budget.charge_steps(len(kept))
        kept = {key: element for key, element in kept.items() if (key in members) == keep_shared}
    return assemble(uniform_type(converted), tuple(kept.values()))


def _factor_types(budget: Budget, factors: tuple[Value, ...]) -> list[Type]:
    types = []
    for position, factor in enumerate(factors):
        require(SEQUENCE, factor, position)
        common: Type | None = element_type(factor)
        if isinstance(factor.type, TupleType) and factor.type.elements:
            common = unify(factor.type.elements, budget)
        if common is None:
            raise FunctionError("its elements must all have one type, or convert to one", position)
        types.append(common)
    return types


def _setproduct_type(budget: Budget, *factors: Value) -> Type:
    """The result's type: a list if no argument is a set, so that the order is kept."""
    if len(factors) < 2:
        raise FunctionError("at least two sets or lists are needed")
    kind = SetType if any(isinstance(factor.type, SetType) for factor in factors) else ListType
    return kind(TupleType(_factor_types(budget, factors)))


def _setproduct(call: Invocation, *factors: Value) -> Value:
    if not all(map(has_known_length, factors)):
        product = unknown(call.return_type, _product_length(factors))
    elif not all(factor.elements for factor in factors):
        product = assemble(call.return_type, ())
    else:
        product = _product(call, factors)
    return product.with_marks(own_marks(factors))


def _product_length(factors: tuple[Value, ...]) -> Refinement:
    longest = 1
    for factor in factors:
        fewest, most = length_range(factor)
        if most is None or most > _LONGEST_BOUNDED_FACTOR or (factor.is_known and fewest != most):
            return UNREFINED
        longest *= most
        if longest > _LONGEST_BOUNDED_PRODUCT:
            return UNREFINED
    return Refinement(min_length=min(longest, 1), max_length=longest)


def _product(call: Invocation, factors: tuple[Value, ...]) -> Value:
    budget = call.budget
    count = math.prod(len(factor.elements) for factor in factors)
    budget.charge_values(count * 2)
    row_size = sum(factor.size // len(factor.elements) for factor in factors)
    budget.charge_steps(count * row_size // _HASHED_BYTES_A_STEP)
    columns = [
        [convert(element, type_, budget) for element in factor.elements]
        for factor, type_ in zip(factors, _factor_types(budget, factors), strict=True)
    ]
    row_type = TupleType(map(uniform_type, columns))
    rows = (assemble(row_type, row) for row in itertools.product(*columns))
    return set_of(row_type, rows) if isinstance(call.return_type, SetType) else list_of(row_type, rows)


def _set(name: str) -> Parameter:
    return Parameter(name, SetType(DYNAMIC), allow_dynamic=True)


FUNCTIONS: FunctionTable = {
    "setintersection": Function((_set("set"),), _combined_type, _setintersection, variadic=_set("others")),
    "setproduct": Function((), _setproduct_type, _setproduct, variadic=container("sets", allow_unknown=True)),
    "setsubtract": Function((_set("set"), _set("unwanted")), _combined_type, _setsubtract),
    "setunion": Function((_set("set"),), _combined_type, _setunion, variadic=_set("others")),
}
