"""The `TF_VAR_` lines of a `.env` file.

The format has no standard. A value is taken where its readers and a shell agree, or where a shell could
not read the line at all; the rest is refused.
"""

import re
from collections.abc import Iterator

from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.importing.words import (
    EXPANSION,
    PREFIX,
    Doubt,
    Found,
    OtherSetting,
    Setting,
    Word,
    has_smart_quote,
    read_word,
)
from varstack.engine.syntax.source import SourceText, syntax_error

_LINE = re.compile(
    r"[ \t]*(?:(?P<export>export[ \t]+)?(?P<name>[\w.:-]+)[ \t]*=(?P<gap>[ \t]*)|(?P<other>.*))"
)
_HARMLESS = re.compile(r"#.*|set [-+][a-z]+[ \t]*(?:#.*)?|(?:export[ \t]+(?!TF_VAR_)\w+[ \t]*)?")
_COMMENT = re.compile(r"[ \t]#")
_LINE_END = re.compile(r"[ \t]*(?:;[ \t]*)?(?:#.*)?$", re.MULTILINE)
_CLOSERS = {"[": "]", "{": "}"}


def read_dotenv(source: SourceText) -> Iterator[Found]:
    """Each setting, or what is wrong with its line. Raises if the rest of the file cannot be read."""
    position = 0
    exports: set[str] = set()
    while position < len(source.text) and (line := _LINE.match(source.text, position)):
        position = line.end()
        if line["name"] is not None:
            value = _value(source, line)
            position = value.end
            if line["name"].startswith(PREFIX):
                yield _setting(source, line, value)
                exports.add(f"export {line['name']}")
            else:
                yield OtherSetting(line["name"], line.start("name"), value.end)
        elif not (_HARMLESS.fullmatch(line["other"]) or line["other"].rstrip() in exports):
            yield syntax_error(
                "expected NAME=value",
                "A value of several lines goes in quotes. A shell script needs a name that ends in .sh.",
                source.range(*line.span("other")),
            )
        position += len(_rest_of_line(source, position)) + 1


def _setting(source: SourceText, line: re.Match[str], value: Word) -> Setting | DiagnosticError:
    where = source.range(value.start, value.end)
    if value.doubt:
        return value.doubt.error(where)
    if not _LINE_END.match(source.text, value.end):
        return Doubt.UNQUOTED.error(where)
    return Setting(line["name"].removeprefix(PREFIX), value.text, line.start("name"), value.end)


def _value(source: SourceText, line: re.Match[str]) -> Word:
    start = line.end()
    if line["gap"] and source.text.startswith("#", start):
        return Word("", start, start)
    # With `export`, the line is meant for a shell as well.
    if source.text.startswith(("'", '"'), start) or (line["export"] and line["name"].startswith(PREFIX)):
        return read_word(source, start, dotenv=True)
    text = _COMMENT.split(_rest_of_line(source, start), maxsplit=1)[0].rstrip(" \t")
    return Word(text, start, start + len(text), _doubt_unquoted(text))


def _doubt_unquoted(text: str) -> Doubt | None:
    if EXPANSION.search(text) or text.startswith("~"):
        return Doubt.EXPANSION
    if has_smart_quote(text):
        return Doubt.SMART_QUOTE
    if "\\" in text:
        return Doubt.BACKSLASH
    if text[:1] in _CLOSERS:
        is_whole = text.endswith(_CLOSERS[text[0]]) and text.count('"') % 2 == 0
        return None if is_whole else Doubt.UNQUOTED
    return Doubt.UNQUOTED if any(mark in text for mark in ('"', "'", ";", PREFIX)) else None


def _rest_of_line(source: SourceText, position: int) -> str:
    end = source.text.find("\n", position)
    return source.text[position : end if end >= 0 else None]
