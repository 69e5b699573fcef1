"""One word of a shell or `.env` file: its quotes and escapes, and what would make its value uncertain."""

import re
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias

from varstack.engine.diagnostics import DiagnosticError, Range
from varstack.engine.syntax.cost import repeated
from varstack.engine.syntax.scan_errors import SMART_QUOTES
from varstack.engine.syntax.source import SourceText, syntax_error

PREFIX = "TF_VAR_"
EXPANSION = re.compile(r"""`|\$[\w{(\[@*#?$!-]""")

_SINGLE_QUOTES = (
    "If it is meant as written, put the whole value in single quotes, and write each ' in it as '\\''."
)
_ESCAPED_IN_DOUBLE = repeated(r'\\.[^"\\]*')
_ESCAPED_IN_SINGLE = repeated(r"\\.[^'\\]*")
_PIECE = re.compile(
    rf"""'(?P<single>[^']*)'
      | "(?P<double>[^"\\]*(?:{_ESCAPED_IN_DOUBLE})?)"
      | \\(?P<escaped>.)
      | (?P<special>\$'[^'\\]*(?:{_ESCAPED_IN_SINGLE})?'|\$(?="))
      | (?P<bare>\$(?:\{{[^{{}}\s]*\}}|[^ \t\n'"\\;&|<>()])?|[^ \t\n'"\\;&|<>()$]+)
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
# What a missing quote looks like when the next variable's opening quote closes it.
_RUNS_ON = re.compile(rf"\n[ \t]*(?:export[ \t]+)?{PREFIX}[\w-]+=\Z")
# How a shell's user, or `shlex.quote`, puts a quote into a value. No other reader makes sense of it.
_QUOTED_QUOTES = ('"\'"', "'\"'", "\\'", '\\"')
_HOME = re.compile(r"(?:^|[=:])~")


class Doubt(Enum):
    """Why a value cannot be known from the file alone, and what to do about it."""

    EXPANSION = ("a shell would expand part of this value", f"Write out the final value. {_SINGLE_QUOTES}")
    SMART_QUOTE = ("a smart quote stands where a straight one is needed", "Type \" or ' instead.")
    BACKSLASH = ("programs that read .env files differ on this backslash", _SINGLE_QUOTES)
    INNER_QUOTES = (
        "a shell would drop the quotes inside this value, and other readers of .env files keep them",
        _SINGLE_QUOTES,
    )
    UNQUOTED = ("a shell would not keep this value as it is written", _SINGLE_QUOTES)

    def error(self, where: Range) -> DiagnosticError:
        return syntax_error(self.value[0], self.value[1], where)


@dataclass(frozen=True, slots=True, repr=False)
class Word:
    """One word of a line. `text` is what a shell makes of it, if there is no `doubt`."""

    text: str
    start: int
    end: int
    doubt: Doubt | None = None


@dataclass(frozen=True, slots=True, repr=False)
class Setting:
    """A value for the variable `TF_VAR_<name>`. The assignment runs from the offset `start` to `end`."""

    name: str
    value: str
    start: int
    end: int


@dataclass(frozen=True, slots=True, repr=False)
class OtherSetting:
    """An assignment whose name doesn't start with `TF_VAR_`."""

    name: str
    start: int
    end: int


Found: TypeAlias = Setting | OtherSetting | DiagnosticError


def read_word(source: SourceText, start: int, dotenv: bool = False) -> Word:
    """The word at `start`, perhaps empty. With `dotenv`, what its readers disagree on is in doubt too."""
    texts, doubts, kinds, parts = [], [], set(), 0
    follows_quote = False
    end = start
    while piece := _PIECE.match(source.text, end):
        kind = piece.lastgroup or ""
        if _RUNS_ON.search(piece[kind]):
            raise _unclosed(source, end)
        texts.append(_resolve(kind, piece[kind]))
        is_quote = piece[0] in _QUOTED_QUOTES
        doubts.append(None if is_quote else _doubt(kind, piece[kind], dotenv))
        parts += not (is_quote or follows_quote)
        follows_quote = is_quote
        kinds.add("[" if kind == "bare" and "[" in piece[kind] else kind)
        end = piece.end()
    if source.text.startswith(("'", '"'), end):
        raise _unclosed(source, end)
    # `["a","b"]` would lose its quotes to a shell, and `'a'b` keep them in some readers of .env files.
    if ("[" in kinds or (dotenv and parts > 1)) and not kinds.isdisjoint(("single", "double")):
        doubts.append(Doubt.UNQUOTED if "[" in kinds else Doubt.INNER_QUOTES)
    if source.text.startswith(("(", "\\"), end):
        doubts.append(Doubt.EXPANSION if source.text.endswith("$", 0, end) else Doubt.UNQUOTED)
    return Word("".join(texts), start, end, next(filter(None, doubts), None))


def has_smart_quote(text: str) -> bool:
    return not text.isascii() and any(quote in text for quote in SMART_QUOTES)


def _resolve(kind: str, text: str) -> str:
    if kind == "double":
        return _ESCAPE.sub(lambda escape: _unescape(escape[1]) if escape[1] in '"\\$`\n' else escape[0], text)
    return _unescape(text) if kind == "escaped" else text


def _unescape(character: str) -> str:
    return "" if character == "\n" else character


def _doubt(kind: str, text: str, dotenv: bool) -> Doubt | None:
    if kind == "double":
        if EXPANSION.search(_ESCAPE.sub(" ", text.replace("\\\n", ""))):
            return Doubt.EXPANSION
        is_disputed = dotenv and any(character not in '"\\$`' for character in _ESCAPE.findall(text))
        return Doubt.BACKSLASH if is_disputed else None
    if kind == "escaped":
        return Doubt.BACKSLASH if dotenv else None
    if kind == "single":
        return None
    if kind == "special" or EXPANSION.search(text) or _HOME.search(text):
        return Doubt.EXPANSION
    if has_smart_quote(text):
        return Doubt.SMART_QUOTE
    return Doubt.UNQUOTED if "{" in text else None


def _unclosed(source: SourceText, position: int) -> DiagnosticError:
    where = source.range(position, position + 1)
    if has_smart_quote(source.text[position:].partition("\n")[0]):
        return Doubt.SMART_QUOTE.error(where)
    return syntax_error("this quote is never closed", "Add the closing one.", where)
