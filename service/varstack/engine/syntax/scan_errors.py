"""Errors for text that cannot be scanned. It may hold a secret, so none of it is quoted."""

from collections.abc import Iterator
from contextlib import contextmanager

from varstack.engine.diagnostics import DiagnosticError, Range
from varstack.engine.limits import LimitError, Limits
from varstack.engine.syntax.raw_text import CONFLICT, CONFLICT_ADVICE, conflict_line
from varstack.engine.syntax.source import SourceText, syntax_error
from varstack.engine.syntax.tokens import Kind, ScanScope

# For one file, so that the answer stays small whatever the file holds.
MOST_PROBLEMS = 100

SMART_QUOTES = "“”„‟‘’‚‛«»＂"

_STRAY_CHARACTERS = (
    (
        SMART_QUOTES,
        "a smart quote stands where a straight one is needed",
        'Word processors and chat programs put in curly quotes. Type the straight double quote (") instead.',
    ),
    ("'", "a string cannot be in single quotes", 'Put it in double quotes (").'),
    ("`", "a string cannot be in backticks", 'Put it in double quotes ("), or use a heredoc for many lines.'),
    (
        ";",
        "a semicolon separates nothing here",
        "Put each argument on its own line, and commas between items.",
    ),
    (
        "&|^",
        "there is no such operator",
        'The logical operators are "&&", "||" and "!". Text goes in quotes.',
    ),
    (
        "$",
        "an interpolation cannot stand outside a string",
        'Write the expression bare, without "${" and "}".',
    ),
    (
        "<",
        "a heredoc is not opened properly",
        'Write "<<" or "<<-", then a name such as EOT without quotes, and end the line right after it.',
    ),
    ("\r", "a carriage return has no line feed after it", "Save the file with LF or CRLF line endings."),
    (
        "\v\f\x85\xa0\u2007\u2009\u200b\u200c\u200d\u200e\u200f\u2028\u2029\u202f\u2060\u3000\ufeff",
        "an invisible character, such as a no-break space, stands here",
        "It may have come with pasted text. Delete it, or type an ordinary space.",
    ),
    ("\0", "the text holds a NUL character", "It may be UTF-16 or not text at all. Save it as UTF-8."),
)

_HOW_TO_CLOSE = {
    Kind.STRING: 'Add the closing quote. For a line break write \\n, and for a quote inside, \\".',
    Kind.HEREDOC: "It ends at a line that holds only its marker, and has a line break after it.",
    Kind.INTERPOLATION: 'Add the "}". For the characters "${" themselves, write "$${".',
    Kind.DIRECTIVE: 'Add the "}". For the characters "%{" themselves, write "%%{".',
}


@contextmanager
def naming_conflicts(source: SourceText) -> Iterator[None]:
    """If the text can't be read and has git's conflict markers, report those as the cause."""
    try:
        yield
    except LimitError:
        raise
    except DiagnosticError:
        if line := conflict_line(source.text):
            raise syntax_error(CONFLICT, CONFLICT_ADVICE, Range(source.filename, line, 1, line, 8)) from None
        raise


def stray_character(source: SourceText, position: int) -> DiagnosticError:
    character = source.text[position]
    where = source.range(position, position + 1)
    if "\ud800" <= character <= "\udfff":
        return syntax_error("the text is not valid UTF-8", "Save it as UTF-8.", where)
    for characters, summary, detail in _STRAY_CHARACTERS:
        if character in characters:
            return syntax_error(summary, detail, where)
    return syntax_error("this character can stand only in a string", "Put text in double quotes.", where)


def broken_text(source: SourceText, scope: ScanScope, position: int) -> DiagnosticError:
    """The error for a string, a heredoc or a template that cannot go on at `position`."""
    if scope.kind is Kind.TEMPLATE:
        return syntax_error(
            "the text is not valid UTF-8", "Save it as UTF-8.", source.range(position, position)
        )
    if source.text[position : position + 2].removeprefix("\\")[:1] not in ("", "\n", "\r"):
        return stray_character(source, position)
    if scope.kind is Kind.HEREDOC and position < len(source.text):
        return stray_character(source, position)
    if scope.kind is Kind.STRING:
        for offset in range(scope.end, position):
            if source.text[offset] in "“”":
                return stray_character(source, offset)
    return unclosed(source, scope)


def unclosed(source: SourceText, scope: ScanScope) -> DiagnosticError:
    detail = _HOW_TO_CLOSE.get(scope.kind, f'The text ends before its "{scope.closer}".')
    return syntax_error(f"this {scope.kind} is never closed", detail, source.range(scope.start, scope.end))


def unclosed_comment(where: Range) -> DiagnosticError:
    return syntax_error("this comment is never closed", 'The text ends before its "*/".', where)


def wrong_closer(source: SourceText, scope: ScanScope, position: int) -> DiagnosticError:
    where = source.range(position, position + 1)
    if not scope.closer:
        return syntax_error("this bracket closes nothing", "Remove it, or add the one that opens it.", where)
    line = source.range(scope.start, scope.end).line
    return syntax_error(
        f"the {scope.kind} opened on line {line} is not closed",
        f'It needs its "{scope.closer}" before this bracket.',
        where,
    )


def chained_legacy_index(where: Range) -> DiagnosticError:
    return syntax_error(
        "two indexes with dots read as one decimal number", "Write them in brackets, as in [0][1].", where
    )


def too_deep(limits: Limits, where: Range) -> LimitError:
    return limits.exceeded("nesting", "the text is nested too deeply", where)
