"""Reading what a source gives into a value, before any conversion."""

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.expressions import read_expression
from varstack.engine.limits import LimitError
from varstack.engine.module.constants import evaluate_constant, find_unservable, too_deep, too_large
from varstack.engine.module.declarations import Declaration
from varstack.engine.resolution.inputs import (
    VALUE_TEXT,
    ComputedContent,
    Content,
    ExprContent,
    FileContent,
    HclContent,
    JsonContent,
    PatchContent,
    RawContent,
    Withheld,
)
from varstack.engine.syntax.parser import parse_expression
from varstack.engine.values.json import from_json
from varstack.engine.values.types import PRIMITIVES
from varstack.engine.values.value import UNKNOWN, Value


def check_content(content: Content, budget: Budget) -> None:
    """Raises DiagnosticError, quoting nothing, if no declared type could make the content readable."""
    if isinstance(content, ExprContent):
        if len(content.text) > budget.limits.value_bytes:
            raise too_large(budget.limits)
        read_expression(content.text, VALUE_TEXT, budget).check(budget)
    try:
        value = _read(content, budget, parse_raw=False)
        problem = find_unservable(value, budget) if value.is_known else None
    except RecursionError:
        raise too_deep(budget.limits) from None
    if problem:
        raise (LimitError if problem.code == DiagnosticCode.LIMIT_EXCEEDED else DiagnosticError)(problem)


def read_content(
    content: Content | FileContent | ComputedContent, declaration: Declaration, budget: Budget
) -> Value:
    """The value, unmarked. Raises DiagnosticError, which quotes nothing."""
    return _read(content, budget, parse_raw=parses_raw_text(declaration))


def parses_raw_text(declaration: Declaration) -> bool:
    """Whether `-var` text is an expression. It is a plain string for a primitive type, and for no type."""
    return declaration.typed and declaration.type not in PRIMITIVES


def _read(content: Content | FileContent | ComputedContent, budget: Budget, *, parse_raw: bool) -> Value:
    limits = budget.limits
    match content:
        case JsonContent(data):
            return from_json(data, limits)
        case RawContent(text) if not parse_raw:
            return from_json(text, limits)
        case RawContent(text) | HclContent(text):
            if len(text) > limits.value_bytes:
                raise too_large(limits)
            return evaluate_constant(parse_expression(text, VALUE_TEXT, budget), budget)
        case FileContent(expression):
            return evaluate_constant(expression, budget)
        case PatchContent(edits):
            # Only `check_content` reads a patch by itself, for the parts that it brings.
            return from_json([edit.data for edit in edits], limits)
        case ComputedContent(errors=errors) if errors:
            raise DiagnosticError(*errors)
        case ComputedContent(value=value):
            return value
        case Withheld() | ExprContent():
            # An expression that loses is never evaluated.
            return UNKNOWN
