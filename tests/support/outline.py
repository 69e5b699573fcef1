"""A syntax tree as one short line, and the diagnostic that a reader raises."""

import dataclasses

import pytest

from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.syntax import tree


def outline(node):
    """`(Kind part ...)`, with constants and names bare, and without ranges, None and False."""
    match node:
        case tree.NumberLiteral(text=text) | tree.Variable(name=text) | (str() as text):
            return text
        case tree.StringLiteral(value=value) | tree.BoolLiteral(value=value) | (bool() as value):
            return repr(value)
        case tree.GetAttribute(name=name):
            return f".{name}"
        case tuple():
            return " ".join(map(outline, node))
    parts = [getattr(node, field.name) for field in dataclasses.fields(node) if "range" not in field.name]
    kind = type(node).__name__.removesuffix("Expression").removesuffix("Literal")
    return f"({outline((kind, *filter(None, parts)))})"


def refusals(read, *arguments):
    with pytest.raises(DiagnosticError) as raised:
        read(*arguments)
    return raised.value.diagnostics


def refusal(read, *arguments):
    return refusals(read, *arguments)[0]
