"""Go's regular expressions, which Terraform uses, rewritten in the dialect of the RE2 library."""

import functools
import itertools
import re
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

_MAX_REPEAT = 1000

_ESCAPE = r"\\[pP](?:\{[^}]*+\}?|.)|\\x\{[0-9A-Fa-f]*+\}|\\."
_TOKEN = re.compile(
    rf"""
      \\Q(?P<quoted>.*?)(?:\\E|\Z)
    | (?P<set>\[\^?+\]?+(?:\[:\^?[a-z]++:\]|{_ESCAPE}|[^\]])*+\]?)
    | \(\?P?<(?![=!])(?P<name>[^>]*+)>?
    | (?P<flags>\(\?[A-Za-z-]*+\))
    | (?P<open>\((?:\?[A-Za-z-]*+:?)?)
    | (?P<close>\))
    | \{{(?:[0-9]++,)?(?P<count>[0-9]{{1,4}}+),?\}}
    | {_ESCAPE} | .
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = re.compile(_ESCAPE, re.DOTALL)
_CLASS = re.compile(r"\\([pP])(?:\{(\^?)([A-Za-z_ -]+)\}|([A-Za-z]))")
_GROUP_NAME = re.compile(r"[A-Za-z0-9_]+")

_CATEGORY_NAMES = {
    "C": "other",
    "Cc": "control cntrl",
    "Cf": "format",
    "Cn": "unassigned",
    "Co": "privateuse",
    "Cs": "surrogate",
    "L": "letter",
    "Lc": "casedletter",
    "Ll": "lowercaseletter",
    "Lm": "modifierletter",
    "Lo": "otherletter",
    "Lt": "titlecaseletter",
    "Lu": "uppercaseletter",
    "M": "mark combiningmark",
    "Mc": "spacingmark",
    "Me": "enclosingmark",
    "Mn": "nonspacingmark",
    "N": "number",
    "Nd": "decimalnumber digit",
    "Nl": "letternumber",
    "No": "othernumber",
    "P": "punctuation punct",
    "Pc": "connectorpunctuation",
    "Pd": "dashpunctuation",
    "Pe": "closepunctuation",
    "Pf": "finalpunctuation",
    "Pi": "initialpunctuation",
    "Po": "otherpunctuation",
    "Ps": "openpunctuation",
    "S": "symbol",
    "Sc": "currencysymbol",
    "Sk": "modifiersymbol",
    "Sm": "mathsymbol",
    "So": "othersymbol",
    "Z": "separator",
    "Zl": "lineseparator",
    "Zp": "paragraphseparator",
    "Zs": "spaceseparator",
}
_CATEGORIES = {name: short for short, names in _CATEGORY_NAMES.items() for name in names.split()}
# RE2 lacks these classes, or in the case of C leaves the unassigned code points out.
_SPELLED_OUT = {"C": ("C",), "Cn": ("Cn",), "Lc": ("Lu", "Ll", "Lt")}


class PatternError(ValueError):
    """A pattern is not valid. The message may quote it."""


@dataclass(frozen=True, slots=True)
class Translation:
    """A pattern in RE2's dialect.

    `names` has one entry for each capturing group, empty if the group has no name.

    `width` is about how many characters the pattern has once its repeats are written out, which bounds
    the work of matching one character of a text.
    """

    source: str = field(repr=False)
    names: tuple[str, ...] = field(repr=False)
    width: int


def translate(pattern: str) -> Translation:
    """Rewrite a pattern for RE2.

    Raises PatternError for what Go alone refuses, and leaves the rest to RE2.
    """
    tokens = list(_TOKEN.finditer(pattern))
    names = tuple(token["name"] or "" for token in tokens if token.lastgroup == "name" or token[0] == "(")
    return Translation("".join(map(_rewrite, tokens)), names, _width(tokens))


def _rewrite(token: re.Match[str]) -> str:
    match token.lastgroup:
        case "name":
            if not (_GROUP_NAME.fullmatch(token["name"]) and token[0].endswith(">")):
                raise PatternError("a group's name must be ASCII letters, digits and underscores")
            return "("
        case "set":
            return _ESCAPES.sub(lambda escape: _rewrite_escape(escape[0], in_set=True), token[0])
        case None:
            return _rewrite_escape(token[0], in_set=False)
        case _:
            return token[0]


def _rewrite_escape(escape: str, *, in_set: bool) -> str:
    if escape == r"\C":
        raise PatternError(r"invalid escape sequence: \C")
    if (match := _CLASS.fullmatch(escape)) is None:
        return escape
    negated = (match[1] == "P") != bool(match[2])
    loose = re.sub("[_ -]", "", match[3] or match[4]).lower()
    name = _CATEGORIES.get(loose, loose.capitalize())
    if name == "Assigned":
        name, negated = "Cn", not negated
    if name == "Ascii":
        members = "[:^ascii:]" if negated else "[:ascii:]"
    elif name in _SPELLED_OUT:
        members = _members(name, negated)
    else:
        return rf"\{'P' if negated else 'p'}{{{name}}}"
    return members if in_set else f"[{members}]"


@functools.cache
def _members(name: str, negated: bool) -> str:
    return "".join(
        rf"\x{{{first:x}}}-\x{{{last:x}}}"
        for inside, first, last in _runs(_SPELLED_OUT[name])
        if inside != negated
    )


def _runs(categories: tuple[str, ...]) -> Iterator[tuple[bool, int, int]]:
    """Each stretch of code points that is wholly inside the categories or wholly outside them."""
    first = 0
    all_categories = map(unicodedata.category, map(chr, range(sys.maxunicode + 1)))
    for inside, run in itertools.groupby(all_categories, lambda category: category.startswith(categories)):
        length = sum(1 for _ in run)
        yield inside, first, first + length - 1
        first += length


def _width(tokens: list[re.Match[str]]) -> int:
    total = last = 0
    starts = []
    for token in tokens:
        match token.lastgroup:
            case "open" | "name":
                starts.append(total)
            case "close":
                last = total - starts.pop() if starts else 0
            case "count":
                total += last * min(max(int(token["count"]) - 1, 0), _MAX_REPEAT)
                last = 0
            case _:
                last = 1
                total += len(token["quoted"] or ".")
        total = min(total, len(token.string) * _MAX_REPEAT)
    return total
