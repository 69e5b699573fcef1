import json
import re

from tests.differential.cases import ACCEPTED, Case, Kind, Node
from tests.differential.comparison import compare, shrunk
from tests.differential.generation import generate
from tests.differential.oracle import Oracle
from tests.differential.recipes import RECIPES
from tests.differential.shrinking import shrink
from tests.support.programs import require_terraform
from varstack.engine.functions.registry import FUNCTIONS


def test_the_engine_agrees_with_terraform_on_generated_cases():
    oracle = Oracle(require_terraform())
    tally = compare(oracle, generate(seed=1, count=800))
    assert [str(shrunk(oracle, trial)) for trial in tally.disagreements[:3]] == []
    assert tally.verdicts[ACCEPTED] > 500


def test_a_real_difference_is_noticed():
    # Terraform knows the home directory of its machine, and the engine does not.
    case = Case(Kind.EXPRESSION, Node(('pathexpand("~")',)))
    assert [trial.case for trial in compare(Oracle(require_terraform()), [case]).disagreements] == [case]


def test_every_function_that_the_console_has_is_generated():
    called = set(re.findall(r"(\w+)\(", json.dumps(RECIPES)))
    assert set(FUNCTIONS) - called == {"plantimestamp"}


def test_a_seed_gives_the_same_cases_whatever_the_count():
    assert generate(seed=3, count=50) == generate(seed=3, count=80)[:50]


def test_shrinking_keeps_only_what_the_fault_needs():
    def faulty(cases):
        return [case for case in cases if "strrev(" in str(case)]

    longest = max(faulty(generate(seed=2, count=1000)), key=lambda case: len(str(case)))
    assert str(shrink(longest, faulty)) == 'strrev("a")' != str(longest)
