"""The diff of two values: lists are aligned, and objects are named."""

import random
from difflib import SequenceMatcher

import pytest

from varstack.model.sets.paths import MISSING, changed_parts


def diff(before, after):
    return [(part.label, part.before, part.after) for part in changed_parts("x", before, after)]


def rules(count, **members):
    return [{"name": f"r{number}", "port": 1000 + number, **members} for number in range(count)]


@pytest.mark.parametrize("count", [200, 20_000])
@pytest.mark.parametrize("edited", [11, 150])
def test_a_removal_and_an_edit_are_two_changes_with_their_names(count, edited):
    before, after = rules(count), rules(count)
    after[edited]["port"] = 22
    del after[10]
    assert diff(before, after) == [
        ('x[10 "r10"]', before[10], MISSING),
        (f'x[{edited - 1} "r{edited}"].port', 1000 + edited, 22),
    ]


def test_objects_with_no_name_are_paired_by_what_they_share():
    before = [{"cidr": f"10.0.{number}.0/24", "port": 80} for number in range(9)]
    after = [*before[:3], before[4] | {"port": 22}, *before[5:]]
    assert diff(before, after) == [("x[3]", before[3], MISSING), ("x[3].port", 80, 22)]
    assert diff(after, before) == [("x[3]", MISSING, before[3]), ("x[4].port", 22, 80)]


def test_a_new_name_is_an_edit_only_if_all_else_stays():
    old = {"name": "a", "port": 1}
    assert diff([old], [old | {"name": "b"}]) == [('x[0 "b"].name', "a", "b")]
    other = {"name": "b", "port": 2}
    assert diff([old], [other]) == [('x[0 "a"]', old, MISSING), ('x[0 "b"]', MISSING, other)]


def test_a_number_is_not_a_boolean():
    assert diff([{"a": 1}], [{"a": True}]) == [("x[0].a", 1, True)]


def test_the_changes_turn_the_old_list_into_the_new():
    chance = random.Random(7)
    for _ in range(500):
        before, after = ([chance.randrange(4) for _ in range(chance.randrange(12))] for _ in range(2))
        parts = [(int(label[2:-1]), old, new) for label, old, new in diff(before, after)]
        removed = {index for index, _, new in parts if new is MISSING}
        rebuilt = [item for index, item in enumerate(before) if index not in removed]
        for index, old, new in parts:
            if new is not MISSING:
                rebuilt[index : index + (old is not MISSING)] = [new]
        assert rebuilt == after


def test_lists_that_would_take_too_long_to_align_are_compared_by_position(monkeypatch):
    monkeypatch.delattr(SequenceMatcher, "find_longest_match")
    before, after = [0, 1] * 5000, [2, *[0, 1] * 4999, 3]
    assert len(diff(before, after)) == 10_000
