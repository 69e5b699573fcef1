"""Conformance cases: small working directories, each beside what Terraform did with it.

`NAME.toml` holds the cases and `NAME.expected.json` Terraform's answers, which `recording.py` writes.
"""

import functools
import json
import tomllib
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from tests.support.programs import ROOT

OWN_CASES = Path(__file__).parent / "cases"
# Where OpenTofu differs, with its own answers.
OPENTOFU_CASES = Path(__file__).parent / "opentofu"
SHARED = ROOT.parent / "shared/conformance"
SHARED_FILES = [*sorted(SHARED.glob("cases/*.toml")), *SHARED.glob("next/child_modules.toml")]

# The diagnostics that varstack must give whenever Terraform does, by Terraform's summary.
CODES = {
    "Call to unknown function": "unknown_function",
    "Check block assertion failed": "check_failed",
    "Deprecated variable got a value": "deprecated",
    "Deprecated value used": "deprecated",
    "Deprecated variable used from the root module": "deprecated",
    "Value derived from a deprecated source": "deprecated",
    "Variable marked as deprecated by the module author": "deprecated",
    "Invalid value for input variable": "type_mismatch",
    "Invalid value for variable": "validation_failed",
    "Module output value precondition failed": "precondition_failed",
    "No value for required variable": "missing_required",
    "Required variable not set": "null_not_allowed",
    "Value for undeclared variable": "undeclared",
    "Values for undeclared variables": "undeclared",
}


@dataclass(frozen=True)
class Case:
    name: str
    files: dict
    env: dict = field(default_factory=dict)
    args: list = field(default_factory=list)

    def is_input(self, path):
        """Whether the file belongs to the request and not to the module."""
        return path.endswith((".tfvars", ".tfvars.json")) or {"var_file": path} in self.args


def read_cases(path):
    document = tomllib.loads(path.read_text(encoding="utf-8"))
    cases = [Case(**entry) for entry in document.get("case", [])]
    for expression in document.get("expressions", []):
        module = {"main.tf": f'output "result" {{\n  sensitive = true\n  value = {expression}\n}}\n'}
        cases.append(Case(expression, document.get("files", {}) | module))
    return cases


def answers_path(path):
    return path.with_suffix(".expected.json")


@functools.cache
def read_answers(path):
    return read_exactly(answers_path(path).read_text(encoding="utf-8"))


def read_exactly(text):
    """JSON with every digit, whose numbers differ from its bools, though to Python 1 equals True."""
    return json.loads(text, parse_float=Exact, parse_int=Exact)


class Exact:
    def __init__(self, text):
        self.number = Decimal(text)

    def __eq__(self, other):
        return isinstance(other, Exact) and self.number == other.number

    def __repr__(self):
        return str(self.number)
