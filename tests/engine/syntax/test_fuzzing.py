from random import Random

import pytest

from benchmarks.fuzzing.oracle import compare_json, compare_native, compare_templates
from benchmarks.fuzzing.targets import TARGETS
from tests.support.programs import require_terraform


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_gives_a_result_or_a_diagnostic(name):
    target, random = TARGETS[name], Random(0)
    assert {target.accepts(target.make(random)) for _ in range(300)} == {True, False}


@pytest.mark.parametrize("compare", [compare_native, compare_json])
def test_damaged_files_are_accepted_exactly_if_terraform_accepts_them(compare):
    verdicts = list(compare(require_terraform(), Random(0), 200))
    assert [verdict for verdict in verdicts if verdict.terraform != verdict.varstack] == []
    assert {verdict.terraform for verdict in verdicts} == {True, False}


def test_templates_give_terraforms_text():
    verdicts = list(compare_templates(require_terraform(), Random(0), 400))
    assert [verdict for verdict in verdicts if verdict.terraform != verdict.varstack] == []
    assert len(verdicts) > 200
