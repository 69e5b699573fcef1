"""The parts of a string or heredoc: their whitespace, and the nesting of their directives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import regex

from varstack.engine.diagnostics import DiagnosticError, Range
from varstack.engine.syntax import tree
from varstack.engine.syntax.literals import WHITESPACE
from varstack.engine.syntax.source import SourceText, syntax_error
from varstack.engine.syntax.tables import ParseNode
from varstack.engine.syntax.tokens import Token
from varstack.engine.syntax.walking import span

Lower = Callable[[ParseNode, int], tree.Expression]
"""Lowers an expression that stands under the given number of levels."""

_GRAPHEME = regex.compile(r"\X")
_OPENERS = {"ELSE": "IF", "ENDIF": "IF", "ENDFOR": "FOR"}
# An `if` is a Conditional over a Template; a `for` is a TemplateJoin over a loop over a Template.
_LEVELS = {"IF": 2, "FOR": 3}


def lower_template(node: ParseNode, source: SourceText, lower: Lower, depth: int) -> tree.Expression:
    """The expression for a `string` rule, whose parts stand under `depth` levels."""
    opener, *parts, closer = node.children
    where = source.range(opener.start, closer.end)
    if len(parts) == 1 and parts[0].type == "interpolation":
        return tree.TemplateWrap(lower(parts[0].children[1], depth), where)
    _apply_strip_markers(parts)
    if opener.text.startswith("<<-"):
        _remove_indentation(parts)
    builder = _Builder(source, lower, _Section("", where, depth))
    for part in parts:
        builder.add(part)
    return builder.finish()


def _apply_strip_markers(parts: Sequence[Token | ParseNode]) -> None:
    for index, part in enumerate(parts):
        if isinstance(part, Token):
            continue
        if "~" in part.children[0].text and index > 0 and isinstance(before := parts[index - 1], Token):
            before.text = before.text.rstrip(WHITESPACE)
        is_last = index == len(parts) - 1
        if "~" in part.children[-1].text and not is_last and isinstance(after := parts[index + 1], Token):
            after.text = after.text.lstrip(WHITESPACE)


def _remove_indentation(parts: Sequence[Token | ParseNode]) -> None:
    """Take the shortest indentation off each line. Blank lines neither count nor change."""
    lines: list[Token] = []
    starts_line = True
    for part in parts:
        if not isinstance(part, Token):
            if starts_line:
                return
            continue
        ends_line = part.text.endswith("\n")
        if starts_line and not (ends_line and not part.text.strip(WHITESPACE)):
            lines.append(part)
        starts_line = ends_line
    width = min((len(line.text) - len(line.text.lstrip(WHITESPACE)) for line in lines), default=0)
    for line in lines if width else ():
        # Terraform counts in graphemes, so a combining mark goes with the blank before it.
        last_blank = _GRAPHEME.match(line.text, width - 1)
        line.text = line.text[last_blank.end() if last_blank else width :]


@dataclass(slots=True)
class _Section:
    """The whole template, or what has been read of an open `if` or `for`."""

    keyword: str
    range: Range
    depth: int
    subject: tree.Expression | None = None
    names: Sequence[str] = ()
    before_else: tree.Expression | None = None
    parts: list[tree.Expression] = field(default_factory=list)


class _Builder:
    def __init__(self, source: SourceText, lower: Lower, whole: _Section) -> None:
        self._source = source
        self._lower = lower
        self._sections = [whole]
        self._text: list[Token] = []

    def add(self, part: Token | ParseNode) -> None:
        if isinstance(part, Token):
            self._text.append(part)
            return
        self._end_text()
        section = self._sections[-1]
        opener, content, *rest = part.children
        if part.type == "interpolation":
            section.parts.append(self._lower(content, section.depth))
            return
        where = self._source.range(opener.start, rest[-1].end)
        if content.type in _LEVELS:
            depth = section.depth + _LEVELS[content.type]
            names = [name.text for name in rest[:-2:2]]
            self._sections.append(_Section(content.type, where, depth, self._lower(rest[-2], depth), names))
        else:
            self._close(content.type, where)

    def finish(self) -> tree.Expression:
        self._end_text()
        section = self._sections[-1]
        if section.keyword:
            word = section.keyword.lower()
            raise syntax_error(
                f"this {word} directive is never closed", f"End it with %{{ end{word} }}.", section.range
            )
        return _joined(section.parts, section.range)

    def _end_text(self) -> None:
        if text := "".join([piece.text for piece in self._text]):
            where = self._source.range(self._text[0].start, self._text[-1].end)
            self._sections[-1].parts.append(tree.StringLiteral(text, where))
        self._text.clear()

    def _close(self, keyword: str, where: Range) -> None:
        section = self._sections[-1]
        is_second_else = keyword == "ELSE" and section.before_else is not None
        if section.subject is None or section.keyword != _OPENERS[keyword] or is_second_else:
            raise _misplaced(keyword, section, where)
        whole = span(section.range, where)
        content = _joined(section.parts, whole)
        if keyword == "ELSE":
            section.before_else, section.parts = content, []
            return
        closed: tree.Expression
        if keyword == "ENDFOR":
            key_name = section.names[0] if len(section.names) == 2 else None
            loop = tree.ForExpression(
                key_name, section.names[-1], section.subject, None, content, None, False, whole
            )
            closed = tree.TemplateJoin(loop, whole)
        elif section.before_else is None:
            closed = tree.Conditional(((section.subject, content),), tree.StringLiteral("", where), whole)
        else:
            closed = tree.Conditional(((section.subject, section.before_else),), content, whole)
        self._sections.pop()
        self._sections[-1].parts.append(closed)


def _joined(parts: Sequence[tree.Expression], where: Range) -> tree.Expression:
    if not parts:
        return tree.StringLiteral("", where)
    if len(parts) == 1 and isinstance(parts[0], tree.StringLiteral):
        return tree.StringLiteral(parts[0].value, where)
    return tree.Template(tuple(parts), where)


def _misplaced(keyword: str, section: _Section, where: Range) -> DiagnosticError:
    if section.keyword:
        word = section.keyword.lower()
        detail = f"The {word} on line {section.range.line} needs its %{{ end{word} }} first."
    else:
        detail = f"No {_OPENERS[keyword].lower()} directive is open."
    return syntax_error(f"this {keyword.lower()} directive is out of place", detail, where)
