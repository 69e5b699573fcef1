"""`try` and `can`, which catch the errors of their arguments.

Whether an expression fails tells of the values in it, so a concealed one conceals the result.
"""

from varstack.engine.functions.signature import (
    CallContext,
    FunctionError,
    FunctionTable,
    LazyFunction,
    Parameter,
)
from varstack.engine.syntax.tree import Expression
from varstack.engine.values.types import BOOL
from varstack.engine.values.value import UNKNOWN, Value, boolean, unknown


def _try(context: CallContext, *expressions: Expression) -> Value:
    failures = []
    for expression in expressions:
        attempt = context.attempt(expression)
        if attempt.value is None:
            failures.append(attempt)
            continue
        # What is unknown now may still fail, and then a later argument gives a value of another type.
        result = attempt.value if attempt.value.is_wholly_known else UNKNOWN
        return result.conceal() if any(outcome.concealed for outcome in (*failures, attempt)) else result
    causes = "; ".join(f"({place}) {failure.errors[0].summary}" for place, failure in enumerate(failures, 1))
    raise FunctionError(f"every expression failed: {causes}")


def _can(context: CallContext, expression: Expression) -> Value:
    attempt = context.attempt(expression)
    value = attempt.value
    result = boolean(value is not None) if value is None or value.is_wholly_known else unknown(BOOL)
    return result.conceal() if attempt.concealed else result


FUNCTIONS: FunctionTable = {
    "can": LazyFunction((Parameter("expression"),), _can),
    "try": LazyFunction((Parameter("expression"),), _try, variadic=Parameter("fallbacks")),
}
