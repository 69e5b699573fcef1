"""`format` and `formatlist`."""

from collections.abc import Sequence
from itertools import repeat, takewhile

from varstack.engine.budget import Budget
from varstack.engine.functions.format_verbs import Verb, apply_verb, read_format
from varstack.engine.functions.operands import has_known_length, length_range
from varstack.engine.functions.signature import Function, FunctionError, FunctionTable, Invocation, Parameter
from varstack.engine.functions.textual import excerpt, require_room
from varstack.engine.values.refinement import NOT_NULL, Refinement, settled_prefix
from varstack.engine.values.types import DYNAMIC, SEQUENCE_TYPES, STRING, ListType
from varstack.engine.values.value import Value, list_of, string, text_bytes, unknown


def _format(call: Invocation, template: Value, *arguments: Value) -> Value:
    if not all(argument.is_wholly_known for argument in arguments):
        prefix, percent, _ = template.text.partition("%")
        return unknown(STRING, Refinement(prefix=settled_prefix(prefix) if percent else ""))
    return _fill(_read(template, len(arguments), call.budget), arguments, call.budget)


def _read(template: Value, given: int, budget: Budget) -> list[str | Verb]:
    pieces = list(read_format(template.text, budget))
    last = max(
        (piece for piece in pieces if isinstance(piece, Verb)), key=lambda verb: verb.argument, default=None
    )
    if last is not None and last.argument > given:
        raise FunctionError(f"{excerpt(last.spelling)} needs value {last.argument}, of {given} given", 0)
    if (used := last.argument if last else 0) < given:
        raise FunctionError("the format has no verb for it", used + 1)
    return pieces


def _fill(pieces: Sequence[str | Verb], arguments: Sequence[Value], budget: Budget) -> Value:
    budget.charge_steps(len(pieces))
    texts = []
    for piece in pieces:
        text = piece if isinstance(piece, str) else apply_verb(piece, arguments[piece.argument - 1], budget)
        budget.charge_bytes(text_bytes(text))
        texts.append(text)
    require_room(budget, sum(map(len, texts)), *texts)
    return string("".join(texts))


def _formatlist(call: Invocation, template: Value, *arguments: Value) -> Value:
    length = _common_length(arguments)
    if not all(map(_has_known_shape, arguments)):
        return unknown(call.return_type)
    call.budget.charge_values(length * (len(arguments) + 1))
    pieces = None
    results = []
    columns = [
        iter(argument.elements) if _is_sequence(argument) else repeat(argument) for argument in arguments
    ]
    for _ in range(length):
        # As in Terraform, the lists after an unknown element don't move on, and so fall a row behind.
        row = list(takewhile(lambda value: value.is_wholly_known, (next(column) for column in columns)))
        if len(row) == len(columns):
            # A faulty format goes unnoticed until there is a row to apply it to.
            pieces = pieces or _read(template, len(row), call.budget)
            results.append(_fill(pieces, row, call.budget))
        else:
            results.append(unknown(STRING, NOT_NULL))
    return list_of(STRING, results)


def _is_sequence(argument: Value) -> bool:
    return isinstance(argument.type, SEQUENCE_TYPES) and not argument.is_null


def _has_known_shape(argument: Value) -> bool:
    if _is_sequence(argument):
        return has_known_length(argument)
    return argument.is_known or argument.type is not DYNAMIC


def _common_length(arguments: Sequence[Value]) -> int:
    common = None
    for position, argument in enumerate(arguments, start=1):
        if not _is_sequence(argument):
            continue
        length, most = length_range(argument)
        if length != most:
            continue
        if common not in (None, length):
            raise FunctionError(f"its length is {length}, but that of an earlier list is {common}", position)
        common = length
    return 1 if common is None else common


_FORMAT = (Parameter("format", STRING),)
_VALUES = Parameter("args", allow_null=True, allow_unknown=True, allow_dynamic=True)

FUNCTIONS: FunctionTable = {
    "format": Function(_FORMAT, STRING, _format, _VALUES),
    "formatlist": Function(_FORMAT, ListType(STRING), _formatlist, _VALUES),
}
