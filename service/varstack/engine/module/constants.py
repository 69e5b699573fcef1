"""Values that stand on their own: a default, a setting, or what a source gives a variable."""

from varstack.engine.budget import VALUE_BYTES, Budget
from varstack.engine.diagnostics import Diagnostic, DiagnosticError
from varstack.engine.evaluation.evaluator import evaluate
from varstack.engine.evaluation.scope import Scope
from varstack.engine.limits import LimitError, Limits
from varstack.engine.syntax.tree import Expression
from varstack.engine.values.json import encode_json
from varstack.engine.values.value import Value


def evaluate_constant(expression: Expression, budget: Budget) -> Value:
    """Evaluate an expression that reads nothing.

    Its DiagnosticError quotes nothing: a name may be a secret.
    """
    return evaluate(expression, Scope(budget, functions=False))


def find_unservable(value: Value, budget: Budget) -> Diagnostic | None:
    """Why the known value cannot be given as JSON within the limit for one value, if it cannot."""
    limits = budget.limits
    if value.size // VALUE_BYTES <= limits.value_bytes:
        budget.charge_walk(value)
        try:
            if len(encode_json(value, limits).encode(errors="replace")) <= limits.value_bytes:
                return None
        except DiagnosticError as error:
            return error.diagnostics[0]
    return too_large(limits).diagnostics[0]


def too_large(limits: Limits) -> LimitError:
    return limits.exceeded("value_bytes", "the value is too large")


def too_deep(limits: Limits) -> LimitError:
    """The error for a RecursionError, which is met only where the limit is set above what the stack holds."""
    return limits.exceeded("nesting", "a value is nested too deeply")
