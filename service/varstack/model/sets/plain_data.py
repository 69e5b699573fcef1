"""A literal as plain data, for patching it and comparing its parts."""

from varstack.engine.budget import Budget
from varstack.engine.module.constants import evaluate_constant, too_deep
from varstack.engine.resolution.inputs import VALUE_TEXT, JsonContent
from varstack.engine.syntax.parser import parse_expression
from varstack.engine.values.json import Json, plain_json
from varstack.model import exact_json
from varstack.model.sets.entries import WholeValue


def plain_data(content: WholeValue, budget: Budget) -> Json:
    """A literal as plain data. Any text is read as an expression. Raises DiagnosticError."""
    if isinstance(content, JsonContent):
        return content.data
    try:
        value = evaluate_constant(parse_expression(content.text, VALUE_TEXT, budget), budget)
        return exact_json.loads(plain_json(value, budget.limits))
    except RecursionError:
        raise too_deep(budget.limits) from None
