"""JSON text to plain data and back, with every digit of every number. It needs no engine."""

import json
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from json.encoder import encode_basestring
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from varstack.engine.values.json import Json

Document: TypeAlias = dict[str, Any]

_INT_DIGITS = 18


class _Spelt(Decimal):
    """A decimal that prints as it was written: `0.0000001`, and not `1E-7`."""

    __slots__ = ("_text",)

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text


def loads(
    text: str | bytes,
    make_object: Callable[[list[tuple[str, Any]]], Any] | None = None,
    number: type[Decimal] = Decimal,
) -> "Json":
    """Parse JSON. Raises ValueError or ArithmeticError for bad text, and RecursionError for deep text."""
    data: Json = json.loads(
        text,
        parse_int=partial(_whole, number),
        parse_float=number,
        parse_constant=_refuse,
        object_pairs_hook=make_object,
    )
    return data


def read_document(text: str | bytes) -> Any:
    """Parse JSON for `dumps` to write back as it was. Raises ValueError, for a repeated key too."""
    try:
        return loads(text, _object, _Spelt)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except ArithmeticError:
        raise ValueError("a number is out of range") from None
    except UnicodeError:
        raise ValueError("it is not valid UTF-8") from None


def _whole(number: type[Decimal], text: str) -> int | Decimal:
    # int() is quadratic in long text, and drops the sign of -0.
    return int(text) if len(text) <= _INT_DIGITS and text != "-0" else number(text)


def _refuse(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


def _object(pairs: list[tuple[str, Any]]) -> Document:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("an object has the same key twice")
    return members


def dumps(data: Any, indent: bool = False) -> str:
    """Write JSON on one line, or with `indent` a member to a line. A number is an int or a Decimal."""
    return _write(data, "\n" if indent else "")


def _write(data: Any, margin: str) -> str:
    if isinstance(data, str):
        return encode_basestring(data)
    if data is None or isinstance(data, bool):
        return json.dumps(data)
    inner = margin and f"{margin}  "
    if isinstance(data, dict):
        brackets = "{}"
        parts = [f"{encode_basestring(key)}: {_write(part, inner)}" for key, part in data.items()]
    elif isinstance(data, list | tuple):
        brackets = "[]"
        parts = [_write(part, inner) for part in data]
    else:
        return str(data)
    if not parts:
        return brackets
    return brackets[0] + inner + f",{inner or ' '}".join(parts) + margin + brackets[1]
