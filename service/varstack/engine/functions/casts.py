"""`tostring`, `tolist` and the like, which each convert to one kind of type."""

from varstack.engine.functions.operands import anything
from varstack.engine.functions.signature import Function, FunctionError, FunctionTable, Invocation
from varstack.engine.values.conversion import convert
from varstack.engine.values.types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    ListType,
    MapType,
    SetType,
    Type,
    describe,
)
from varstack.engine.values.unification import is_convertible
from varstack.engine.values.value import Value, unknown


def _cast_to(target: Type) -> Function:
    def implementation(call: Invocation, value: Value) -> Value:
        if value.is_known:
            return convert(value, target, call.budget)
        if value.type != target and not is_convertible(value.type, target, call.budget):
            raise FunctionError(f"it is {describe(value.type)} that cannot become {describe(target)}", 0)
        return unknown(target).with_marks(value.marks)

    return Function((anything("value"),), target, implementation, never_null=False)


FUNCTIONS: FunctionTable = {
    "tobool": _cast_to(BOOL),
    "tolist": _cast_to(ListType(DYNAMIC)),
    "tomap": _cast_to(MapType(DYNAMIC)),
    "tonumber": _cast_to(NUMBER),
    "toset": _cast_to(SetType(DYNAMIC)),
    "tostring": _cast_to(STRING),
}
