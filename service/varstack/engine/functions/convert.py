"""`convert`, whose second argument is a type, written as a variable's is."""

from collections.abc import Iterable
from dataclasses import dataclass

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import DiagnosticError, Range
from varstack.engine.functions.signature import (
    CallContext,
    Function,
    FunctionError,
    FunctionTable,
    Invocation,
    LazyFunction,
    Parameter,
    call_function,
)
from varstack.engine.suggestions import did_you_mean
from varstack.engine.syntax import tree
from varstack.engine.syntax.walking import walk
from varstack.engine.type_expressions import TypeReader
from varstack.engine.values.conversion import convert
from varstack.engine.values.defaults import apply_defaults
from varstack.engine.values.value import Value


@dataclass(frozen=True, slots=True)
class _TypeArgument:
    """What a TypeReader needs in order to read the second argument of `convert`. The first fault ends it."""

    context: CallContext

    @property
    def budget(self) -> Budget:
        return self.context.budget

    def refuse(self, code: DiagnosticCode, summary: str, detail: str, where: Range) -> None:
        raise FunctionError(f"{summary}. {detail}".rstrip(". "), 1)

    def suggest(self, name: str, candidates: Iterable[str]) -> str:
        return did_you_mean(name, candidates)

    def constant(self, expression: tree.Expression, *, conceal: bool = False) -> Value:
        if any(isinstance(node, tree.Call) for node in walk(expression)):
            raise FunctionError("the default of an attribute cannot call a function", 1)
        return self.context.render(expression, {}, may_read_files=False)


def _convert(context: CallContext, subject: tree.Expression, type_expression: tree.Expression) -> Value:
    context.budget.charge_steps(2 * sum(1 for _ in walk(type_expression)))
    constraint = TypeReader(_TypeArgument(context)).read(type_expression)
    attempt = context.attempt(subject)
    if attempt.value is None:
        raise DiagnosticError(*attempt.errors)

    def implementation(call: Invocation, value: Value) -> Value:
        # Unlike a variable's, these defaults are filled in after the conversion.
        value = convert(value, constraint.type, call.budget)
        return apply_defaults(value, constraint.defaults, call.budget) if constraint.defaults else value

    parameters = (Parameter("value", allow_null=True, allow_dynamic=True),)
    function = Function(parameters, constraint.type.without_optional(), implementation, never_null=False)
    return call_function(function, [attempt.value], context)


FUNCTIONS: FunctionTable = {"convert": LazyFunction((Parameter("value"), Parameter("type")), _convert)}
