"""Bounding the cost of reading text. All the files of a module, or of a request, draw on one budget."""

from varstack.engine.budget import Budget
from varstack.engine.limits import LimitError
from varstack.engine.syntax.source import SourceText

_STEPS_PER_TEXT = 20
_CHARACTERS_PER_STEP = 4
# Each includes making the token's node, and the walks that loading a module takes over it.
NATIVE_TOKEN_STEPS = 6
JSON_TOKEN_STEPS = 4


def charge_source(text: str, budget: Budget) -> None:
    """Charge the budget for the passes over a text. Its tokens are charged as they come."""
    try:
        budget.charge_steps(_STEPS_PER_TEXT + len(text) // _CHARACTERS_PER_STEP + text.count("\n"))
    except LimitError:
        raise budget.limits.exceeded("evaluation_steps", "there is too much text to read") from None


def too_many_tokens(budget: Budget, source: SourceText, position: int) -> LimitError:
    where = source.range(position, position)
    return budget.limits.exceeded("evaluation_steps", "there is too much text to read", where)


def repeated(pattern: str) -> str:
    """A regular expression for one or more of `pattern`, which gives none of them back.

    `re` keeps a few hundred bytes for each turn of a plain repeat, and possessive ones are faulty before
    Python 3.11.5.
    """
    return f"(?>(?:{pattern}){{1,1000}})+"
