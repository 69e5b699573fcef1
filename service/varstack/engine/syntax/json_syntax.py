"""HCL's JSON syntax, as in `.tf.json` and `.tfvars.json` files.

JSON is read into the ordinary tree: constants, TupleExpression, and ObjectExpression with StringLiteral
keys, keeping their order and duplicates. As it stands, that is the literal reading of a value.
Errors are DiagnosticError (`syntax_error`, `duplicate_attribute`) or LimitError.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import Diagnostic, DiagnosticError
from varstack.engine.limits import LimitError
from varstack.engine.syntax import tree
from varstack.engine.syntax.cost import charge_source
from varstack.engine.syntax.json_reading import read_json
from varstack.engine.syntax.parser import parse_source
from varstack.engine.syntax.scan_errors import MOST_PROBLEMS, too_deep
from varstack.engine.syntax.source import BYTE_ORDER_MARK, EmbeddedText, duplicate_attribute, syntax_error
from varstack.engine.syntax.tokens import Kind
from varstack.engine.syntax.walking import span

# Room for the objects and arrays that spell a file's blocks and labels, above its values.
_BLOCK_LEVELS = 20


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
    With `open_ended` a property may be a block that only a provider knows, so it may repeat.
    """

    labels: int = 0
    blocks: Mapping[str, "Schema"] = field(default_factory=dict)
    readings: Mapping[str, Reading] = field(default_factory=dict)
    reading: Reading = Reading.TEMPLATE
    attributes_only: bool = False
    open_ended: bool = False


def parse_json(text: str, filename: str, budget: Budget) -> tree.Expression:
    """Any JSON document, read literally."""
    return read_json(text, filename, budget, budget.limits.nesting)


def parse_json_body(text: str, filename: str, schema: Schema, budget: Budget) -> tree.Body:
    """A whole file. Properties named `//` are comments."""
    root = read_json(text, filename, budget, budget.limits.nesting + _BLOCK_LEVELS)
    if not isinstance(root, tree.ObjectExpression | tree.TupleExpression):
        raise _not_an_object(root)
    reader = _BodyReader(budget)
    body = reader.body(root, schema)
    if reader.problems:
        raise DiagnosticError(*reader.problems[:MOST_PROBLEMS])
    return body


def to_expression(node: tree.Expression, reading: Reading, budget: Budget, depth: int = 0) -> tree.Expression:
    """A node that `parse_json` gave, with its strings read as `reading` says."""
    if isinstance(node, tree.StringLiteral):
        return _read_string(node, reading, budget, depth)
    if not isinstance(node, tree.TupleExpression | tree.ObjectExpression):
        return node
    if depth >= budget.limits.nesting:
        raise too_deep(budget.limits, node.range)
    depth += 1
    if isinstance(node, tree.TupleExpression):
        values = [to_expression(item, reading, budget, depth) for item in node.items]
        return tree.TupleExpression(tuple(values), node.range)
    items = [
        tree.ObjectItem(
            to_expression(item.key, reading, budget, depth), to_expression(item.value, reading, budget, depth)
        )
        for item in node.items
    ]
    return tree.ObjectExpression(tuple(items), node.range, unique_keys=True)


def _read_string(node: tree.StringLiteral, reading: Reading, budget: Budget, depth: int) -> tree.Expression:
    if reading is Reading.EXPRESSION:
        kind = Kind.EXPRESSION
    elif reading is Reading.TEMPLATE and ("{" in node.value or node.value.startswith(BYTE_ORDER_MARK)):
        kind = Kind.TEMPLATE
    else:
        return node
    charge_source(node.value, budget)
    return parse_source(EmbeddedText(node.value, node.range), kind, budget, depth)


class _BodyReader:
    """Goes on after a faulty property, so that `problems` holds them all."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.problems: list[Diagnostic] = []

    def body(self, node: tree.Expression, schema: Schema) -> tree.Body:
        if schema.attributes_only and not isinstance(node, tree.ObjectExpression):
            raise _not_an_object(node)
        attributes: dict[str, tree.Attribute] = {}
        blocks: list[tree.Block] = []
        for key, value in _properties(node):
            name = key.value
            try:
                if name in schema.blocks:
                    blocks.extend(self._blocks(key, (), value, schema.blocks[name]))
                elif name in attributes and not schema.open_ended:
                    self.problems.append(duplicate_attribute(name, attributes[name].name_range, key.range))
                elif name != "//":
                    attributes.setdefault(name, self._attribute(key, value, schema))
            except LimitError:
                raise
            except DiagnosticError as error:
                self.problems.extend(error.diagnostics)
        return tree.Body(attributes, tuple(blocks), node.range)

    def _attribute(self, key: tree.StringLiteral, value: tree.Expression, schema: Schema) -> tree.Attribute:
        expression = to_expression(value, schema.readings.get(key.value, schema.reading), self._budget)
        return tree.Attribute(key.value, expression, key.range, span(key.range, value.range))

    def _blocks(
        self,
        kind: tree.StringLiteral,
        labels: tuple[tree.StringLiteral, ...],
        node: tree.Expression,
        schema: Schema,
    ) -> Iterator[tree.Block]:
        if len(labels) < schema.labels:
            if not (properties := _properties(node)):
                raise syntax_error(
                    f'a "{kind.value}" block lacks a label',
                    "Give this object a property for each block, named as the label.",
                    node.range,
                )
            for label, inner in properties:
                yield from self._blocks(kind, (*labels, label), inner, schema)
        elif not isinstance(node, tree.NullLiteral):
            header = (labels[-1] if labels else kind).range
            for content in node.items if isinstance(node, tree.TupleExpression) else (node,):
                yield tree.Block(
                    type=kind.value,
                    labels=tuple(label.value for label in labels),
                    body=self.body(content, schema),
                    label_ranges=tuple(label.range for label in labels),
                    header_range=header,
                    range=span(header, content.range),
                )


def _properties(node: tree.Expression) -> list[tuple[tree.StringLiteral, tree.Expression]]:
    """The properties of an object, or of each object in an array. Null has none."""
    if isinstance(node, tree.NullLiteral):
        return []
    properties = []
    for part in node.items if isinstance(node, tree.TupleExpression) else (node,):
        if not isinstance(part, tree.ObjectExpression):
            raise _not_an_object(part)
        properties += [
            (item.key, item.value) for item in part.items if isinstance(item.key, tree.StringLiteral)
        ]
    return properties


def _not_an_object(node: tree.Expression) -> DiagnosticError:
    return syntax_error(
        "expected a JSON object", "Its properties name the arguments, blocks or labels here.", node.range
    )
