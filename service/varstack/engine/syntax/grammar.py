"""python-hcl2's grammar, amended where it parts from Terraform's, and the parser that it gives."""

import functools
from collections.abc import Iterator
from importlib import resources

import lark
from lark.lexer import Lexer

from varstack.engine.budget import Budget
from varstack.engine.syntax.parse_errors import unexpected
from varstack.engine.syntax.scanner import Scanner
from varstack.engine.syntax.source import SourceText
from varstack.engine.syntax.tables import ParseNode, Tables, UnexpectedTokenError
from varstack.engine.syntax.tokens import Kind

_AMENDMENTS = """
// Line breaks separate arguments, blocks and an object's items.
%override body: ((attribute | block) NL_OR_COMMENT)*
%override block: _attribute_name (_attribute_name | string)* LBRACE (NL_OR_COMMENT body | attribute)? RBRACE
%override object: LBRACE (object_elem (COMMA | NL_OR_COMMENT))* object_elem? RBRACE

// The scanner gives `for` as a keyword only where it starts a loop, so there it is no key.
%override object_elem_key: expression

// Unary operators repeat, and a function has any number of namespaces.
%override unary_op: (MINUS | NOT) unary_expr
%override function_call: identifier (COLONS identifier)* LPAR arguments? RPAR

// Which of the following steps belong to a splat is for the lowering to say.
%override attr_splat: DOT ASTERISK
%override full_splat: LSQB ASTERISK RSQB

// Most strings have no escape and no template. One token for them saves much of the time.
%declare PLAIN_STRING
%extend string: PLAIN_STRING
"""

_START_RULES = {Kind.FILE: "body", Kind.EXPRESSION: "expression", Kind.TEMPLATE: "string"}


class _NoLexer(Lexer):
    """Spares Lark from compiling the grammar's terminals, since tokens are fed in."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, *state: object) -> Iterator[lark.Token]:
        return iter(())


@functools.cache
def build_tables() -> dict[Kind, Tables]:
    """The parser for each kind of text.

    The scanner gives only the line breaks that count, so the grammar's optional ones are taken out. That
    leaves a third of the rules, whose tables are built so quickly that no cache on disk is needed.
    """
    grammar = resources.files("hcl2").joinpath("hcl2.lark").read_text(encoding="utf-8")
    parser = lark.Lark(
        grammar.replace("new_line_or_comment?", "") + _AMENDMENTS,
        parser="lalr",
        lexer=_NoLexer,
        start=list(_START_RULES.values()),
        keep_all_tokens=True,
    )
    return {kind: Tables(parser, start) for kind, start in _START_RULES.items()}


def parse(source: SourceText, kind: Kind, budget: Budget) -> ParseNode:
    """The parse tree of a whole file, expression or template."""
    scanner = Scanner(source, kind, budget)
    try:
        node: ParseNode = build_tables()[kind].parse(scanner)
    except UnexpectedTokenError as error:
        raise unexpected(source, error.token, scanner.previous, scanner.scope, error.accepted) from None
    return node
