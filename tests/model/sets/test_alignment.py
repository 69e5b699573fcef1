import pytest

from varstack.model.sets.alignment import UndoError, follow, undone

A, B, C = ({"name": name, "port": 1} for name in "abc")
BARE = [{"from": 1, "to": 2, "via": 3}, {"from": 4, "to": 5, "via": 6}]


@pytest.mark.parametrize(
    ("keys", "before", "after", "followed"),
    [
        (["1", "port"], [A, B], [C, A, B], ["2", "port"]),
        (["0", "port"], [A, B, C], [B, C, A], ["2", "port"]),
        (["1", "port"], [A, B], [A, C | {"port": 2}], None),
        (["1", "to"], BARE, [BARE[1] | {"via": 7}], ["0", "to"]),
        (["1", "to"], BARE, [BARE[0], {"from": 7, "to": 8, "via": 6}], None),
        (["k", "0"], {"k": ["x"]}, {"k": ["y", "x"]}, ["k", "1"]),
        (["k"], {"k": 1}, {}, None),
        (["9"], ["x"], ["x"], None),
    ],
)
def test_a_part_is_followed_only_where_it_is_surely_the_same(keys, before, after, followed):
    assert follow(keys, before, after) == followed


@pytest.mark.parametrize(
    ("before", "after", "now", "result"),
    [
        ({"a": 1, "b": 1}, {"a": 2, "b": 1}, {"a": 2, "b": 2}, {"a": 1, "b": 2}),
        ({"a": 1}, {"b": 1}, {"b": 1, "c": 1}, {"a": 1, "c": 1}),
        ({"a": 1}, {"a": True}, {"a": True, "b": 1}, {"a": 1, "b": 1}),
        ([A, B], [A, B | {"port": 2}], [C, A, B | {"port": 2}], [C, A, B]),
        (["x"], ["x", "y"], ["w", "x", "y"], ["w", "x"]),
        (["x", "y", "z"], ["x", "z"], ["w", "x", "z"], ["w", "x", "y", "z"]),
        (["x", "y"], ["x", "Y"], ["x", "Y", "z"], ["x", "y", "z"]),
    ],
)
def test_one_edit_is_undone_and_later_ones_stay(before, after, now, result):
    assert undone(before, after, now) == result


@pytest.mark.parametrize(
    ("before", "after", "now"),
    [({"a": 1}, {"a": 2}, {"a": 3}), ([A], [A | {"port": 2}], [B | {"port": 5}]), (["x"], ["y"], ["z"])],
)
def test_a_part_that_was_changed_again_is_not_undone(before, after, now):
    with pytest.raises(UndoError):
        undone(before, after, now)
