"""Evaluating an expression."""

from varstack.engine.evaluation.scope import Scope
from varstack.engine.syntax.tree import Expression
from varstack.engine.values.value import Value


def evaluate(expression: Expression, scope: Scope) -> Value:
    """Raises DiagnosticError with every error found, or LimitError. No message quotes a concealed value."""
    raise NotImplementedError
