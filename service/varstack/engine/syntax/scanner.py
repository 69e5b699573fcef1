"""Text to tokens, by Terraform's rules where python-hcl2's own lexer differs from them.

Comments, and line breaks that don't count, give no token. HCL reserves no word, so a name becomes a
keyword only in the places where it is one. A heredoc or a bare template goes out as a string does.
"""

import re
from collections.abc import Callable, Iterator

from varstack.engine.budget import Budget
from varstack.engine.syntax import scan_errors
from varstack.engine.syntax.cost import NATIVE_TOKEN_STEPS, repeated, too_many_tokens
from varstack.engine.syntax.literals import WHITESPACE, check_number, unescape_quoted, unescape_unquoted
from varstack.engine.syntax.names import name_length
from varstack.engine.syntax.source import SourceText
from varstack.engine.syntax.tokens import END, NEWLINE, PUNCTUATION, VALUE_ENDS, Kind, ScanScope, Token

# Whatever is not ASCII is taken in, and then checked: `re` lacks Unicode's classes but is the faster.
_NAME_REST = r"[0-9A-Za-z_\x80-\U0010ffff-]"
_NAME = rf"[A-Za-z_\x80-\U0010ffff]{_NAME_REST}*"
_NUMBER_REST = repeated(r"\.*(?:[eE][+-]?)?[0-9]+")
_TOKEN = re.compile(
    rf"""[ \t]*(?:
        (?P<name>{_NAME})
      | (?P<newline>\r?\n|(?:\#|//)[^\n]*\n?)
      | (?P<plain_string>"[^"\\$%\r\n\ud800-\udfff]*")
      | (?P<number>[0-9]+(?:{_NUMBER_REST})?)
      | (?P<opener>[(\[{{"])
      | (?P<closer>[)\]}}]|~}})
      | (?P<comment>/\*)
      | (?P<heredoc><<-?{_NAME}\r?\n)
      | (?P<punctuation>[=!<>]=|=>|&&|\|\||::|\.\.\.|<(?!<)|[-+*/%>!?.,=:])
      | (?P<end>\Z)
      | (?P<stray>.)
    )""",
    re.VERBOSE,
)
_FILLER = re.compile(r"[ \t\r\n]+|(?:#|//)[^\n]*|/\*.*?\*/", re.DOTALL)
_FOR = re.compile(rf"for(?!{_NAME_REST})")

_SEQUENCE = re.compile(r"[$%]\{~?")
_PAIRED_SIGNS = re.compile(r"(?:\$\$|%%)\{?")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_SIGN = r"\$\$\{|%%\{|[$%](?!\{)"
_QUOTED_TEXT = re.compile(repeated(rf'[^"\\$%\r\n\ud800-\udfff]+|\\[^\r\n]|{_SIGN}'))
# A strip marker trims one piece of text only. Terraform ends a piece at a line's end, and also just
# before it if the line's last two characters are a `$` or `%` and then a blank or another such sign.
_EARLY_END = r"[$%][ \t\v\f\r$%](?=\r?\n)"
_IN_LINE = repeated(rf"[^$%\r\n\ud800-\udfff]+|(?!{_EARLY_END})(?:{_SIGN})")
_LINE_TEXT = re.compile(rf"(?:{_IN_LINE})?(?:{_EARLY_END}|\r?\n)?")

_TEXT_KINDS = frozenset({Kind.STRING, Kind.HEREDOC, Kind.TEMPLATE})
_DIRECTIVES = frozenset({"if", "else", "endif", "for", "endfor"})
_KEYWORDS = _DIRECTIVES | {"in"}


class Scanner:
    """Reads one text as a `Kind.FILE`, a `Kind.EXPRESSION` or a `Kind.TEMPLATE`."""

    def __init__(self, source: SourceText, kind: Kind, budget: Budget) -> None:
        self._source = source
        self._text = source.text
        self._budget = budget
        self._limits = budget.limits
        self._position = 0
        self._scopes = [ScanScope(kind, "", 0, 0, lines=kind is Kind.FILE)]
        self._finished = False
        self._splat_start = -1
        self.previous = Token(NEWLINE, "", 0, 0)
        """The token before the one given last."""
        self.scope = self._scopes[0]
        """Where the token given last began."""

    def __iter__(self) -> Iterator[Token]:
        """Every token, the last being END."""
        if self.scope.kind is Kind.TEMPLATE:
            yield Token("DBLQUOTE", "", 0, 0)
        budget = self._budget
        while True:
            budget.steps_left -= NATIVE_TOKEN_STEPS
            if budget.steps_left < budget.pause_at and budget.pause():
                raise too_many_tokens(budget, self._source, self._position)
            scope = self.scope = self._scopes[-1]
            if scope.kind in _TEXT_KINDS:
                token: Token | None = self._in_text(scope)
            else:
                match = _TOKEN.match(self._text, self._position)
                assert match and match.lastgroup, "every character starts some group"
                start, self._position = match.span(match.lastgroup)
                token = _READERS[match.lastgroup](self, match[match.lastgroup], start)
            if token is not None:
                yield token
                self.previous = token
            if self._finished:
                yield Token(END, "", self._position, self._position)
                return

    def _name(self, text: str, start: int) -> Token:
        self._check_name(text, start)
        is_keyword = text in _KEYWORDS and self._is_keyword(text)
        return Token(text.upper() if is_keyword else "NAME", text, start, self._position)

    def _check_name(self, text: str, start: int) -> None:
        if not text.isascii() and (length := name_length(text)) < len(text):
            raise scan_errors.stray_character(self._source, start + length)

    def _is_keyword(self, word: str) -> bool:
        if self.previous.type == "DIRECTIVE_START":
            return word in _DIRECTIVES
        if self.scope.kind not in (Kind.LOOP, Kind.DIRECTIVE):
            return False
        if word == "for":
            return self.previous.start == self.scope.start
        return word in ("in", "if") and (self._follows_value() or self.previous.type == "ELLIPSIS")

    def _follows_value(self) -> bool:
        return self.previous.type in VALUE_ENDS or self.previous.start == self._splat_start

    def _newline(self, text: str, start: int) -> Token | None:
        scope, previous = self.scope, self.previous.type
        if not scope.lines or previous == NEWLINE:
            return None
        if scope.kind is Kind.OBJECT and previous in ("LBRACE", "COMMA"):
            return None
        scope.assigning = False
        return Token(NEWLINE, "", start, start)

    def _plain_string(self, text: str, start: int) -> Token:
        return Token("PLAIN_STRING", text[1:-1], start, self._position)

    def _number(self, text: str, start: int) -> Token:
        if not text.isdigit():
            if self.previous.type == "DOT" and "." in text:
                raise scan_errors.chained_legacy_index(self._source.range(start, self._position))
            check_number(self._source, start, self._position)
        return Token("INT_LITERAL", text, start, self._position)

    def _punctuation(self, text: str, start: int) -> Token:
        if text == "=":
            self.scope.assigning = True
        elif text == "*" and self.previous.type == "DOT":
            self._splat_start = start
        return Token(PUNCTUATION[text], text, start, self._position)

    def _comment(self, text: str, start: int) -> None:
        end = self._text.find("*/", self._position)
        if end < 0:
            raise scan_errors.unclosed_comment(self._source.range(start, self._position))
        self._position = end + 2

    def _opener(self, text: str, start: int) -> Token:
        if text == '"':
            self._open(Kind.STRING, '"', start)
            return Token("DBLQUOTE", text, start, self._position)
        if text == "(":
            self._open(Kind.PARENTHESIS, ")", start)
        elif text == "[":
            self._open_bracket(start)
        else:
            self._open_brace(start)
        return Token(PUNCTUATION[text], text, start, self._position)

    def _open_bracket(self, start: int) -> None:
        following = self._next_significant()
        if self._follows_value():
            # `[*]` is no bracket to Terraform: a line break counts inside it as it does outside.
            is_splat = self._text.startswith("*", following)
            self._open(Kind.INDEX, "]", start, lines=is_splat and self.scope.lines)
        else:
            self._open(Kind.LOOP if _FOR.match(self._text, following) else Kind.LIST, "]", start)

    def _open_brace(self, start: int) -> None:
        if self.scope.kind in (Kind.FILE, Kind.BLOCK) and not self.scope.assigning:
            self._open(Kind.BLOCK, "}", start, lines=True)
        elif _FOR.match(self._text, self._next_significant()):
            self._open(Kind.LOOP, "}", start)
        else:
            self._open(Kind.OBJECT, "}", start, lines=True)

    def _heredoc(self, text: str, start: int) -> Token:
        opening = text.rstrip("\r\n")
        marker = opening.lstrip("<-")
        self._check_name(marker, start + len(opening) - len(marker))
        self._open(Kind.HEREDOC, marker, start).end = start + len(opening)
        return Token("DBLQUOTE", opening, start, self._position)

    def _open(self, kind: Kind, closer: str, start: int, lines: bool = False) -> ScanScope:
        # The lowering counts exactly. This stops early what cannot pass there: a level of blocks takes
        # one scope, and a level of an expression two at most.
        if len(self._scopes) > 3 * self._limits.nesting + 1:
            raise scan_errors.too_deep(self._limits, self._source.range(start, self._position))
        self._scopes.append(scope := ScanScope(kind, closer, start, self._position, lines))
        return scope

    def _next_significant(self) -> int:
        position = self._position
        while filler := _FILLER.match(self._text, position):
            position = filler.end()
        return position

    def _closer(self, text: str, start: int) -> Token:
        scope = self.scope
        if text == "~}" and scope.kind not in (Kind.INTERPOLATION, Kind.DIRECTIVE):
            raise scan_errors.stray_character(self._source, start)
        if text[-1] != scope.closer:
            raise scan_errors.wrong_closer(self._source, scope, start)
        self._scopes.pop()
        return Token(PUNCTUATION[scope.closer], text, start, self._position)

    def _end(self, text: str, start: int) -> Token | None:
        if len(self._scopes) > 1:
            raise scan_errors.unclosed(self._source, self.scope)
        self._finished = True
        return self._newline(text, start)

    def _stray(self, text: str, start: int) -> Token:
        raise scan_errors.stray_character(self._source, start)

    def _in_text(self, scope: ScanScope) -> Token:
        start = self._position
        if sequence := _SEQUENCE.match(self._text, start):
            self._position = sequence.end()
            is_interpolation = sequence[0][0] == "$"
            self._open(Kind.INTERPOLATION if is_interpolation else Kind.DIRECTIVE, "}", start)
            return Token(
                "INTERP_START" if is_interpolation else "DIRECTIVE_START", sequence[0], start, self._position
            )
        return self._in_quotes(scope, start) if scope.kind is Kind.STRING else self._in_lines(scope, start)

    def _in_quotes(self, scope: ScanScope, start: int) -> Token:
        if piece := _QUOTED_TEXT.match(self._text, start):
            self._position = piece.end()
            return Token("STRING_CHARS", unescape_quoted(self._source, *piece.span()), *piece.span())
        if not self._text.startswith('"', start):
            raise scan_errors.broken_text(self._source, scope, start)
        self._scopes.pop()
        self._position += 1
        return Token("DBLQUOTE", '"', start, self._position)

    def _in_lines(self, scope: ScanScope, start: int) -> Token:
        match = _LINE_TEXT.match(self._text, start)
        piece = match[0] if match else ""
        if not piece:
            return self._after_lines(scope, start)
        is_whole_line = piece[-1] == "\n" and self._text[start - 1] == "\n"
        if scope.kind is Kind.HEREDOC and is_whole_line and piece.strip(WHITESPACE) == scope.closer:
            self._scopes.pop()
            self._position += len(piece.rstrip("\r\n"))
            return Token("DBLQUOTE", scope.closer, start, self._position)
        self._position += len(piece)
        return Token("STRING_CHARS", unescape_unquoted(piece), start, self._position)

    def _after_lines(self, scope: ScanScope, start: int) -> Token:
        rest = self._text[start:]
        if scope.kind is Kind.HEREDOC or _SURROGATE.search(rest):
            raise scan_errors.broken_text(self._source, scope, start)
        self._position = len(self._text)
        if rest:
            # From a lone carriage return on, Terraform takes all of a template for plain text,
            # and pairs its signs from the left.
            text = _PAIRED_SIGNS.sub(lambda pair: unescape_unquoted(pair[0]), rest)
            return Token("STRING_CHARS", text, start, self._position)
        self._finished = True
        return Token("DBLQUOTE", "", start, start)


_READERS: dict[str, Callable[[Scanner, str, int], Token | None]] = {
    group: getattr(Scanner, f"_{group}") for group in _TOKEN.groupindex
}
