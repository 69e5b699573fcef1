"""Support for the functions over text: their parameters, and charging the budget for their results."""

from collections.abc import Callable, Sequence

from varstack.engine.budget import Budget
from varstack.engine.functions.signature import Function, Parameter
from varstack.engine.values.types import STRING, Type
from varstack.engine.values.value import Value, list_of, string

# Unicode's White_Space. Python's own idea of it adds four control characters.
WHITESPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)
_EXCERPT_LENGTH = 60


def of_strings(
    implementation: Callable[..., Value], *names: str, returns: Type | Callable[..., Type] = STRING
) -> Function:
    """A function whose parameters are all plain strings."""
    return Function(tuple(Parameter(name, STRING) for name in names), returns, implementation)


def require_room(budget: Budget, length: int, *sources: str) -> None:
    """Raise LimitError unless a result of `length` characters, drawn from `sources` and ASCII, would fit.

    It spends nothing, since a function's result is charged once it is made.
    """
    size = length if all(map(str.isascii, sources)) else 4 * length
    if size > budget.bytes_left:
        budget.charge_bytes(size)


def list_of_strings(texts: Sequence[str], budget: Budget) -> Value:
    budget.charge_values(len(texts))
    budget.charge_bytes(sum(map(len, texts)))
    return list_of(STRING, map(string, texts))


def excerpt(text: str) -> str:
    """The start of a text, in quotes, for a message."""
    shown = text if len(text) <= _EXCERPT_LENGTH else f"{text[:_EXCERPT_LENGTH]}..."
    return f'"{shown}"' if shown.isprintable() else repr(shown)
