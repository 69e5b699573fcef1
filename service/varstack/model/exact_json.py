"""JSON text to plain data, with every digit of every number."""

import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from varstack.engine.values.json import Json

_INT_DIGITS = 18


def loads(text: str, make_object: Callable[[list[tuple[str, Any]]], Any] | None = None) -> Json:
    """Raises ValueError or ArithmeticError for bad text, and RecursionError for very deep text."""
    data: Json = json.loads(
        text, parse_int=_whole, parse_float=Decimal, parse_constant=_refuse, object_pairs_hook=make_object
    )
    return data


def _whole(text: str) -> int | Decimal:
    # int() is quadratic in long text, and drops the sign of -0.
    return int(text) if len(text) <= _INT_DIGITS and text != "-0" else Decimal(text)


def _refuse(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")
