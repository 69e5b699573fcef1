import os

import pytest

from tests.conformance.casebook import OPENTOFU_CASES, OWN_CASES, read_answers, read_cases
from tests.conformance.recording import ask, program_for

FILES = sorted([*OWN_CASES.glob("*.toml"), *OPENTOFU_CASES.glob("*.toml")])
# Asking Terraform about them all takes a minute, which only CI spends.
STRIDE = 1 if os.environ.get("CI") else 10


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_each_case_has_one_answer(path):
    assert [case.name for case in read_cases(path)] == list(read_answers(path))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_terraform_still_gives_the_recorded_answers(path):
    terraform, cases = program_for(path), read_cases(path)[::STRIDE]

    answers = {case.name: ask(case, terraform) for case in cases}

    assert answers == {case.name: read_answers(path)[case.name] for case in cases}
