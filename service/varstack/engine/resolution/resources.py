"""Validating a resource: its repetition, its preconditions, and where an ephemeral value may not flow."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from typing import cast

from varstack.engine.diagnostics import Diagnostic, DiagnosticError
from varstack.engine.evaluation.evaluator import evaluate
from varstack.engine.evaluation.scope import Scope
from varstack.engine.limits import LimitError
from varstack.engine.module.definitions import Resource, SavedArgument
from varstack.engine.module.resources import is_write_only
from varstack.engine.resolution.conditions import RESOURCE_PRECONDITION, evaluate_rules
from varstack.engine.resolution.flow_errors import ephemeral_flow_error
from varstack.engine.resolution.repetition import ANY_INSTANCE, evaluate_repetition, instances_of
from varstack.engine.values.marks import Mark
from varstack.engine.values.types import MAPPING_TYPES
from varstack.engine.values.value import UNKNOWN, Value

_MOST_INSTANCES = 100


def validate_resource(resource: Resource, scope: Scope) -> list[Diagnostic]:
    """A resource's diagnostics. Raises DiagnosticError if `count` or `for_each` is wrong."""
    instances: list[Mapping[str, Value]] = [{}]
    if resource.count or resource.for_each or resource.enabled:
        repetition = evaluate_repetition(resource, resource.address, scope)
        name = "count" if resource.count else "each"
        instances = [{name: value} for _, value in islice(instances_of(repetition), _MOST_INSTANCES)]
    if not resource.arguments and not resource.preconditions:
        return []
    diagnostics: list[Diagnostic] = []
    # Terraform checks where values flow even if there is no instance, but a precondition only in one.
    for instance in instances or [ANY_INSTANCE]:
        inside = _with_names(scope, instance)
        if instances:
            diagnostics += _evaluate_preconditions(resource, inside)
        for argument in resource.arguments:
            if _saves_ephemeral(argument, resource.address, inside):
                subject = f"{argument.name} of {resource.address}"
                diagnostics += ephemeral_flow_error(subject, argument.expression.range).diagnostics
    return list(dict.fromkeys(diagnostics))


def _evaluate_preconditions(resource: Resource, scope: Scope) -> list[Diagnostic]:
    """The failed preconditions, as warnings.

    Resources are Terraform's to check, but these often test variables.
    """
    kind = RESOURCE_PRECONDITION
    diagnostics = evaluate_rules(resource.preconditions, kind, resource.address, scope)
    return [diagnostic for diagnostic in diagnostics if diagnostic.code == kind.code]


def _saves_ephemeral(argument: SavedArgument, resource: str, scope: Scope) -> bool:
    try:
        value = evaluate(argument.expression, _with_names(scope, dict.fromkeys(argument.iterators, UNKNOWN)))
    except LimitError:
        raise
    except DiagnosticError:
        # Terraform may never evaluate it: a dynamic block around it can be empty.
        return False
    if argument.repeats:
        return Mark.EPHEMERAL in value.marks
    scope.budget.charge_walk(value)
    return _holds_ephemeral(value, resource)


def _holds_ephemeral(value: Value, resource: str) -> bool:
    """Whether an ephemeral value is anywhere but under a write-only name, at any depth."""
    if Mark.EPHEMERAL in value.marks or Mark.EPHEMERAL not in value.deep_marks:
        return Mark.EPHEMERAL in value.marks
    parts = value.parts
    if isinstance(value.type, MAPPING_TYPES):
        parts = [part for name, part in value.entries.items() if not is_write_only(resource, name)]
    return any(_holds_ephemeral(part, resource) for part in parts)


def _with_names(scope: Scope, names: Mapping[str, Value]) -> Scope:
    # A ChainMap is typed for writing, but only its first mapping is ever written to.
    return (
        replace(scope, names=ChainMap(dict(names), cast(dict[str, Value], scope.names))) if names else scope
    )
