"""A sync's preview as a pull request's comment. All that users wrote is inside code, where it stays text."""

import re
from collections.abc import Iterable, Sequence

from varstack.cli.api_types import DiagnosticView
from varstack.cli.output.diagnostics import explanation
from varstack.cli.output.results import Line, count_of
from varstack.cli.output.terminal import Styled
from varstack.cli.repository.syncing.preview import PreviewSection

MARKER = "<!-- varstack sync -->"
# GitHub takes 65,536 characters.
MOST_BYTES = 60_000
_LONGEST_LINE = 300


def comment(verdict: str, diagnostics: Sequence[DiagnosticView], sections: Sequence[PreviewSection]) -> str:
    """The comment's text. `verdict` is trusted Markdown. What doesn't fit is left out, warnings first."""
    errors = [_told(diagnostic) for diagnostic in diagnostics if diagnostic["severity"] == "error"]
    warnings = [_told(diagnostic) for diagnostic in diagnostics if diagnostic["severity"] != "error"]
    blocks = [
        *(_code("text", lines) for lines in errors),
        *(f"**`{section.title}`**\n\n{_code('diff', section.lines())}" for section in sections),
        *(_code("text", lines) for lines in warnings),
    ]
    parts, room = [MARKER, "### varstack sync", verdict], MOST_BYTES
    for at, block in enumerate(blocks):
        if (room := room - len(block.encode()) - 2) < 0:
            parts.append(f"There is no room for {count_of(len(blocks) - at, 'more part')}. See `--json`.")
            break
        parts.append(block)
    return "\n\n".join(parts)


def _told(diagnostic: DiagnosticView) -> list[Line]:
    heading = f"{diagnostic['severity']}: {diagnostic['summary']} ({diagnostic['code']})"
    return [[heading], *([f"  {line}"] for line in explanation(diagnostic)[:20])]


def _code(language: str, lines: Iterable[Line]) -> str:
    """A fenced code block. The fence is longer than any run of backticks inside it."""
    texts = (
        "".join((cell if isinstance(cell, Styled) else Styled(cell)).text for cell in line) for line in lines
    )
    body = "\n".join(text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}..." for text in texts)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}{language}\n{body}\n{fence}"
