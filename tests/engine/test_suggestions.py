import pytest

from varstack.engine.suggestions import did_you_mean, nearest

NAMES = ["instance_type", "instance_count", "region"]


@pytest.mark.parametrize(
    ("name", "meant"),
    [("instance_typ", "instance_type"), ("REGION", "region"), ("regoin", "region"), ("colour", None)],
)
def test_the_nearest_name_is_found_if_one_is_near(name, meant):
    assert nearest(name, NAMES) == meant


def test_a_suggestion_is_a_sentence_or_nothing():
    assert [did_you_mean(name, NAMES) for name in ("regio", "x")] == ['Did you mean "region"?', ""]
