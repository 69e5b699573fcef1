"""JSON as the API sends and takes it, with each number's own digits."""

import json
from json.encoder import encode_basestring
from typing import Any, TypeAlias

Document: TypeAlias = dict[str, Any]

_INT_DIGITS = 18


class Number:
    """A number that is kept as it was spelt: any but a short whole one."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Number) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)


def loads(text: str | bytes) -> Any:
    """Raises ValueError, quoting nothing, for text that isn't JSON or that repeats a key."""
    try:
        return json.loads(
            text, parse_int=_whole, parse_float=Number, parse_constant=_refuse, object_pairs_hook=_object
        )
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except UnicodeError:
        raise ValueError("it is not valid UTF-8") from None


def _whole(text: str) -> int | Number:
    return int(text) if len(text) <= _INT_DIGITS and text != "-0" else Number(text)


def _refuse(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


def _object(pairs: list[tuple[str, Any]]) -> Document:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("an object has the same key twice")
    return members


def dumps(data: Any, indent: bool = False) -> str:
    """On one line, or with `indent` a member to a line. A number is an int, a Number or a Decimal."""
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
