"""What is known about a value that is not known yet."""

import unicodedata
from dataclasses import dataclass

import regex

from varstack.engine.values.numbers import Number

_LONGEST_PREFIX = 128
# Unless it is punctuation, the last character may yet combine with what follows it.
_SETTLED_ENDINGS = frozenset("-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'")
_CHARACTER = regex.compile(r"\X")


@dataclass(frozen=True, slots=True)
class Bound:
    number: Number
    inclusive: bool = True


@dataclass(frozen=True, slots=True)
class Refinement:
    """What is known of an unknown.

    `prefix` is for strings, `lower` and `upper` for numbers, and the lengths for collections.
    """

    not_null: bool = False
    prefix: str = ""
    lower: Bound | None = None
    upper: Bound | None = None
    min_length: int = 0
    max_length: int | None = None


UNREFINED = Refinement()
NOT_NULL = Refinement(not_null=True)


def settled_prefix(text: str) -> str:
    """As much of the text as is sure to begin the string, whatever is appended to it."""
    head = text[:_LONGEST_PREFIX].encode()[:_LONGEST_PREFIX].decode(errors="ignore")
    characters = _CHARACTER.findall(unicodedata.normalize("NFC", head))
    return "".join(characters if characters and characters[-1] in _SETTLED_ENDINGS else characters[:-1])
