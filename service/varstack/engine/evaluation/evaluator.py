"""Evaluating an expression."""

from dataclasses import replace

from varstack.engine.evaluation import (
    calls,
    conditionals,
    constructors,
    loops,
    operators,
    templates,
    traversals,
)
from varstack.engine.evaluation.evaluation import Evaluation, Rules
from varstack.engine.evaluation.scope import Scope
from varstack.engine.limits import LimitError
from varstack.engine.syntax import tree
from varstack.engine.values.value import NULL, Value, boolean

_RULES: Rules = {
    tree.NullLiteral: lambda _run, _node: NULL,
    tree.BoolLiteral: lambda _run, node: boolean(node.value),
    tree.NumberLiteral: constructors.number_literal,
    tree.StringLiteral: lambda run, node: run.string(node.value),
    tree.TupleExpression: constructors.tuple_expression,
    tree.ObjectExpression: constructors.object_expression,
    tree.Parenthesized: lambda run, node: run.value_of(node.inner),
    tree.TemplateWrap: lambda run, node: run.value_of(node.inner),
    tree.Template: templates.template,
    tree.TemplateJoin: templates.template_join,
    tree.Variable: traversals.variable,
    tree.Traversal: traversals.traversal,
    tree.Call: calls.call,
    tree.Unary: operators.unary,
    tree.Operation: operators.operation,
    tree.Conditional: conditionals.conditional,
    tree.ForExpression: loops.for_expression,
}


def evaluate(expression: tree.Expression, scope: Scope) -> Value:
    """Raises DiagnosticError with the errors found, or LimitError. No message quotes a concealed value."""
    try:
        if type(expression) is tree.Traversal and (
            value := traversals.plain_reference(expression, scope, {})
        ):
            return value
        return Evaluation(scope, _RULES).result(expression)
    except RecursionError:
        # Expressions, values and templates are each bounded in depth, but their depths add up.
        limits = scope.budget.limits
        raise limits.exceeded("nesting", "the evaluation is nested too deeply", expression.range) from None
    except LimitError as error:
        placed = (replace(item, range=item.range or expression.range) for item in error.diagnostics)
        raise LimitError(*placed) from None
