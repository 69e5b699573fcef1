"""Functions that search a string: `regex`, `regexall` and `replace`."""

from collections.abc import Iterator

import regex

from varstack.engine.budget import Budget
from varstack.engine.functions.pattern_syntax import PatternError
from varstack.engine.functions.patterns import Regex, Spans
from varstack.engine.functions.signature import Function, FunctionError, FunctionTable, Invocation, Parameter
from varstack.engine.functions.textual import excerpt, of_strings, require_room
from varstack.engine.values.types import DYNAMIC, STRING, ListType, ObjectType, TupleType, Type
from varstack.engine.values.value import Value, list_of, null, object_of, string, tuple_of, unknown

_REFERENCE = regex.compile(r"\$(?:\$|(?P<name>[\pL\p{Nd}_]++)|\{(?P<name>[\pL\p{Nd}_]++)\})")
_GROUP_NUMBER = regex.compile(r"0|[1-9][0-9]{0,8}")

# A piece of a replacement: literal text, or the groups of which the first that took part is meant.
_Piece = bytes | list[int]


def _pattern(call: Invocation, source: str, text: Value, position: int) -> Regex:
    try:
        return call.context.patterns.get(
            source, call.budget, for_ascii=not text.is_known or text.text.isascii()
        )
    except PatternError as error:
        raise FunctionError(f"it is not a regular expression in RE2's syntax: {error}", position) from None


def _match_type(pattern: Regex) -> Type:
    if not pattern.names:
        return STRING
    if all(pattern.names):
        return ObjectType(dict.fromkeys(pattern.names, STRING))
    if any(pattern.names):
        raise FunctionError("it mixes named and unnamed groups; write (?:...) for a group to ignore", 0)
    return TupleType([STRING] * len(pattern.names))


def _match_values(pattern: Regex, text: str, budget: Budget) -> Iterator[Value]:
    encoded = text.encode()
    for spans in pattern.matches(encoded, budget):
        wanted = spans[1:] or spans
        budget.charge_values(len(spans))
        budget.charge_bytes(sum(end - start for start, end in wanted))
        parts = [string(encoded[start:end].decode()) if start >= 0 else null(STRING) for start, end in wanted]
        if not pattern.names:
            yield parts[0]
        else:
            yield (
                object_of(dict(zip(pattern.names, parts, strict=True)))
                if pattern.names[0]
                else tuple_of(parts)
            )


def _regex(call: Invocation, source: Value, text: Value) -> Value:
    pattern = _pattern(call, source.text, text, 0)
    match_type = _match_type(pattern)
    if not text.is_known:
        return unknown(match_type)
    if (first := next(_match_values(pattern, text.text, call.budget), None)) is None:
        raise FunctionError(f"{excerpt(source.text)} matches no part of {excerpt(text.text)}")
    return first


def _regexall(call: Invocation, source: Value, text: Value) -> Value:
    pattern = _pattern(call, source.text, text, 0)
    match_type = _match_type(pattern)
    if not text.is_known:
        return unknown(ListType(match_type))
    return list_of(match_type, _match_values(pattern, text.text, call.budget))


def _replace(call: Invocation, text: Value, target: Value, replacement: Value) -> Value:
    old, new = target.text, replacement.text
    if len(old) > 1 and old[0] == old[-1] == "/":
        pattern = _pattern(call, old[1:-1], text, 1)
        return string(_substitute(pattern, text.text.encode(), new, call.budget).decode())
    require_room(call.budget, len(text.text) + text.text.count(old) * (len(new) - len(old)), text.text, new)
    return string(text.text.replace(old, new))


def _substitute(pattern: Regex, text: bytes, replacement: str, budget: Budget) -> bytearray:
    budget.charge_values(replacement.count("$"))
    budget.charge_steps(len(pattern.names))
    pieces = list(_pieces(replacement, pattern.names))
    steps = sum(1 if isinstance(piece, bytes) else 1 + len(piece) for piece in pieces)
    result = bytearray()
    copied = 0
    for spans in pattern.matches(text, budget):
        budget.charge_steps(steps)
        result += text[copied : spans[0][0]]
        copied = spans[0][1]
        for piece in pieces:
            filled = piece if isinstance(piece, bytes) else _captured(piece, spans, text)
            budget.charge_bytes(len(filled))
            result += filled
    result += text[copied:]
    require_room(budget, len(result))
    return result


def _pieces(replacement: str, names: tuple[str, ...]) -> Iterator[_Piece]:
    """Split a replacement into text and groups.

    `$1`, `$name` and `${name}` give nothing if there is no such group.
    """
    groups: dict[str, list[int]] = {}
    for number, name in enumerate(names, start=1):
        groups.setdefault(name, []).append(number)
    copied = 0
    for reference in _REFERENCE.finditer(replacement):
        yield replacement[copied : reference.start()].encode()
        copied = reference.end()
        if (name := reference["name"]) is None:
            yield b"$"
        elif not _GROUP_NUMBER.fullmatch(name):
            yield groups.get(name, [])
        elif int(name) <= len(names):
            yield [int(name)]
    yield replacement[copied:].encode()


def _captured(groups: list[int], spans: Spans, text: bytes) -> bytes:
    return next((text[slice(*spans[group])] for group in groups if spans[group][0] >= 0), b"")


# The pattern decides the result's type, so it is read even when the string is unknown.
_SEARCH = (Parameter("pattern", STRING), Parameter("string", STRING, allow_unknown=True))

FUNCTIONS: FunctionTable = {
    "regex": Function(_SEARCH, DYNAMIC, _regex),
    "regexall": Function(_SEARCH, ListType(DYNAMIC), _regexall),
    "replace": of_strings(_replace, "str", "substr", "replace"),
}
