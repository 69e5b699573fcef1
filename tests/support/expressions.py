"""Evaluating the text of an expression in a test."""

import json
from decimal import Decimal

import pytest

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.evaluation.evaluator import evaluate
from varstack.engine.evaluation.scope import Scope
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.syntax.parser import parse_expression
from varstack.engine.values.json import encode_json, from_json
from varstack.engine.values.value import UNKNOWN, Value


def as_value(data):
    """A Value as it is, or the value of Python data that is shaped like JSON."""
    return data if isinstance(data, Value) else from_json(data, DEFAULT_LIMITS)


def value_of(text, /, *, limits=DEFAULT_LIMITS, files=None, may_reveal=False, **names):
    """Other keywords are names that the expression can use. `unknown` is always one, an untyped unknown."""
    names = {"unknown": UNKNOWN} | {name: as_value(data) for name, data in names.items()}
    scope = Scope(Budget(limits), names, files=files or {}, may_reveal=may_reveal)
    return evaluate(parse_expression(text, "test.tf", Budget(limits)), scope)


def json_of(text, /, **options):
    """The result as compact JSON text, with Terraform's digits."""
    return encode_json(value_of(text, **options))


def data_of(text, /, **options):
    """The result as Python data, with a Decimal for each fraction."""
    return json.loads(json_of(text, **options), parse_float=Decimal)


def errors_of(text, /, **options):
    """The diagnostics of an expression that must fail."""
    with pytest.raises(DiagnosticError) as caught:
        value_of(text, **options)
    return caught.value.diagnostics


def error_of(text, /, **options):
    return errors_of(text, **options)[0]
