"""Each table in answers/ gives expressions and their values, as `terraform console` prints them.

`var.unknown` is an untyped unknown and `var.ephemeral` an ephemeral `true`. A type follows a value that
does not show it. The expressions are model-written; the last test holds the answers to Terraform.
"""

import re
import tomllib
from pathlib import Path

import pytest

from tests.differential.cases import Case, Kind, Node
from tests.differential.comparison import compare
from tests.differential.oracle import Oracle
from tests.differential.printout import print_value
from tests.differential.subject import value_of
from tests.support.programs import require_terraform
from varstack.engine.diagnostics import DiagnosticError

TABLES = {
    f"{path.stem}: {behaviour}": table
    for path in sorted(Path(__file__).with_name("answers").glob("*.toml"))
    for behaviour, table in tomllib.loads(path.read_text(encoding="utf-8")).items()
}


def answer(expression):
    try:
        value = value_of(expression)
    except DiagnosticError:
        return "refused"
    printed = print_value(value)
    hides_type = re.search(r"known after|null|\(\[\]\)|\(\{\}\)", printed)
    return f"{printed} of type {value.type}" if hides_type else printed


@pytest.mark.parametrize("behaviour", TABLES)
def test_the_engine_gives_the_recorded_answers(behaviour):
    assert {expression: answer(expression) for expression in TABLES[behaviour]} == TABLES[behaviour]


def test_terraform_answers_as_the_engine_does():
    cases = [Case(Kind.EXPRESSION, Node((expression,))) for table in TABLES.values() for expression in table]
    tally = compare(Oracle(require_terraform()), cases)
    assert [str(trial) for trial in tally.disagreements] == []
    assert set(tally.verdicts) == {"accepted", "refused"}
