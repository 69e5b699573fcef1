"""References, and the chains of attributes, indexes and splats that follow an expression."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.evaluation.evaluation import Evaluation
from varstack.engine.evaluation.faults import Fault
from varstack.engine.evaluation.scope import Scope
from varstack.engine.evaluation.selection import attribute, index
from varstack.engine.syntax import tree
from varstack.engine.values.coercion import shared_type
from varstack.engine.values.conversion import convert
from varstack.engine.values.refinement import NOT_NULL
from varstack.engine.values.types import DYNAMIC, SEQUENCE_TYPES, ListType, TupleType, Type
from varstack.engine.values.value import UNKNOWN, Value, assemble, list_of, tuple_of, unknown

_INVALID_REFERENCE = DiagnosticCode.INVALID_REFERENCE


def variable(run: Evaluation, node: tree.Variable) -> Value:
    scope, name = run.scope, node.name
    if (value := run.bindings.get(name) or scope.names.get(name)) is not None:
        return value
    if not scope.functions:
        advice = "Only constant values are allowed. If this is text, put it in double quotes."
        if name in ("var", "output", "environment"):
            advice += " To compute a value, use a file named *.varstack.hcl, or `varstack set --as expr`."
        return run.fail(
            Fault("a reference is not allowed here", node.range, advice=advice, code=_INVALID_REFERENCE)
        )
    if name in scope.namespaces:
        summary = f'"{name}" must be followed by a name, as in {name}.example'
        return run.fail(Fault(summary, node.range, code=_INVALID_REFERENCE))
    known = itertools.chain(run.bindings, scope.namespaces, scope.names)
    return run.fail(
        Fault(f'"{name}" is not defined', node.range, misspelling=(name, known), code=_INVALID_REFERENCE)
    )


def plain_reference(node: tree.Traversal, scope: Scope, bindings: Mapping[str, Value]) -> Value | None:
    """What `var.a.b` names, if it is there and nothing on the way is marked. Most references are such."""
    source = node.source
    if type(source) is not tree.Variable:
        return None
    value, parts = bindings.get(source.name), None
    if value is None and (parts := scope.namespaces.get(source.name)) is None:
        value = scope.names.get(source.name)
    for step in node.steps:
        if value is not None:
            parts = value.data if type(value.data) is dict and not value.marks else None
        if parts is None or type(step) is not tree.GetAttribute or (value := parts.get(step.name)) is None:
            return None
    scope.budget.charge_steps(len(node.steps))
    return value


def traversal(run: Evaluation, node: tree.Traversal) -> Value:
    if (value := plain_reference(node, run.scope, run.bindings)) is not None:
        return value
    start, source, first = len(run.faults), node.source, node.steps[0]
    if (
        isinstance(source, tree.Variable)
        and isinstance(first, tree.GetAttribute)
        and source.name not in run.bindings
    ):
        members = run.scope.namespaces.get(source.name)
        if members is not None:
            return _follow(run, _member(run, source.name, members, first), node.steps[1:], start)
    return _follow(run, run.value_of(source), node.steps, start)


def _member(run: Evaluation, namespace: str, members: Mapping[str, Value], step: tree.GetAttribute) -> Value:
    if (value := members.get(step.name)) is not None:
        return value
    summary = f"{namespace}.{step.name} is not declared"
    return run.fail(Fault(summary, step.range, misspelling=(step.name, members), code=_INVALID_REFERENCE))


def _follow(run: Evaluation, value: Value, steps: Sequence[tree.Step], start: int) -> Value:
    """Apply the steps. The faults from `start` on are those of the chain so far."""
    for step in steps:
        run.budget.charge_steps(2)
        if value.marks:
            run.exposures += 1
        if isinstance(step, tree.GetAttribute):
            name = step.name if step.name.isascii() else run.string(step.name).text
            value = attribute(run, value, name, step.range)
        elif isinstance(step, tree.Index):
            value = index(run, value, run.value_of(step.key), step.range)
        else:
            value = UNKNOWN if len(run.faults) > start else _splat(run, value, step).with_marks(value.marks)
    return value


def _splat(run: Evaluation, source: Value, step: tree.Splat) -> Value:
    """The result, without the source's own marks. A value that is no sequence counts as a tuple of itself."""
    is_sequence = isinstance(source.type, SEQUENCE_TYPES)
    if source.is_null and is_sequence:
        return run.fail(Fault("a null list, set or tuple cannot be splatted", step.range), source)
    if source.is_null:
        return tuple_of(())
    if source.type is DYNAMIC:
        return UNKNOWN
    if is_sequence and not source.is_known:
        type_ = _splat_type(run, source.type, step)
        return unknown(
            type_, replace(source.refinement, not_null=True) if isinstance(type_, ListType) else NOT_NULL
        )
    sequence = source if is_sequence else tuple_of((source,))
    run.budget.charge_references(2 * len(sequence.parts))
    start = len(run.faults)
    results = [_follow(run, element, step.steps, len(run.faults)) for element in sequence.elements]
    if not source.is_known and not source.refinement.not_null:
        return UNKNOWN
    if (failed := len(run.faults)) > start:
        type_ = _splat_type(run, sequence.type, step)
        run.take_faults(failed)
        return unknown(type_)
    return run.budget.admit(_gather(run, sequence.type, results, step))


def _gather(run: Evaluation, source_type: Type, results: list[Value], step: tree.Splat) -> Value:
    if isinstance(source_type, TupleType):
        return tuple_of(results)
    if not results:
        return assemble(_splat_type(run, source_type, step), ())
    run.budget.charge_steps(len(results) * results[0].type.size // 8)
    element = shared_type(results)
    if element is None:
        advice = "Use a for expression, which gives a tuple."
        return run.fail(
            Fault("a splat gives elements of different types", step.range, advice=advice), *results
        )
    return list_of(element, [convert(result, element, run.budget) for result in results])


def _splat_type(run: Evaluation, source_type: Type, step: tree.Splat) -> Type:
    run.budget.charge_values(len(source_type.parts))
    types = [_follow(run, unknown(part), step.steps, len(run.faults)).type for part in source_type.parts]
    return TupleType(types) if isinstance(source_type, TupleType) else ListType(types[0])
