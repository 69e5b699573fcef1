"""A value beside its type, in the JSON that `terraform output -json` prints."""

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.values.conversion import ConversionError, convert
from varstack.engine.values.json import Json, from_json, invalid_value
from varstack.engine.values.types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    ListType,
    MapType,
    ObjectType,
    SetType,
    TupleType,
    Type,
)
from varstack.engine.values.value import Value, normalize

_KEYWORDS = {"string": STRING, "number": NUMBER, "bool": BOOL, "dynamic": DYNAMIC}
_COLLECTIONS = {"list": ListType, "set": SetType, "map": MapType}


def typed_value(data: Json, type_data: Json, budget: Budget) -> Value:
    """The value as that type. With none, JSON's own. Raises DiagnosticError, which quotes nothing."""
    value = from_json(data, budget.limits)
    try:
        return value if type_data is None else convert(value, type_from_json(type_data, budget), budget)
    except ConversionError:
        raise invalid_value("the value doesn't have the type that is given with it") from None


def type_from_json(data: Json, budget: Budget, depth: int = 0) -> Type:
    """Read a type such as `["list", "string"]`. Raises DiagnosticError."""
    budget.charge_steps(1)
    if depth > budget.limits.nesting:
        raise budget.limits.exceeded("nesting", "a type is nested too deeply")
    match data:
        case str() if data in _KEYWORDS:
            return _KEYWORDS[data]
        case [str(kind), element] if kind in _COLLECTIONS:
            return _COLLECTIONS[kind](type_from_json(element, budget, depth + 1))
        case ["tuple", list(elements)]:
            return TupleType([type_from_json(element, budget, depth + 1) for element in elements])
        case ["object", dict(attributes)]:
            types = {
                normalize(key): type_from_json(part, budget, depth + 1) for key, part in attributes.items()
            }
            return ObjectType({key: types[key] for key in sorted(types)})
    raise _not_a_type()


def _not_a_type() -> DiagnosticError:
    return invalid_value('the type is not as Terraform writes one, such as "string" or ["list", "string"]')
