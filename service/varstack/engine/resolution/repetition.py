"""`count`, `for_each` and `enabled`: which instances a resource or a module call has.

A repetition is a value: a whole number, a map or a set of strings, a bool for one instance or none, or
unknown. It is concealed if the instances' keys, or how many there are, could give away a secret.
"""

from collections.abc import Iterator

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.codes import DiagnosticCode
from varstack.engine.evaluation.evaluator import evaluate
from varstack.engine.evaluation.scope import Scope
from varstack.engine.module.definitions import ModuleCall, Resource
from varstack.engine.resolution.flow_errors import ephemeral_flow_error, flow_error
from varstack.engine.syntax.tree import Expression
from varstack.engine.values import numbers
from varstack.engine.values.conversion import ConversionError, convert
from varstack.engine.values.marks import Mark
from varstack.engine.values.types import BOOL, DYNAMIC, MAPPING_TYPES, NUMBER, STRING, SetType, describe
from varstack.engine.values.value import (
    NULL,
    TRUE,
    UNKNOWN,
    Value,
    assemble,
    integer,
    object_of,
    string,
    unknown,
)

Key = int | str | None

ANY_INSTANCE = {
    "count": object_of({"index": unknown(NUMBER)}),
    "each": object_of({"key": unknown(STRING), "value": UNKNOWN}),
}


def evaluate_repetition(block: Resource | ModuleCall, address: str, scope: Scope) -> Value:
    """Evaluate a block's `count`, `for_each` or `enabled`. Raises DiagnosticError."""
    if block.count:
        return _count(block.count, f"the count of {address}", scope)
    if block.for_each:
        return _for_each(block.for_each, f"the for_each of {address}", scope)
    if block.enabled:
        return _enabled(block.enabled, f"enabled of {address}", scope)
    return TRUE


def count_instances(repetition: Value) -> int:
    if not repetition.is_known:
        return 0
    if repetition.type is NUMBER:
        return numbers.to_int(repetition.number) or 0
    return int(repetition.truth) if repetition.type is BOOL else len(repetition.parts)


def instances_of(repetition: Value) -> Iterator[tuple[Key, Value]]:
    """Each key, with what `count` or `each` is in that instance. None, if they are not known."""
    marks = repetition.marks
    if repetition.type is NUMBER:
        for index in range(count_instances(repetition)):
            yield index, object_of({"index": integer(index).with_marks(marks)})
    elif repetition.type is BOOL:
        yield from [(None, NULL)] * count_instances(repetition)
    elif isinstance(repetition.type, SetType):
        for each in repetition.parts:
            yield each.text, object_of({"key": each, "value": each}).with_marks(marks)
    elif repetition.is_known:
        each = None
        for key, part in repetition.entries.items():
            names = {"key": string(key), "value": part}
            # A map's values have one type, so its instances share theirs.
            is_alike = each is not None and each.entries["value"].type is part.type
            each = assemble(each.type, names) if each and is_alike else object_of(names)
            yield key, each.with_marks(marks)


def _count(expression: Expression, subject: str, scope: Scope) -> Value:
    value, where = evaluate(expression, scope), expression.range
    if Mark.EPHEMERAL in value.marks and scope.dialect is Dialect.TERRAFORM:
        raise ephemeral_flow_error(subject, where)
    code, detail = DiagnosticCode.INVALID_COUNT, "Make it a whole number, zero or more."
    try:
        value = convert(value, NUMBER, scope.budget)
    except ConversionError as error:
        raise flow_error(code, error.mismatches[0].describe_within(subject), detail, where) from None
    if not value.is_known:
        return UNKNOWN
    count = None if value.is_null else numbers.to_int(value.number)
    if count is None or count < 0:
        raise flow_error(code, f"{subject} is null, negative or not whole", detail, where)
    # Terraform drops the mark of a sensitive count.
    return integer(count).conceal() if value.concealed else integer(count)


def _for_each(expression: Expression, subject: str, scope: Scope) -> Value:
    value, where = evaluate(expression, scope), expression.range
    if Mark.EPHEMERAL in value.marks:
        raise ephemeral_flow_error(subject, where)
    if Mark.SENSITIVE in value.marks:
        detail = "Its keys would show in every plan. If they are no secret, use nonsensitive()."
        raise flow_error(DiagnosticCode.SENSITIVE_NOT_ALLOWED, f"{subject} is sensitive", detail, where)
    if fault := _for_each_fault(value):
        detail = "Make it a map, or a set of strings."
        raise flow_error(DiagnosticCode.INVALID_FOR_EACH, f"{subject} {fault}", detail, where)
    has_keys = value.is_wholly_known if isinstance(value.type, SetType) else value.is_known
    return value if has_keys else UNKNOWN


def _for_each_fault(value: Value) -> str | None:
    type_ = value.type
    if value.is_null:
        return "is null"
    if not isinstance(type_, SetType):
        return None if type_ is DYNAMIC or isinstance(type_, MAPPING_TYPES) else f"is {describe(type_)}"
    if not value.is_wholly_known or not value.elements:
        return None
    if type_.element is not STRING:
        return f"is a set that holds {describe(type_.element)}"
    return "is a set that holds null" if any(element.is_null for element in value.elements) else None


def _enabled(expression: Expression, subject: str, scope: Scope) -> Value:
    value, where = evaluate(expression, scope), expression.range
    code, detail = DiagnosticCode.INVALID_ARGUMENT, "Make it true or false."
    try:
        value = convert(value, BOOL, scope.budget)
    except ConversionError as error:
        raise flow_error(code, error.mismatches[0].describe_within(subject), detail, where) from None
    if value.is_null:
        raise flow_error(code, f"{subject} is null", detail, where)
    if not value.is_known:
        return UNKNOWN
    return value.unmarked().conceal() if value.concealed else value
