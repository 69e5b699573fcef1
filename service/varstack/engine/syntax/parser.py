"""HCL's native syntax: text in, a tree out.

Each function raises DiagnosticError (`syntax_error`, `duplicate_attribute`) or LimitError, whose
messages never quote the input.
"""

from varstack.engine.limits import Limits
from varstack.engine.syntax.tree import Body, Expression


def parse_body(text: str, filename: str, limits: Limits) -> Body:
    """A `.tf` or `.tfvars` file."""
    raise NotImplementedError


def parse_expression(text: str, filename: str, limits: Limits) -> Expression:
    """One expression, as `-var` gives it: line breaks count only inside an object's braces."""
    raise NotImplementedError


def parse_template(text: str, filename: str, limits: Limits) -> Expression:
    """Text with interpolations and directives but no quotes around it, as `templatefile` reads."""
    raise NotImplementedError


def load_grammar() -> None:
    """Build the parser's tables now, so that forked workers share them and no request waits."""
