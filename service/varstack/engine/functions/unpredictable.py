"""Functions whose result differs from one run of Terraform to the next, and so is unknown here."""

from varstack.engine.functions.signature import Call, Function, FunctionTable, Parameter
from varstack.engine.values.types import NUMBER, STRING
from varstack.engine.values.value import Value, unknown


def _unknown_string(_: Call, *arguments: Value) -> Value:
    return unknown(STRING)


FUNCTIONS: FunctionTable = {
    "bcrypt": Function(
        (Parameter("string", STRING),), STRING, _unknown_string, variadic=Parameter("cost", NUMBER)
    ),
    "plantimestamp": Function((), STRING, _unknown_string),
    "timestamp": Function((), STRING, _unknown_string),
    "uuid": Function((), STRING, _unknown_string),
}
