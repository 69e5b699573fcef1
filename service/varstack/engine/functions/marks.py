"""Functions that set, lift or ask about a value's marks."""

from varstack.engine.budget import Budget
from varstack.engine.functions.operands import anything
from varstack.engine.functions.signature import Function, FunctionTable, Invocation
from varstack.engine.values.marks import CONCEALMENT, Mark
from varstack.engine.values.types import BOOL, Type
from varstack.engine.values.value import FALSE, TRUE, Value, assemble, null, unknown

_SENSITIVITY = frozenset({Mark.SENSITIVE, Mark.CONCEALED})


def _own_type(_: Budget, value: Value) -> Type:
    return value.type


def _sensitive(_: Invocation, value: Value) -> Value:
    return value.with_marks(_SENSITIVITY)


def _nonsensitive(call: Invocation, value: Value) -> Value:
    """Remove Terraform's sensitive mark. The value stays concealed, unless the caller may see it anyway."""
    if not value.marks:
        return value
    call.budget.charge_steps(len(value.parts) // 2)
    marks = value.marks - _SENSITIVITY
    if Mark.EPHEMERAL in value.deep_marks or not call.context.may_reveal:
        marks |= CONCEALMENT
    return value.unmarked().with_marks(marks)


def _issensitive(_: Invocation, value: Value) -> Value:
    if Mark.SENSITIVE in value.marks:
        return TRUE
    return FALSE if value.is_known else unknown(BOOL)


def _ephemeralasnull(call: Invocation, value: Value) -> Value:
    """Replace ephemeral parts with null.

    It stays concealed, since its type still has the replaced value's keys.
    """
    if Mark.EPHEMERAL not in value.deep_marks:
        return value
    call.budget.charge_values(len(value.parts) + 1)
    if Mark.EPHEMERAL in value.marks:
        blank = null(value.type) if value.is_known else unknown(value.type)
        return blank.with_marks(value.marks - {Mark.EPHEMERAL} | CONCEALMENT)
    if isinstance(value.data, dict):
        entries = {key: _ephemeralasnull(call, part) for key, part in value.entries.items()}
        return assemble(value.type, entries).with_marks(value.marks)
    elements = tuple([_ephemeralasnull(call, part) for part in value.elements])
    return assemble(value.type, elements).with_marks(value.marks)


_VALUE = (anything("value"),)

FUNCTIONS: FunctionTable = {
    "ephemeralasnull": Function(_VALUE, _own_type, _ephemeralasnull, never_null=False, picks=True),
    "issensitive": Function(_VALUE, BOOL, _issensitive, never_null=False, picks=True),
    "nonsensitive": Function(_VALUE, _own_type, _nonsensitive, never_null=False, picks=True, reveals=True),
    "sensitive": Function(_VALUE, _own_type, _sensitive, never_null=False, picks=True),
}
