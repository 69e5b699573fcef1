from tests.differential.trees.comparison import compare
from tests.differential.trees.generation import generate
from tests.support.programs import require_terraform


def test_the_engine_agrees_with_terraform_on_generated_trees_of_modules():
    tally = compare(require_terraform(), generate(1, 100, 0))

    assert [f"{tree}{difference}" for tree, difference in tally.disagreements[:3]] == []
    assert min(tally.verdicts["accepted"], tally.verdicts["refused"]) > 30
