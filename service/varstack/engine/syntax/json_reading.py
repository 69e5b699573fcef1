"""JSON text to a tree. Python's own reader is of no use here: it gives no places, and drops duplicates."""

import json
import re
from collections.abc import Iterator

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError, Range
from varstack.engine.syntax import tree
from varstack.engine.syntax.cost import JSON_TOKEN_STEPS, charge_source, repeated, too_many_tokens
from varstack.engine.syntax.literals import check_number
from varstack.engine.syntax.scan_errors import SMART_QUOTES, naming_conflicts, stray_character, too_deep
from varstack.engine.syntax.source import BYTE_ORDER_MARK, SourceText, syntax_error
from varstack.engine.values.json import PREPENDED

_TOKEN = re.compile(r"[ \t\r\n]*([-+.0-9][-+.0-9eE]*|[A-Za-z_]+|.|\Z)")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_PLAIN = r'[^"\\\x00-\x1f]*'
_ESCAPES = repeated(rf'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{{4}}){_PLAIN}')
_STRING = re.compile(f'"{_PLAIN}(?:{_ESCAPES})?')
# Terraform takes such a character and the next for one. That hides a closing quote, or an escape's start.
_HIDES_END = re.compile(rf'{PREPENDED.pattern}\\*(?:"|\Z)')
_SURROGATE = re.compile(r"[\ud800-\udfff]")

_SPELLINGS = {"true": "true", "false": "false", "null": "null", "none": "null", "nil": "null"}
_HCL_START = re.compile(r"[\w-]+[ \t]*=")
_VALUES = "A JSON value is a string in double quotes, a number, true, false, null, an array or an object."


def read_json(text: str, filename: str, budget: Budget, levels: int) -> tree.Expression:
    """The document's tree, of at most `levels` levels."""
    charge_source(text, budget)
    source = SourceText(text, filename)
    if text.startswith(BYTE_ORDER_MARK):
        raise syntax_error(
            "Terraform reads no JSON that starts with a byte order mark",
            "Save the file as UTF-8 without one.",
            source.range(0, 0),
        )
    try:
        with naming_conflicts(source):
            return _Reader(source, budget).document(levels)
    except RecursionError:
        raise too_deep(budget.limits, source.range(0, 0)) from None


class _Reader:
    """Looks one token ahead. A string's token is just its opening quote."""

    def __init__(self, source: SourceText, budget: Budget) -> None:
        self._source = source
        self._budget = budget
        self._token = ""
        self._start = self._end = 0

    def document(self, levels: int) -> tree.Expression:
        self._advance()
        value = self._value(levels)
        if self._token:
            raise self._expected("the end of the text", "A JSON file holds one value.")
        return value

    def _advance(self) -> None:
        match = _TOKEN.match(self._source.text, self._end)
        assert match, "any character is a token"
        self._token = match[1]
        self._start, self._end = match.span(1)
        self._budget.steps_left -= JSON_TOKEN_STEPS
        if self._budget.steps_left < self._budget.pause_at and self._budget.pause():
            raise too_many_tokens(self._budget, self._source, self._start)

    def _here(self) -> Range:
        return self._source.range(self._start, self._end)

    def _value(self, levels: int) -> tree.Expression:
        if self._token == '"':
            value: tree.Expression = self._string()
        elif self._token in ("[", "{"):
            value = self._container(levels)
        elif self._token in ("true", "false"):
            value = tree.BoolLiteral(self._token == "true", self._here())
        elif self._token == "null":
            value = tree.NullLiteral(self._here())
        else:
            value = self._number()
        self._advance()
        return value

    def _number(self) -> tree.NumberLiteral:
        if _NUMBER.fullmatch(self._token):
            if not self._token.isdigit():
                check_number(self._source, self._start, self._end)
            return tree.NumberLiteral(self._token, self._here())
        if self._token and self._token[0] in "-+.0123456789":
            raise syntax_error(
                "this is not a JSON number",
                'One has no leading "+" or zero, and digits on both sides of a point. Text goes in quotes.',
                self._here(),
            )
        if self._token.isidentifier():
            raise self._bare_word()
        if self._token == ",":
            raise syntax_error("no value stands before this comma", "Remove the comma.", self._here())
        if not self._source.text.strip():
            raise syntax_error("the JSON text is empty", "For no values, write {}.", self._here())
        raise self._expected("a value", _VALUES)

    def _bare_word(self) -> DiagnosticError:
        if spelling := _SPELLINGS.get(self._token.lower()):
            return syntax_error(f"JSON spells this word {spelling}", "Write it so.", self._here())
        if _HCL_START.match(self._source.text, self._start):
            detail = 'Take ".json" off the end of the file\'s name, or write {"name": value}.'
            return syntax_error("this is HCL, not JSON", detail, self._here())
        return syntax_error("a word stands here without quotes", _VALUES, self._here())

    def _string(self) -> tree.StringLiteral:
        text = self._source.text
        match = _STRING.match(text, self._start)
        assert match, "the token is a quote"
        if not text.startswith('"', match.end()):
            raise self._broken_string(match.end())
        self._end = match.end() + 1
        if not match[0].isascii() and _HIDES_END.search(match[0]):
            raise syntax_error(
                "Terraform cannot find the end of this string",
                r"A sign such as U+0600 joins the quote after it. Write the sign as an escape: \u0600.",
                self._here(),
            )
        value = json.loads(text[self._start : self._end]) if "\\" in match[0] else match[0][1:]
        return tree.StringLiteral(value if value.isascii() else _SURROGATE.sub("\ufffd", value), self._here())

    def _broken_string(self, position: int) -> DiagnosticError:
        character = self._source.text[position : position + 1]
        if character in ("", "\r", "\n"):
            return syntax_error(
                "this string is never closed",
                r"Add the closing straight quote. For a line break write \n.",
                self._here(),
            )
        where = self._source.range(position, position + 1)
        if character == "\\":
            return syntax_error(
                "a backslash in this string starts no known escape",
                r"Write \\ for a backslash itself, as in a Windows path or a regular expression.",
                where,
            )
        return syntax_error(
            "a JSON string cannot hold a tab or another control character", r"Escape it, as in \t.", where
        )

    def _container(self, levels: int) -> tree.Expression:
        if levels == 0:
            raise too_deep(self._budget.limits, self._here())
        start = self._start
        if self._token == "[":
            values = [self._value(levels - 1) for _ in self._members("array", "]")]
            return tree.TupleExpression(tuple(values), self._source.range(start, self._end))
        items = [tree.ObjectItem(self._key(), self._value(levels - 1)) for _ in self._members("object", "}")]
        return tree.ObjectExpression(tuple(items), self._source.range(start, self._end), unique_keys=True)

    def _members(self, kind: str, closer: str) -> Iterator[None]:
        """Yield at the start of each member, for the caller to read it, and stop at the closer."""
        opener = self._start
        self._advance()
        while self._token != closer:
            if not self._token:
                where = self._source.range(opener, opener + 1)
                raise syntax_error(
                    f"this {kind} is never closed", f'The text ends before its "{closer}".', where
                )
            yield
            if self._token == ",":
                self._after_comma(closer)
            elif self._token not in (closer, ""):
                raise self._expected(
                    f'"," or "{closer}"', f"The members of an {kind} have commas between them."
                )

    def _after_comma(self, closer: str) -> None:
        comma = self._start
        self._advance()
        if self._token == closer:
            where = self._source.range(comma, comma + 1)
            raise syntax_error("JSON allows no comma after the last member", "Remove it.", where)

    def _key(self) -> tree.StringLiteral:
        if self._token != '"':
            raise self._expected("a key in double quotes", 'A member is written "key": value.')
        key = self._string()
        self._advance()
        if self._token != ":":
            raise self._expected('":" after the key', 'A member is written "key": value.')
        self._advance()
        return key

    def _expected(self, what: str, detail: str) -> DiagnosticError:
        if self._token and self._token in SMART_QUOTES + "'\0\xa0\u200b\ufeff":
            return stray_character(self._source, self._start)
        if self._token in ("/", "#"):
            return syntax_error(
                "JSON has no comments", 'Remove it, or use a property named "//".', self._here()
            )
        return syntax_error(f"expected {what}", detail, self._here())
