"""Generated expressions, stored and read through another name, beside Terraform's `locals`."""

import json
import subprocess

from tests.differential.cases import Kind
from tests.differential.generation import generate
from tests.support.programs import require_terraform
from tests.support.states import stamp
from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.expressions import read_expression
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.module.loading import load_module
from varstack.engine.resolution.content import check_content
from varstack.engine.resolution.inputs import NO_INPUTS, ExprContent, ExpressionScope, Options
from varstack.engine.resolution.resolver import resolve
from varstack.model.sets.entries import Entry
from varstack.model.sets.layering import stored_values
from varstack.model.sets.variable_set import SetSettings, VariableSet

MODULE = load_module({"main.tf": b'variable "encoded" {}'}, DEFAULT_LIMITS)
FAILS = "fails"


def reads_nothing(text):
    try:
        return not read_expression(text, "case", Budget()).reads
    except DiagnosticError:
        return False


def by_varstack(text):
    try:
        check_content(ExprContent(text), Budget())
    except DiagnosticError:
        return FAILS
    texts = {"subject": text, "encoded": "jsonencode(var.subject)"}
    entries = {name: Entry(ExprContent(expression), stamp(1)) for name, expression in texts.items()}
    stored = VariableSet("prod", "main", SetSettings(), entries, frozenset(), stamp(1))
    resolution = resolve(MODULE, stored_values([stored], ExpressionScope("prod")), NO_INPUTS, Options())
    return resolution.variables["encoded"].value.text if resolution.valid else FAILS


def by_terraform(texts, folder):
    lines = [
        f"subject_{number} = try([{text}], [])\n"
        f'encoded_{number} = try(jsonencode(local.subject_{number}[0]), "{FAILS}")\n'
        for number, text in enumerate(texts)
    ]
    encoded = ", ".join(f"local.encoded_{number}" for number in range(len(texts)))
    output = f'output "all" {{\n  value = [{encoded}]\n  sensitive = true\n}}\n'
    (folder / "main.tf").write_text(f"locals {{\n{''.join(lines)}}}\n{output}")
    environ = {"CHECKPOINT_DISABLE": "1", "HOME": str(folder)}
    subprocess.run([require_terraform(), "apply", "-auto-approve"], cwd=folder, env=environ, check=True)
    return json.loads((folder / "terraform.tfstate").read_text())["outputs"]["all"]["value"]


def test_a_stored_expression_gives_what_terraform_computes_in_a_local(tmp_path):
    cases = (str(case) for case in generate(seed=26, count=700) if case.kind is Kind.EXPRESSION)
    texts = list(filter(reads_nothing, cases))
    expected = dict(zip(texts, by_terraform(texts, tmp_path), strict=True))
    assert {text: by_varstack(text) for text in expected} == expected
    assert sum(result != FAILS for result in expected.values()) > 150
