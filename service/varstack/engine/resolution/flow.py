"""What may reach an output or a resource: where secrets may not flow, and what can repeat a block."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from typing import cast

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range, Severity
from varstack.engine.evaluation.evaluator import evaluate
from varstack.engine.evaluation.scope import Scope
from varstack.engine.limits import LimitError
from varstack.engine.module.definitions import Argument, Output, Resource
from varstack.engine.module.resources import is_write_only
from varstack.engine.resolution.conditions import RESOURCE_PRECONDITION, judge_rules
from varstack.engine.syntax.tree import Expression
from varstack.engine.values import numbers
from varstack.engine.values.conversion import ConversionError, convert
from varstack.engine.values.defaults import apply_defaults
from varstack.engine.values.marks import Mark
from varstack.engine.values.planned import as_planned
from varstack.engine.values.types import DYNAMIC, MAPPING_TYPES, NUMBER, STRING, SetType, describe
from varstack.engine.values.value import UNKNOWN, Value, integer, object_of, string, unknown

Instance = Mapping[str, Value]

_MOST_INSTANCES = 100
_ANY_INSTANCE = {
    "count": object_of({"index": unknown(NUMBER)}),
    "each": object_of({"key": unknown(STRING), "value": UNKNOWN}),
}


def evaluate_output(output: Output, scope: Scope) -> Value:
    """The value, concealed if the output is sensitive. Raises DiagnosticError."""
    value, where, subject = (
        evaluate(output.expression, scope),
        output.expression.range,
        f"output.{output.name}",
    )
    if output.type_defaults:
        value = apply_defaults(value, output.type_defaults, scope.budget)
    try:
        value = convert(value, output.type, scope.budget)
    except ConversionError as error:
        summary = error.mismatches[0].describe(subject)
        raise _refusal(
            DiagnosticCode.INVALID_OUTPUT, summary, "Change the value or the output's type.", where
        ) from None
    if Mark.EPHEMERAL in value.deep_marks:
        raise _ephemeral(subject, where)
    if Mark.SENSITIVE in value.deep_marks and not output.sensitive:
        detail = "Add `sensitive = true` to the output."
        raise _refusal(
            DiagnosticCode.SENSITIVE_NOT_ALLOWED, f"{subject} holds a sensitive value", detail, where
        )
    scope.budget.charge_walk(value)
    return as_planned(value.conceal() if output.sensitive else value)


def judge_resource(resource: Resource, scope: Scope) -> list[Diagnostic]:
    """Raises DiagnosticError if `count` or `for_each` is wrong."""
    instances: list[Instance] = [{}]
    if resource.count:
        instances = _count_instances(resource.count, f"the count of {resource.address}", scope)
    elif resource.for_each:
        instances = _each_instances(resource.for_each, f"the for_each of {resource.address}", scope)
    if not resource.arguments and not resource.preconditions:
        return []
    found: list[Diagnostic] = []
    # Terraform checks where values flow even if there is no instance, but a precondition only in one.
    for instance in instances or [_ANY_INSTANCE]:
        inside = _with_names(scope, instance)
        if instances:
            found += _judge_preconditions(resource, inside)
        for argument in resource.arguments:
            if _saves_ephemeral(argument, resource.address, inside):
                subject = f"{argument.name} of {resource.address}"
                found += _ephemeral(subject, argument.expression.range).diagnostics
    return list(dict.fromkeys(found))


def _judge_preconditions(resource: Resource, scope: Scope) -> list[Diagnostic]:
    """Only the failures, as warnings. Resources are Terraform's to judge, but these often check variables."""
    kind = RESOURCE_PRECONDITION
    found = judge_rules(resource.preconditions, kind, resource.address, scope)
    return [each for each in found if each.code == kind.code]


def _count_instances(expression: Expression, subject: str, scope: Scope) -> list[Instance]:
    """The first of them, or none if they are not known."""
    value, where = evaluate(expression, scope), expression.range
    if Mark.EPHEMERAL in value.marks:
        raise _ephemeral(subject, where)
    detail = "Make it a whole number, zero or more."
    try:
        value = convert(value, NUMBER, scope.budget)
    except ConversionError as error:
        raise _refusal(
            DiagnosticCode.INVALID_COUNT, error.mismatches[0].describe_within(subject), detail, where
        ) from None
    if not value.is_known:
        return []
    count = None if value.is_null else numbers.to_int(value.number)
    if count is None or count < 0:
        raise _refusal(
            DiagnosticCode.INVALID_COUNT, f"{subject} is null, negative or not whole", detail, where
        )
    indexes = (integer(index) for index in range(min(count, _MOST_INSTANCES)))
    return [
        {"count": object_of({"index": index.conceal() if value.concealed else index})} for index in indexes
    ]


def _each_instances(expression: Expression, subject: str, scope: Scope) -> list[Instance]:
    """The first of them, or none if they are not known."""
    value, where = evaluate(expression, scope), expression.range
    if Mark.EPHEMERAL in value.marks:
        raise _ephemeral(subject, where)
    if Mark.SENSITIVE in value.marks:
        detail = "Its keys would show in every plan. If they are no secret, use nonsensitive()."
        raise _refusal(DiagnosticCode.SENSITIVE_NOT_ALLOWED, f"{subject} is sensitive", detail, where)
    if fault := _for_each_fault(value):
        raise _refusal(
            DiagnosticCode.INVALID_FOR_EACH,
            f"{subject} {fault}",
            "Make it a map, or a set of strings.",
            where,
        )
    if isinstance(value.type, SetType):
        pairs = [(each, each) for each in value.elements[:_MOST_INSTANCES]] if value.is_wholly_known else []
    else:
        entries = value.entries.items() if value.is_known else ()
        pairs = [(string(key), part) for key, part in islice(entries, _MOST_INSTANCES)]
    return [{"each": object_of({"key": key, "value": part}).with_marks(value.marks)} for key, part in pairs]


def _for_each_fault(value: Value) -> str | None:
    type_ = value.type
    if value.is_null:
        return "is null"
    if not isinstance(type_, SetType):
        return None if type_ is DYNAMIC or isinstance(type_, MAPPING_TYPES) else f"is {describe(type_)}"
    if not value.is_wholly_known or not value.elements:
        return None
    if type_.element is not STRING:
        return f"is a set that holds {describe(type_.element)}"
    return "is a set that holds null" if any(each.is_null for each in value.elements) else None


def _saves_ephemeral(argument: Argument, resource: str, scope: Scope) -> bool:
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
    """Anywhere but under a write-only name: an object may be a nested attribute, or in JSON a block."""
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


def _ephemeral(subject: str, where: Range) -> DiagnosticError:
    detail = "Terraform would have to save it. Use a write-only (_wo) argument, or ephemeralasnull()."
    return _refusal(
        DiagnosticCode.EPHEMERAL_NOT_ALLOWED, f"an ephemeral value reaches {subject}", detail, where
    )


def _refusal(code: DiagnosticCode, summary: str, detail: str, where: Range) -> DiagnosticError:
    return DiagnosticError(Diagnostic(Severity.ERROR, code, summary, detail, range=where))
