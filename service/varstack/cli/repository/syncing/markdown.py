"""A sync's preview as a pull request's comment. All that users wrote is inside code, where it stays text."""

import re
from collections.abc import Iterable, Sequence

from varstack.cli.output.diagnostics import explanation
from varstack.cli.output.results import Line, counted
from varstack.cli.output.terminal import Styled
from varstack.cli.repository.syncing.preview import Section
from varstack.model.exact_json import Document

MARKER = "<!-- varstack sync -->"
# GitHub takes 65,536 characters.
MOST_BYTES = 60_000
_LONGEST_LINE = 300


def comment(verdict: str, diagnostics: Sequence[Document], sections: Sequence[Section]) -> str:
    """`verdict` is Markdown of varstack's own. What doesn't fit is left out, warnings first."""
    errors = [_told(each) for each in diagnostics if each["severity"] == "error"]
    warnings = [_told(each) for each in diagnostics if each["severity"] != "error"]
    blocks = [
        *(_code("text", lines) for lines in errors),
        *(f"**`{section.title}`**\n\n{_code('diff', section.lines())}" for section in sections),
        *(_code("text", lines) for lines in warnings),
    ]
    parts, room = [MARKER, "### varstack sync", verdict], MOST_BYTES
    for at, block in enumerate(blocks):
        if (room := room - len(block.encode()) - 2) < 0:
            parts.append(f"There is no room for {counted(len(blocks) - at, 'more part')}. See `--json`.")
            break
        parts.append(block)
    return "\n\n".join(parts)


def _told(found: Document) -> list[Line]:
    heading = f"{found['severity']}: {found['summary']} ({found['code']})"
    return [[heading], *([f"  {line}"] for line in explanation(found)[:20])]


def _code(language: str, lines: Iterable[Line]) -> str:
    """The fence is longer than any run of backticks inside it."""
    texts = (
        "".join((cell if isinstance(cell, Styled) else Styled(cell)).text for cell in line) for line in lines
    )
    body = "\n".join(text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}..." for text in texts)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}{language}\n{body}\n{fence}"
