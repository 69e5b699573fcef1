"""Functions that take maps and objects apart, or build them."""

from collections import defaultdict
from collections.abc import Mapping

from varstack.engine.budget import Budget
from varstack.engine.functions.operands import (
    INDEXED,
    MAPPING,
    SEQUENCE,
    anything,
    container,
    element_type,
    own_marks,
    require,
)
from varstack.engine.functions.signature import Function, FunctionError, FunctionTable, Invocation, Parameter
from varstack.engine.values.conversion import ConversionError, convert
from varstack.engine.values.mismatch import quote
from varstack.engine.values.types import (
    DYNAMIC,
    STRING,
    ListType,
    MapType,
    ObjectType,
    SetType,
    TupleType,
    Type,
)
from varstack.engine.values.value import Value, assemble, list_of, map_of, object_of, string, unknown

_STRINGS = ListType(STRING)


def _keys_type(_: Budget, mapping: Value) -> Type:
    require(MAPPING, mapping)
    if isinstance(mapping.type, ObjectType):
        return TupleType([STRING] * len(mapping.type.attributes))
    return _STRINGS


def _keys(call: Invocation, mapping: Value) -> Value:
    if not (mapping.is_known or isinstance(mapping.type, ObjectType)):
        return unknown(_STRINGS).with_marks(mapping.marks)
    names = mapping.type.attributes if isinstance(mapping.type, ObjectType) else mapping.entries
    call.budget.charge_values(len(names))
    return assemble(call.return_type, tuple(map(string, names))).with_marks(mapping.marks)


def _values_type(_: Budget, mapping: Value) -> Type:
    require(MAPPING, mapping)
    if isinstance(mapping.type, ObjectType):
        return TupleType(mapping.type.attributes.values())
    return ListType(element_type(mapping))


def _values(call: Invocation, mapping: Value) -> Value:
    call.budget.charge_steps(len(mapping.entries) // 2)
    return assemble(call.return_type, tuple(mapping.parts)).with_marks(mapping.marks)


def _lookup_type(budget: Budget, mapping: Value, key: Value, *default: Value) -> Type:
    if len(default) > 1:
        raise FunctionError("there can be only one default", 3)
    require(MAPPING, mapping)
    if not isinstance(mapping.type, ObjectType):
        for value in default:
            _as_default(value, element_type(mapping), budget)
        return element_type(mapping)
    if not key.is_known:
        return DYNAMIC
    if key.text in mapping.type.attributes:
        return mapping.type.attributes[key.text]
    if default:
        return default[0].type
    raise _missing(key)


def _lookup(call: Invocation, mapping: Value, key: Value, *default: Value) -> Value:
    if not (mapping.is_known and key.is_known):
        match = unknown(call.return_type)
    elif key.text in mapping.entries:
        match = mapping.entries[key.text]
    elif default:
        match = _as_default(default[0], call.return_type, call.budget)
    else:
        raise _missing(key)
    return match.with_marks(mapping.marks | key.marks)


def _as_default(default: Value, type_: Type, budget: Budget) -> Value:
    try:
        return convert(default, type_, budget)
    except ConversionError as error:
        cause = error.mismatches[0].describe_within("it")
        raise FunctionError(f"to be like the map's elements, {cause}", 2) from None


def _missing(key: Value) -> FunctionError:
    return FunctionError(f"there is no key {quote(key.text)}, and no third argument to fall back on", 1)


def _merge_type(budget: Budget, *mappings: Value) -> Type:
    """The arguments' own type if they all have the same, and otherwise an object's."""
    for position, mapping in enumerate(mappings):
        if mapping.type is DYNAMIC:
            return DYNAMIC
        require(MAPPING, mapping, position)
        budget.charge_steps(mapping.type.size // 2 + len(mapping.parts) // 2)
    if mappings and all(mapping.type == mappings[0].type for mapping in mappings):
        return mappings[0].type
    attributes: dict[str, Type] = {}
    for mapping in (mapping for mapping in mappings if not mapping.is_null):
        if isinstance(mapping.type, ObjectType):
            attributes |= mapping.type.attributes
        elif mapping.is_known:
            attributes |= dict.fromkeys(mapping.entries, element_type(mapping))
        else:
            return DYNAMIC
    return ObjectType(attributes)


def _merge(call: Invocation, *mappings: Value) -> Value:
    given = {position: mapping for position, mapping in enumerate(mappings) if not mapping.is_null}
    call.budget.charge_values(sum(len(mapping.parts) for mapping in given.values()))
    entries: dict[str, Value] = {}
    for position, mapping in given.items():
        entries |= _entries_to_merge(mapping, position)
    if isinstance(call.return_type, ObjectType) and call.return_type.attributes and not given:
        raise FunctionError("every object is null, so none has the attributes of their type")
    return _mapping(call, entries).with_marks(own_marks(given.values()))


def _entries_to_merge(mapping: Value, position: int) -> Mapping[str, Value]:
    """The entries of one argument of `merge`.

    After an untyped null, Terraform checks no more types, and merges whatever has strings for keys.
    """
    if isinstance(mapping.type, SEQUENCE) and not mapping.elements:
        return {}
    if mapping.type == SetType(STRING) and all(isinstance(element.data, str) for element in mapping.elements):
        return {element.text: element for element in mapping.elements}
    require(MAPPING, mapping, position)
    return mapping.entries


def _mapping(call: Invocation, entries: dict[str, Value]) -> Value:
    type_ = call.return_type
    return map_of(type_.element, entries) if isinstance(type_, MapType) else object_of(entries)


def _zipmap_type(budget: Budget, keys: Value, values: Value) -> Type:
    require(INDEXED, values, 1)
    if not isinstance(values.type, TupleType):
        return MapType(element_type(values))
    if not keys.is_wholly_known:
        return DYNAMIC
    types = values.type.elements
    return ObjectType(dict(zip(_names(keys, len(types), budget), types, strict=True)))


def _zipmap(call: Invocation, keys: Value, values: Value) -> Value:
    marks = keys.marks | values.marks
    if not keys.is_wholly_known:
        return unknown(call.return_type).with_marks(marks)
    names = _names(keys, len(values.elements), call.budget)
    return _mapping(call, dict(zip(names, values.elements, strict=True))).with_marks(marks | keys.deep_marks)


def _names(keys: Value, count: int, budget: Budget) -> list[str]:
    budget.charge_values(len(keys.elements))
    if len(keys.elements) != count:
        raise FunctionError(
            f"it must have a key for each of the {count} values, but it has {len(keys.elements)}", 0
        )
    if any(key.is_null for key in keys.elements):
        raise FunctionError("a key must not be null", 0)
    return [key.text for key in keys.elements]


def _transpose(call: Invocation, mapping: Value) -> Value:
    if not mapping.is_wholly_known:
        return unknown(call.return_type)
    holders = defaultdict(list)
    for name, members in mapping.entries.items():
        if members.is_null or any(member.is_null for member in members.elements):
            raise FunctionError("neither its lists nor their elements may be null", 0)
        call.budget.charge_values(2 * len(members.elements))
        holder = string(name)
        for member in members.elements:
            holders[member.text].append(holder)
    return map_of(_STRINGS, {member: list_of(STRING, names) for member, names in holders.items()})


_MERGED = Parameter("maps", allow_null=True, allow_dynamic=True, allow_marked=True, shallow=True)

FUNCTIONS: FunctionTable = {
    "keys": Function((container("map", allow_unknown=True),), _keys_type, _keys),
    "lookup": Function(
        (container("map", allow_unknown=True), container("key", STRING, allow_unknown=True)),
        _lookup_type,
        _lookup,
        variadic=anything("default"),
        never_null=False,
        picks=True,
    ),
    "merge": Function((), _merge_type, _merge, variadic=_MERGED),
    "transpose": Function((Parameter("map", MapType(_STRINGS)),), MapType(_STRINGS), _transpose),
    "values": Function((container("map"),), _values_type, _values),
    "zipmap": Function(
        (Parameter("keys", _STRINGS, allow_marked=True), container("values")), _zipmap_type, _zipmap
    ),
}
