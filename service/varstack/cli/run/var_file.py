"""A var file of chosen values, where the service's own would hold too much. It needs no engine."""

import re
from typing import Any

from varstack.cli.api_types import VariableReport
from varstack.cli.failures import CommandError
from varstack.model.exact_json import Document, dumps

_SPECIAL = re.compile(r'["\\\x00-\x1f]|[$%](?=\{)')


def write_var_file(values: Document) -> str:
    try:
        return "".join(f"{name} = {_expression(value)}\n" for name, value in values.items())
    except RecursionError:
        raise CommandError("limit_exceeded", "a value is nested too deeply") from None


def _expression(value: Any) -> str:
    if isinstance(value, str):
        return '"' + _SPECIAL.sub(lambda match: f"\\u{ord(match[0]):04x}", value) + '"'
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_expression(key)} = {_expression(value[key])}" for key in value) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_expression, value))}]"
    return dumps(value)


def is_given(variable: VariableReport) -> bool:
    """Whether a variable of a report has a value other than by its default."""
    source = variable["source"]
    return "value" in variable and source is not None and source["kind"] != "default"
