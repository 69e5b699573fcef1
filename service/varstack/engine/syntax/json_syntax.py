"""HCL's JSON syntax, as in `.tf.json` and `.tfvars.json` files.

JSON is read into the ordinary tree: constants, TupleExpression, and ObjectExpression with StringLiteral
keys, keeping their order and duplicates. As it stands, that is the literal reading of a value.
Errors are DiagnosticError (`syntax_error`, `duplicate_attribute`) or LimitError.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from varstack.engine.limits import Limits
from varstack.engine.syntax.tree import Body, Expression


class Reading(Enum):
    """What the strings in an attribute's value mean."""

    LITERAL = auto()  # themselves: a default, a description, a tfvars value
    TEMPLATE = auto()  # templates, keys too: a local, a condition
    EXPRESSION = auto()  # native expressions, alone or in an array: a type, `depends_on`


@dataclass(frozen=True, slots=True)
class Schema:
    """What JSON cannot say about a block: how many labels it has, and which properties are blocks.

    Every other property is an attribute, read as `readings` says, or else as `reading`.
    With `attributes_only` the body must be one object, as for `locals` and a tfvars file.
    """

    labels: int = 0
    blocks: Mapping[str, "Schema"] = field(default_factory=dict)
    readings: Mapping[str, Reading] = field(default_factory=dict)
    reading: Reading = Reading.TEMPLATE
    attributes_only: bool = False


def parse_json(text: str, filename: str, limits: Limits) -> Expression:
    """Any JSON document, read literally."""
    raise NotImplementedError


def to_expression(node: Expression, reading: Reading, limits: Limits) -> Expression:
    """A node that `parse_json` gave, with its strings read as `reading` says."""
    raise NotImplementedError


def parse_json_body(text: str, filename: str, schema: Schema, limits: Limits) -> Body:
    """A whole file. Properties named `//` are comments."""
    raise NotImplementedError
