"""HCL's native syntax: text in, a tree out.

Each function raises DiagnosticError (`syntax_error`, `duplicate_attribute`) or LimitError, whose
messages never quote the input.
"""

from varstack.engine.budget import Budget
from varstack.engine.syntax.complaints import too_deep
from varstack.engine.syntax.cost import charge_source
from varstack.engine.syntax.grammar import build_tables, parse
from varstack.engine.syntax.lowering import Lowering
from varstack.engine.syntax.source import SourceText
from varstack.engine.syntax.tokens import Kind
from varstack.engine.syntax.tree import Body, Expression


def parse_body(text: str, filename: str, budget: Budget) -> Body:
    """A `.tf` or `.tfvars` file."""
    charge_source(text, budget)
    source = SourceText(text, filename)
    try:
        return Lowering(source, budget.limits).file(parse(source, Kind.FILE, budget))
    except RecursionError:
        raise too_deep(budget.limits, source.range(0, 0)) from None


def parse_expression(text: str, filename: str, budget: Budget) -> Expression:
    """One expression, as `-var` gives it: line breaks count only inside an object's braces."""
    charge_source(text, budget)
    return parse_source(SourceText(text, filename), Kind.EXPRESSION, budget)


def parse_template(text: str, filename: str, budget: Budget) -> Expression:
    """Text with interpolations and directives but no quotes around it, as `templatefile` reads."""
    charge_source(text, budget)
    return parse_source(SourceText(text, filename), Kind.TEMPLATE, budget)


def parse_source(source: SourceText, kind: Kind, budget: Budget, depth: int = 0) -> Expression:
    """An expression or a template that already stands under `depth` levels."""
    try:
        return Lowering(source, budget.limits).expression(parse(source, kind, budget), depth)
    except RecursionError:
        # The limit can be set above what the stack holds.
        raise too_deep(budget.limits, source.range(0, 0)) from None


def load_grammar() -> None:
    """Build the parser's tables now, so that forked workers share them and no request waits."""
    build_tables()
