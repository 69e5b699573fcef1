"""Taking one part of a value: `.name` and `[key]`."""

from varstack.engine.diagnostics import Range
from varstack.engine.evaluation.evaluation import Evaluation
from varstack.engine.evaluation.faults import Fault
from varstack.engine.values import numbers
from varstack.engine.values.mismatch import quote
from varstack.engine.values.types import (
    DYNAMIC,
    MAPPING_TYPES,
    NUMBER,
    SEQUENCE_TYPES,
    STRING,
    CollectionType,
    ListType,
    MapType,
    ObjectType,
    TupleType,
    describe,
)
from varstack.engine.values.value import UNKNOWN, Value, unknown


def attribute(run: Evaluation, source: Value, name: str, where: Range) -> Value:
    if source.is_null:
        return run.fail(Fault("null has no attributes", where, f"it was asked for {quote(name)}"), source)
    if source.type is DYNAMIC:
        return UNKNOWN.with_marks(source.marks)
    if isinstance(source.type, MAPPING_TYPES):
        return _entry(run, source, name, where)
    particulars = f"{describe(source.type)} was asked for {quote(name)}"
    advice = (
        "Pick one element first, or take it from each with [*]."
        if isinstance(source.type, SEQUENCE_TYPES)
        else ""
    )
    return run.fail(Fault("only an object or a map has attributes", where, particulars, advice), source)


def index(run: Evaluation, source: Value, key: Value, where: Range) -> Value:
    if source.is_null or key.is_null:
        summary = "null cannot be indexed" if source.is_null else "an index must not be null"
        return run.fail(Fault(summary, where), source, key)
    type_ = source.type
    if type_ is DYNAMIC or key.type is DYNAMIC:
        return UNKNOWN.with_marks(source.marks)
    if not isinstance(type_, ListType | TupleType | MapType | ObjectType):
        advice = (
            "A set has no order: convert it with tolist(), or go through it with for." if type_.depth else ""
        )
        return run.fail(
            Fault("the value cannot be indexed", where, f"it is {describe(type_)}", advice), source, key
        )
    keyed = isinstance(type_, MAPPING_TYPES)
    converted = run.converted(key, STRING if keyed else NUMBER, "an index", where)
    if converted is None:
        return UNKNOWN
    if not converted.is_known or (isinstance(type_, CollectionType) and not source.is_known):
        return unknown(type_.element if isinstance(type_, CollectionType) else DYNAMIC).with_marks(
            source.marks
        )
    if keyed:
        run.budget.charge_walk(converted)
    start = len(run.faults)
    part = _entry(run, source, converted.text, where) if keyed else _element(run, source, converted, where)
    # Terraform forgets the key's marks when it indexes an object, or fails.
    forgotten = isinstance(type_, ObjectType) or len(run.faults) > start
    return part.conceal() if key.marks and forgotten else part.with_marks(key.marks)


def _entry(run: Evaluation, source: Value, key: str, where: Range) -> Value:
    type_ = source.type
    if source.is_known:
        part = source.entries.get(key)
    elif isinstance(type_, ObjectType):
        part = unknown(type_.attributes[key]) if key in type_.attributes else None
    else:
        part = unknown(next(iter(type_.parts)))
    if part is None:
        misspelling = (key, source.entries) if source.is_known else None
        fault = Fault("there is no such attribute or key", where, quote(key), misspelling=misspelling)
        # The names come from the container alone, so a concealed part among them need not hide them.
        return run.fail(fault)
    return part.with_marks(source.marks) if source.marks else part


def _element(run: Evaluation, source: Value, position: Value, where: Range) -> Value:
    type_, at = source.type, numbers.to_int(position.number)
    length = len(source.parts if source.is_known else type_.parts)
    if at is None or not 0 <= at < length:
        particulars = (
            "it is not a whole number in range" if at is None else f"it is {at}, and the length is {length}"
        )
        return run.fail(Fault("there is no element at the index", where, particulars))
    part = (
        unknown(type_.elements[at])
        if isinstance(type_, TupleType) and not source.is_known
        else source.elements[at]
    )
    return part.with_marks(source.marks)
