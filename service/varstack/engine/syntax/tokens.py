"""Tokens, named as python-hcl2's grammar names its terminals, and the scopes that they stand in."""

from dataclasses import dataclass
from enum import StrEnum

END = "$END"
NEWLINE = "NL_OR_COMMENT"

PUNCTUATION = {
    "==": "DOUBLE_EQ",
    "!=": "NEQ",
    "<": "LT",
    ">": "GT",
    "<=": "LEQ",
    ">=": "GEQ",
    "-": "MINUS",
    "*": "ASTERISK",
    "/": "SLASH",
    "%": "PERCENT",
    "&&": "DOUBLE_AMP",
    "||": "DOUBLE_PIPE",
    "+": "PLUS",
    "!": "NOT",
    "?": "QMARK",
    ".": "DOT",
    "=": "EQ",
    ":": "COLON",
    ",": "COMMA",
    "=>": "FOR_OBJECT_ARROW",
    "...": "ELLIPSIS",
    "::": "COLONS",
    "(": "LPAR",
    ")": "RPAR",
    "[": "LSQB",
    "]": "RSQB",
    "{": "LBRACE",
    "}": "RBRACE",
}

VALUE_ENDS = frozenset({"NAME", "INT_LITERAL", "PLAIN_STRING", "DBLQUOTE", "RPAR", "RSQB", "RBRACE"})


@dataclass(slots=True, repr=False)
class Token:
    """A token.

    `text` is as written, except in a string, where escapes are resolved. Offsets count code points.
    """

    type: str
    text: str
    start: int
    end: int


class Kind(StrEnum):
    """What the scanner is inside of, in the words that messages use."""

    FILE = "file"
    EXPRESSION = "expression"
    BLOCK = "block"
    OBJECT = "object"
    LIST = "list"
    INDEX = "index"
    LOOP = "for expression"
    PARENTHESIS = "parenthesis"
    INTERPOLATION = "interpolation"
    DIRECTIVE = "directive"
    STRING = "string"
    HEREDOC = "heredoc"
    TEMPLATE = "template"


@dataclass(slots=True, repr=False)
class ScanScope:
    """Something that was opened from `start` to `end`, and that `closer` ends.

    `lines` says that a line break is a token here, and `assigning` that this line has had its `=`.
    """

    kind: Kind
    closer: str
    start: int
    end: int
    lines: bool = False
    assigning: bool = False
