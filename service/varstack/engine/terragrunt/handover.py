"""What Terragrunt hands to Terraform: an input's text, and the part of a generated file that counts."""

import re

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import Limits
from varstack.engine.syntax.parser import parse_body
from varstack.engine.syntax.source import SourceText
from varstack.engine.terragrunt.config import PLACEHOLDER
from varstack.engine.values.json import plain_json
from varstack.engine.values.types import STRING
from varstack.engine.values.value import Value

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"(?P<key>:)?')
_ESCAPED_BY_GO = re.compile("[<>&\u2028\u2029]")
# They differ from unit to unit, and have no bearing on a variable.
_SETTINGS = ("terraform", "provider")


def input_text(value: Value, limits: Limits) -> str:
    """The `TF_VAR_` text of a known input: a string as it is, and anything else as Go writes JSON."""
    if value.type is STRING:
        return value.text

    def escaped(literal: re.Match[str]) -> str:
        return literal[0] if literal["key"] else re.sub(r"(?<!\$)\$\{", "$${", literal[0])

    text = _STRING.sub(escaped, plain_json(value, limits))
    return _ESCAPED_BY_GO.sub(lambda character: f"\\u{ord(character[0]):04x}", text)


def declarations_in(name: str, text: str, limits: Limits) -> str | None:
    """A generated file of configuration without its backend and providers. None if the rest is unknown."""
    if name.endswith(".json"):
        return None if PLACEHOLDER in text else text
    try:
        body = parse_body(text, name, Budget(limits))
    except DiagnosticError:
        return None if PLACEHOLDER in text else text
    source = SourceText(text, name)
    kept = "".join(f"{source.excerpt(block.range)}\n" for block in body.blocks if block.type not in _SETTINGS)
    return None if PLACEHOLDER in kept else kept
