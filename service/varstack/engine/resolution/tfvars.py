"""Reading a tfvars file: HCL, or JSON if its name ends in `.json`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range, Severity
from varstack.engine.limits import LimitError, Limits
from varstack.engine.module.constants import evaluate_constant, find_unservable
from varstack.engine.syntax import tree
from varstack.engine.syntax.json_syntax import Reading, Schema, parse_json_body
from varstack.engine.syntax.parser import parse_body
from varstack.engine.values.value import Value

_JSON_SCHEMA = Schema(reading=Reading.LITERAL, attributes_only=True)
_DECLARATION = (
    "a tfvars file cannot declare a variable",
    "Move the declaration to a .tf file, and here write only `name = value`.",
)
_BLOCK = ("a tfvars file cannot hold a block", 'If this is a map or an object, put "=" after its name.')


@dataclass(frozen=True, slots=True)
class TfvarsEntry:
    """One assignment of a tfvars file. `range` covers the name and the value."""

    value: Value
    range: Range
    value_range: Range


def read_tfvars(filename: str, text: str, limits: Limits) -> dict[str, TfvarsEntry]:
    """Each name's value, in the order written. Raises DiagnosticError with every error, quoting no value."""
    budget = Budget(limits)
    entries: dict[str, TfvarsEntry] = {}
    errors: list[Diagnostic] = []
    for name, attribute in parse_tfvars(filename, text, budget).items():
        try:
            value = evaluate_constant(attribute.expression, budget)
        except LimitError:
            raise
        except DiagnosticError as error:
            errors.extend(replace(diagnostic, variable=name) for diagnostic in error.diagnostics)
            continue
        if problem := find_unservable(value, budget):
            errors.append(replace(problem, variable=name, range=attribute.range))
        entries[name] = TfvarsEntry(value, attribute.range, attribute.expression.range)
    if errors:
        raise DiagnosticError(*errors)
    return entries


def parse_tfvars(filename: str, text: str, budget: Budget) -> Mapping[str, tree.Attribute]:
    """The file's attributes. Their values are left alone, since Terraform never evaluates one that loses."""
    if filename.endswith(".json"):
        body = parse_json_body(text, filename, _JSON_SCHEMA, budget)
        if (suspect := body.attributes.get("variable")) and _looks_like_blocks(suspect.expression):
            raise DiagnosticError(_unexpected(_DECLARATION, suspect.name_range))
        return body.attributes
    body = parse_body(text, filename, budget)
    if body.blocks:
        raise DiagnosticError(
            *(
                _unexpected(_DECLARATION if block.type == "variable" else _BLOCK, block.header_range)
                for block in body.blocks
            )
        )
    return body.attributes


def _looks_like_blocks(node: tree.Expression) -> bool:
    """Whether the JSON could be read as at least one block with a label, as Terraform tries first."""
    objects = node.items if isinstance(node, tree.TupleExpression) else (node,)
    bodies = (
        item.value
        for expression in objects
        if isinstance(expression, tree.ObjectExpression)
        for item in expression.items
    )
    return any(
        isinstance(body, tree.ObjectExpression) or (isinstance(body, tree.TupleExpression) and body.items)
        for body in bodies
    )


def _unexpected(words: tuple[str, str], where: Range) -> Diagnostic:
    return Diagnostic(Severity.ERROR, DiagnosticCode.UNEXPECTED_BLOCK, *words, range=where)
