"""Functions whose result differs from run to run. In a plan, all but the plan's own time are unknown."""

from varstack.engine.functions.signature import Function, FunctionTable, Invocation, Parameter
from varstack.engine.values.types import NUMBER, STRING
from varstack.engine.values.value import Value, string, unknown


def _unknown_string(_: Invocation, *arguments: Value) -> Value:
    return unknown(STRING)


def _plantimestamp(call: Invocation) -> Value:
    return string(f"{call.context.plan_time:%Y-%m-%dT%H:%M:%SZ}")


FUNCTIONS: FunctionTable = {
    "bcrypt": Function(
        (Parameter("string", STRING),), STRING, _unknown_string, variadic=Parameter("cost", NUMBER)
    ),
    "plantimestamp": Function((), STRING, _plantimestamp),
    "timestamp": Function((), STRING, _unknown_string),
    "uuid": Function((), STRING, _unknown_string),
}
