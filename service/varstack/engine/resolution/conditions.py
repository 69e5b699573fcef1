"""Judging a validation, a precondition or an assertion."""

from collections.abc import Iterable
from dataclasses import dataclass

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity
from varstack.engine.evaluation.evaluator import evaluate
from varstack.engine.evaluation.scope import Scope
from varstack.engine.limits import LimitError
from varstack.engine.module.declarations import Rule
from varstack.engine.syntax.tree import Expression, StringLiteral
from varstack.engine.values.conversion import ConversionError, convert
from varstack.engine.values.types import BOOL, STRING, Type, describe
from varstack.engine.values.value import Value

_LONGEST_MESSAGE = 10_000


@dataclass(frozen=True, slots=True)
class RuleKind:
    """With `strict`, the error message must be a string even while the condition holds."""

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


def judge_rules(rules: Iterable[Rule], kind: RuleKind, subject: str, scope: Scope) -> list[Diagnostic]:
    """All that the rules of `subject` give, since none guards another. Raises LimitError."""
    found: list[Diagnostic] = []
    for rule in rules:
        condition = _attempt(rule.condition, scope, found)
        if condition and condition.is_known:
            condition = _coerce(condition, BOOL, "condition", rule.condition, scope, found)
        fails = condition is not None and condition.is_known and not condition.truth
        message = _message(rule, scope, found, needed=fails or kind.strict)
        if fails:
            summary = f"{subject} fails {kind.noun}"
            found.append(
                Diagnostic(kind.severity, kind.code, summary, _shown(message), range=rule.condition.range)
            )
        elif condition and not condition.is_known:
            found.append(_defer(rule, kind, subject))
    return found


def _defer(rule: Rule, kind: RuleKind, subject: str) -> Diagnostic:
    summary = f"{kind.noun} of {subject} is left for Terraform to check"
    detail = (
        "It depends on what is not known here: a resource, or a variable that is unset, wrong or withheld."
    )
    return Diagnostic(Severity.INFO, DiagnosticCode.DEFERRED, summary, detail, range=rule.condition.range)


def _attempt(expression: Expression, scope: Scope, found: list[Diagnostic]) -> Value | None:
    try:
        return evaluate(expression, scope)
    except LimitError:
        raise
    except DiagnosticError as error:
        found.extend(error.diagnostics)
        return None


def _coerce(
    value: Value, type_: Type, argument: str, expression: Expression, scope: Scope, found: list[Diagnostic]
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
    found.append(Diagnostic(Severity.ERROR, code, summary, detail, range=expression.range))
    return None


def _message(rule: Rule, scope: Scope, found: list[Diagnostic], *, needed: bool) -> Value | None:
    """Terraform evaluates a message whether or not it is needed, so a fault in it always counts."""
    expression = rule.error_message
    if not needed and isinstance(expression, StringLiteral):
        return None
    message = _attempt(expression, scope, [] if rule.literal_message else found) or rule.literal_message
    return _coerce(message, STRING, "error_message", expression, scope, found) if message and needed else None


def _shown(message: Value | None) -> str:
    if message is None:
        return "Its error_message could not be evaluated."
    if message.concealed:
        return "Its error_message is withheld, because it holds a sensitive or ephemeral value."
    if not message.is_known:
        return "Its error_message depends on something that is not known here."
    text = message.text.strip() or "Its error_message is empty."
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[:_LONGEST_MESSAGE]}…"
