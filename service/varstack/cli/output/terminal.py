"""Lines on stdout and stderr: coloured on a terminal, and free of anything that a reader would obey."""

import os
import re
import sys
from typing import Any, TextIO

import click

from varstack.model.exact_json import dumps

# Controls, marks that reorder or break a line, and halves of surrogate pairs.
_CONTROLS = r"\x00-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
# GitHub's runner obeys "##[name]" anywhere in a line, and "::name::" at its start.
_UNSAFE = re.compile(rf"[{_CONTROLS}]|(?<=#)#(?=\[)")
_COMMAND_START = re.compile(r"^([^\S\n]*):(?=:)", re.MULTILINE)
_STYLES: dict[str, dict[str, Any]] = {
    "error": {"fg": "red", "bold": True},
    "warning": {"fg": "yellow", "bold": True},
    "info": {"fg": "cyan"},
    "good": {"fg": "green"},
    "bad": {"fg": "red"},
    "changed": {"fg": "yellow"},
    "strong": {"bold": True},
    "faint": {"dim": True},
}


class Styled:
    """Text with one of the styles above."""

    __slots__ = ("style", "text")

    def __init__(self, text: object, style: str | None = None) -> None:
        self.text = printable(str(text)).replace("\n", "\\n")
        self.style = style


def printable(text: str) -> str:
    """The text with `\\uXXXX` for all that is unsafe but line feeds. JSON and HCL keep their meaning."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _harmless(lines: str) -> str:
    return _COMMAND_START.sub(r"\1\\u003a", printable(lines))


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def has_colour(stream: TextIO) -> bool:
    return is_terminal(stream) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(*parts: str | Styled) -> None:
    """One line of a command's result, on stdout."""
    _write_line(sys.stdout, parts)


def note(*parts: str | Styled) -> None:
    """One line beside the result, on stderr."""
    _write_line(sys.stderr, parts)


def _write_line(stream: TextIO, parts: tuple[str | Styled, ...]) -> None:
    spans = [part if isinstance(part, Styled) else Styled(part) for part in parts]
    if has_colour(stream):
        line = "".join(click.style(s.text, **_STYLES[s.style]) if s.style else s.text for s in spans)
    else:
        # Two harmless parts may be a command once they are joined.
        line = _harmless("".join(span.text for span in spans))
    encoding = stream.encoding or "utf-8"
    click.echo(line.encode(encoding, "backslashreplace").decode(encoding), stream)


def print_json(data: Any) -> None:
    print_document(dumps(data, indent=True))


def print_document(text: str) -> None:
    """JSON or HCL on stdout, in UTF-8 whatever the locale."""
    click.echo(_harmless(text.removesuffix("\n")).encode())
