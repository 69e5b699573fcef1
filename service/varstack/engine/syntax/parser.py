"""HCL's native syntax: text in, a tree out.

Each function raises DiagnosticError (`syntax_error`, `duplicate_attribute`) or LimitError, whose
messages never quote the input.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from cachetools import LRUCache

from varstack.engine.budget import Budget
from varstack.engine.syntax.cost import charge_source
from varstack.engine.syntax.grammar import build_tables, parse
from varstack.engine.syntax.lowering import Lowering
from varstack.engine.syntax.scan_errors import naming_conflicts, too_deep
from varstack.engine.syntax.source import SourceText
from varstack.engine.syntax.tokens import Kind
from varstack.engine.syntax.tree import Body, Expression

_REMEMBERED_FILES = 500
# By text and name: the tree, and the steps that it took.
_remembered: ContextVar[LRUCache[tuple[str, str], tuple[Body, int]] | None] = ContextVar(
    "bodies", default=None
)


@contextmanager
def remembering_bodies() -> Iterator[None]:
    """Cache parsed files within the block.

    One that is met again is charged again. All must have the same limits.
    """
    token = _remembered.set(LRUCache(_REMEMBERED_FILES))
    try:
        yield
    finally:
        _remembered.reset(token)


def parse_body(text: str, filename: str, budget: Budget) -> Body:
    """Parse a `.tf` or `.tfvars` file."""
    if (bodies := _remembered.get()) is None:
        return _parse_body(text, filename, budget)
    if (known := bodies.get((text, filename))) and known[1] <= budget.steps_left:
        budget.charge_steps(known[1])
        return known[0]
    before = budget.steps_left
    body = _parse_body(text, filename, budget)
    bodies[text, filename] = body, before - budget.steps_left
    return body


def _parse_body(text: str, filename: str, budget: Budget) -> Body:
    charge_source(text, budget)
    source = SourceText(text, filename)
    try:
        with naming_conflicts(source):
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
