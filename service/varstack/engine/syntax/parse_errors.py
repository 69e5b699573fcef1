"""Errors for a token that the grammar cannot take, which say what was expected instead."""

from collections.abc import Set

from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.syntax.source import SourceText, syntax_error
from varstack.engine.syntax.tokens import END, NEWLINE, Kind, ScanScope, Token

_WORDS = {
    "NAME": "a name",
    "EQ": '"="',
    "COLON": '":"',
    "COMMA": '","',
    "IN": '"in"',
    "FOR_OBJECT_ARROW": '"=>"',
    "IF": '"if"',
    "ELSE": '"else"',
    "ENDIF": '"endif"',
    "FOR": '"for"',
    "ENDFOR": '"endfor"',
    "LBRACE": '"{"',
    NEWLINE: "a line break",
    "RPAR": '")"',
    "RSQB": '"]"',
    "RBRACE": '"}"',
    END: "the end of the text",
}

_BODY = 'An argument is written `name = value` on a line of its own, and a block `type "label" { ... }`.'
_SHAPES = {
    Kind.FILE: _BODY,
    Kind.BLOCK: _BODY,
    Kind.EXPRESSION: "Only one value can stand here. Text goes in double quotes.",
    Kind.OBJECT: "An object's items are written `key = value`, with a comma or a line break between them.",
    Kind.LIST: "A list's items have commas between them, also when each is on its own line.",
    Kind.INDEX: "An index is written `[key]`, and a splat `[*]`.",
    Kind.LOOP: "It is written `[for v in list : value]` or `{for k, v in map : key => value}`, with an "
    "optional `if`. To start an object with the key `for`, put that in quotes.",
    Kind.PARENTHESIS: 'A call has commas between its arguments, and "..." only after the last.',
    Kind.INTERPOLATION: 'It holds one expression. For the characters "${" themselves, write "$${".',
    Kind.DIRECTIVE: "The directives are `if condition`, `else`, `endif`, `for v in list` and `endfor`. "
    'For the characters "%{" themselves, write "%%{".',
}


def unexpected(
    source: SourceText, token: Token, previous: Token, scope: ScanScope, accepted: Set[str]
) -> DiagnosticError:
    """The error for `token`, where only the terminals `accepted` could have followed `previous`."""
    if previous.type == "DOT":
        words = "expected a name after the dot", 'For any other key, use brackets: `object["key"]`.'
    elif previous.type == "COLONS" or accepted == {"COLONS", "LPAR"}:
        words = "expected a function call", "A function in a namespace is called as `namespace::name(...)`."
    elif "INT_LITERAL" in accepted:
        words = _missing_value(token, scope)
    elif scope.kind in (Kind.FILE, Kind.BLOCK) and (in_body := _in_body(token, previous, accepted)):
        words = in_body
    else:
        words = f"expected {_listed(accepted)}", _shape(scope, accepted)
    return syntax_error(*words, source.range(token.start, token.end))


def _missing_value(token: Token, scope: ScanScope) -> tuple[str, str]:
    if token.type == NEWLINE:
        return (
            "expected a value before the end of the line",
            "To carry an expression over to the next line, put it in parentheses.",
        )
    if scope.kind in (Kind.INTERPOLATION, Kind.OBJECT):
        return "expected a value", _SHAPES[scope.kind]
    return (
        "expected a value",
        "Write a string in double quotes, a number, true, false, null, a list or an object.",
    )


def _in_body(token: Token, previous: Token, accepted: Set[str]) -> tuple[str, str] | None:
    if "EQ" in accepted:
        return 'expected "=" after the name', _BODY
    if "LBRACE" in accepted:
        return (
            'a "=" is missing after the name, or a "{" after the labels',
            f"{_BODY} The brace must be on the same line as the labels.",
        )
    if previous.type == NEWLINE and token.type in ("PLAIN_STRING", "DBLQUOTE"):
        return "an argument's name cannot be in quotes", _BODY
    if previous.type == NEWLINE and token.type == "LBRACE":
        return "expected a name", f"{_BODY} JSON is read only from a file whose name ends in .json."
    if "NAME" in accepted:
        return "expected a name", f"{_BODY} An expression goes on over several lines only inside brackets."
    if "RBRACE" in accepted:
        return (
            'expected "}"',
            'A block that starts on the line of its "{" holds one argument and ends on that line. '
            'For more, break the line after the "{".',
        )
    if token.type == "COMMA" and NEWLINE in accepted:
        return "a comma cannot separate arguments", "Put each on a line of its own."
    return None


def _shape(scope: ScanScope, accepted: Set[str]) -> str:
    if "COLON" in accepted and "EQ" not in accepted and scope.kind is not Kind.LOOP:
        return "A conditional is written `condition ? a : b`, in parentheses if it takes several lines."
    return _SHAPES[scope.kind]


def _listed(accepted: Set[str]) -> str:
    *others, last = [words for terminal, words in _WORDS.items() if terminal in accepted]
    return f"{', '.join(others)} or {last}" if others else last
