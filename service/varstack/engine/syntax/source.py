"""A file's text, and the way between offsets in it and lines and columns."""

from bisect import bisect_right
from itertools import accumulate

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range, Severity

BYTE_ORDER_MARK = "\ufeff"


class SourceText:
    """Text without its byte order mark. Make one for a file and keep it: that takes a pass over the text."""

    def __init__(self, text: str, filename: str) -> None:
        self.text = text.removeprefix(BYTE_ORDER_MARK)
        self.filename = filename
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def range(self, start: int, end: int) -> Range:
        starts = self._line_starts
        line = bisect_right(starts, start)
        end_line = line if end < starts[line] else bisect_right(starts, end)
        return Range(
            self.filename, line, start - starts[line - 1] + 1, end_line, end - starts[end_line - 1] + 1
        )

    def excerpt(self, where: Range) -> str:
        """The text that a range of this file covers."""
        start, end = self.offsets(where)
        return self.text[start:end]

    def offsets(self, where: Range) -> tuple[int, int]:
        starts = self._line_starts
        return starts[where.line - 1] + where.column - 1, starts[where.end_line - 1] + where.end_column - 1


def syntax_error(summary: str, detail: str, where: Range) -> DiagnosticError:
    return DiagnosticError(
        Diagnostic(Severity.ERROR, DiagnosticCode.SYNTAX_ERROR, summary, detail, range=where)
    )


def duplicate_attribute(name: str, first: Range, second: Range) -> Diagnostic:
    return Diagnostic(
        Severity.ERROR,
        DiagnosticCode.DUPLICATE_ATTRIBUTE,
        f'"{name}" is set twice',
        f"It is already set on line {first.line}. Keep one of the two.",
        range=second,
    )


class EmbeddedText(SourceText):
    """The value of a JSON string. Escapes shift its offsets, so each place in it is the string's own."""

    def __init__(self, text: str, where: Range) -> None:
        super().__init__(text, where.file)
        self._where = where

    def range(self, start: int, end: int) -> Range:
        return self._where
