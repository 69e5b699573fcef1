"""The comments above and beside an assignment, as its description.

A description is kept in the clear, so whatever looks like a commented-out assignment is left out.
"""

import re
from collections.abc import Iterable, Iterator

LONGEST_DESCRIPTION = 4096

_COMMENT = re.compile(r"(?:#+|//+) ?(?P<line>.*)|(?<!\S)/\*(?P<block>(?s:.*?))(?:\*/|\Z)")
_AFTER_OPENER = re.compile(r"[^\n\"#/]*[\[{(][ \t]*((?:#|//).*)")
_BLOCK_MARGIN = re.compile(r"^[ \t]*\*+(?: |$)|^[ \t]+")
_FRAME = "-=#*~_+/ \t"
_ASSIGNMENT = re.compile(r"""[ \t#/]*(?:export[ \t]+)?"?[^\W\d][\w.-]*"?[ \t]*=(?!=)[ \t]*(?P<value>.*)""")
# As in "true = keep the backups".
_PROSE = re.compile(r"[^\W\d]+[,:]? [^\W\d]")
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"?|(?:#|//).*')
_HEREDOC = re.compile(r"<<-?(\w+)\s*$")
_INNER_LINE = re.compile(r"""\s*(?:[\]})][\s\]}),]*|"[^"]*"\s*(?:,\s*)?)""")


def count_comments(text: str) -> int:
    """How many `#` and `//` comments and `/* */` blocks an expression has, outside its strings."""
    code = _STRING_OR_COMMENT.sub(lambda match: "" if match[0].startswith('"') else match[0], text)
    return len(_COMMENT.findall(code))


def describe(before: str, assignment: str, after: str, is_first: bool) -> str:
    """An assignment's description.

    `before` is the text since the last assignment, and `after` that up to the next.

    A comment counts as above if no empty line parts it from the assignment.
    """
    opening = _AFTER_OPENER.match(assignment)
    parts = [_above(before, is_first), _beside(opening[1]) if opening else [], _beside(after)]
    text = "\n".join(line for part in parts for line in _prose(part)).strip()
    text = re.sub(r"\n{3,}", "\n\n", text)
    return text if len(text) <= LONGEST_DESCRIPTION else f"{text[: LONGEST_DESCRIPTION - 3]}..."


def _above(gap: str, is_first: bool) -> list[str]:
    """The comment above an assignment.

    All of the gap is read, since a commented-out value may have an empty line in it.
    """
    lines: list[str] = []
    kept, end = 0, 0
    for comment in _COMMENT.finditer(gap):
        between = gap[end : comment.start()]
        starts_line = "\n" in between or (is_first and not end)
        if between.count("\n") > 1 or between.strip():
            kept = len(lines)
        end = comment.end()
        if starts_line and not between.rpartition("\n")[2].strip() and not comment[0].startswith("#!"):
            lines += _lines_of(comment)
    rest = gap[end:]
    if rest.count("\n") > 1 or rest.rpartition("\n")[0].strip():
        return []
    return [line for line in list(_without_assignments(lines))[kept:] if line is not None]


def _beside(text: str) -> list[str]:
    comment = _COMMENT.match(text.lstrip(" \t;"))
    lines = _without_assignments(_lines_of(comment)) if comment else ()
    return [line for line in lines if line is not None]


def _lines_of(comment: re.Match[str]) -> list[str]:
    if comment["block"] is None:
        return [comment["line"]]
    return [_BLOCK_MARGIN.sub("", line) for line in comment["block"].split("\n")]


def _without_assignments(lines: Iterable[str]) -> Iterator[str | None]:
    """Each line, or None for one that is part of an assignment."""
    depth, marker, in_quotes = 0, "", False
    for line in lines:
        assignment = _ASSIGNMENT.match(line)
        if marker:
            marker = "" if line.strip() == marker else marker
        elif in_quotes:
            in_quotes = not re.search("[\"']", line)
        elif depth or (assignment and not _PROSE.match(assignment["value"])):
            value = assignment["value"] if assignment else line
            code = _STRING_OR_COMMENT.sub("", value)
            depth = max(0, depth + sum(map(code.count, "[{(")) - sum(map(code.count, "]})")))
            marker = heredoc[1] if (heredoc := _HEREDOC.search(code)) else ""
            in_quotes = value[:1] in ("'", '"') and value.count(value[0]) == 1
        elif not _INNER_LINE.fullmatch(line):
            yield line
            continue
        yield None


def _prose(lines: Iterable[str]) -> Iterator[str]:
    """The comment's lines, without the rules and frames that set a heading off."""
    for line in lines:
        is_framed = not line.strip(_FRAME) or line.endswith(" #") or line.startswith(("--- ", "==", "----"))
        yield line.strip(_FRAME) if is_framed else line.rstrip()
