"""Evaluating a validation, a precondition or an assertion."""

from collections.abc import Iterable
from dataclasses import dataclass

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity
from varstack.engine.evaluation.evaluator import evaluate
from varstack.engine.evaluation.scope import Scope
from varstack.engine.limits import LimitError
from varstack.engine.module.declarations import ValidationRule
from varstack.engine.syntax.tree import Expression, StringLiteral
from varstack.engine.values.conversion import ConversionError, convert
from varstack.engine.values.types import BOOL, STRING, Type, describe
from varstack.engine.values.value import Value

_LONGEST_MESSAGE = 10_000


@dataclass(frozen=True, slots=True)
class RuleKind:
    """A kind of rule. With `strict`, the error message must be a string even while the condition holds."""

    noun: str
    code: DiagnosticCode
    severity: Severity
    strict: bool


VALIDATION = RuleKind("a validation rule", DiagnosticCode.VALIDATION_FAILED, Severity.ERROR, strict=False)
PRECONDITION = RuleKind("a precondition", DiagnosticCode.PRECONDITION_FAILED, Severity.ERROR, strict=True)
RESOURCE_PRECONDITION = RuleKind(
    "a precondition", DiagnosticCode.RESOURCE_PRECONDITION_FAILED, Severity.WARNING, strict=True
)
ASSERTION = RuleKind("an assertion", DiagnosticCode.CHECK_FAILED, Severity.WARNING, strict=True)


def evaluate_rules(
    rules: Iterable[ValidationRule], kind: RuleKind, subject: str, scope: Scope
) -> list[Diagnostic]:
    """The diagnostics of all the rules of `subject`, since none guards another. Raises LimitError."""
    diagnostics: list[Diagnostic] = []
    for rule in rules:
        condition = _attempt(rule.condition, scope, diagnostics)
        if condition and condition.is_known:
            condition = _coerce(condition, BOOL, "condition", rule.condition, scope, diagnostics)
        fails = condition is not None and condition.is_known and not condition.truth
        message = _message(rule, scope, diagnostics, needed=fails or kind.strict)
        if fails:
            summary = f"{subject} fails {kind.noun}"
            diagnostics.append(
                Diagnostic(
                    kind.severity, kind.code, summary, shown_message(message), range=rule.condition.range
                )
            )
        elif condition and not condition.is_known:
            diagnostics.append(_defer(rule, kind, subject))
    return diagnostics


def _defer(rule: ValidationRule, kind: RuleKind, subject: str) -> Diagnostic:
    summary = f"{kind.noun} of {subject} is left for Terraform to check"
    detail = (
        "It depends on what is not known here: a resource, or a variable that is unset, wrong or withheld."
    )
    return Diagnostic(Severity.INFO, DiagnosticCode.DEFERRED, summary, detail, range=rule.condition.range)


def _attempt(expression: Expression, scope: Scope, diagnostics: list[Diagnostic]) -> Value | None:
    try:
        return evaluate(expression, scope)
    except LimitError:
        raise
    except DiagnosticError as error:
        diagnostics.extend(error.diagnostics)
        return None


def _coerce(
    value: Value,
    type_: Type,
    argument: str,
    expression: Expression,
    scope: Scope,
    diagnostics: list[Diagnostic],
) -> Value | None:
    if value.type is type_ and not value.is_null:
        return value
    summary = f"{argument} must be {describe(type_)}, but it is null"
    if not value.is_null:
        try:
            return convert(value, type_, scope.budget)
        except ConversionError as error:
            summary = error.mismatches[0].describe(argument)
    detail = f"Make it give {describe(type_)} for every value that it may meet."
    code = (
        DiagnosticCode.INVALID_CONDITION if argument == "condition" else DiagnosticCode.INVALID_ERROR_MESSAGE
    )
    diagnostics.append(Diagnostic(Severity.ERROR, code, summary, detail, range=expression.range))
    return None


def _message(
    rule: ValidationRule, scope: Scope, diagnostics: list[Diagnostic], *, needed: bool
) -> Value | None:
    """A rule's message.

    Terraform evaluates a message whether or not it is needed, so a fault in it always counts.
    """
    expression = rule.error_message
    if not needed and isinstance(expression, StringLiteral):
        return None
    message = _attempt(expression, scope, [] if rule.literal_message else diagnostics) or rule.literal_message
    return (
        _coerce(message, STRING, "error_message", expression, scope, diagnostics)
        if message and needed
        else None
    )


def shown_message(message: Value | None) -> str:
    """A failed rule's message, or why it isn't shown."""
    if message is None:
        return "Its error_message could not be evaluated."
    if message.concealed:
        return "Its error_message is withheld, because it holds a sensitive or ephemeral value."
    if not message.is_known:
        return "Its error_message depends on something that is not known here."
    text = message.text.strip() or "Its error_message is empty."
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[:_LONGEST_MESSAGE]}…"
