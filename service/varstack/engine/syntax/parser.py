"""HCL's native syntax: text in, a tree out.

Each function raises DiagnosticError (`syntax_error`, `duplicate_attribute`) or LimitError, whose
messages never quote the input.
"""

from varstack.engine.limits import Limits
from varstack.engine.syntax.complaints import too_deep
from varstack.engine.syntax.grammar import build_tables, parse
from varstack.engine.syntax.lowering import Lowering
from varstack.engine.syntax.source import SourceText
from varstack.engine.syntax.tokens import Kind
from varstack.engine.syntax.tree import Body, Expression


def parse_body(text: str, filename: str, limits: Limits) -> Body:
    """A `.tf` or `.tfvars` file."""
    source = SourceText(text, filename)
    try:
        return Lowering(source, limits).file(parse(source, Kind.FILE, limits))
    except RecursionError:
        raise too_deep(limits, source.range(0, 0)) from None


def parse_expression(text: str, filename: str, limits: Limits) -> Expression:
    """One expression, as `-var` gives it: line breaks count only inside an object's braces."""
    return parse_source(SourceText(text, filename), Kind.EXPRESSION, limits)


def parse_template(text: str, filename: str, limits: Limits) -> Expression:
    """Text with interpolations and directives but no quotes around it, as `templatefile` reads."""
    return parse_source(SourceText(text, filename), Kind.TEMPLATE, limits)


def parse_source(source: SourceText, kind: Kind, limits: Limits, depth: int = 0) -> Expression:
    """An expression or a template that already stands under `depth` levels."""
    try:
        return Lowering(source, limits).expression(parse(source, kind, limits), depth)
    except RecursionError:
        # The limit can be set above what the stack holds.
        raise too_deep(limits, source.range(0, 0)) from None


def load_grammar() -> None:
    """Build the parser's tables now, so that forked workers share them and no request waits."""
    build_tables()
