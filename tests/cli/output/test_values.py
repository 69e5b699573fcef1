import pytest

from varstack.cli.output.results import table
from varstack.cli.output.values import variable_rows


def text(lines, gap):
    return [gap.join(getattr(cell, "text", cell) for cell in line) for line in lines]


@pytest.mark.parametrize(
    ("before", "after", "rows"),
    [
        (1, True, ["~ x 1 -> true"]),
        (None, "", ['~ x null -> ""']),
        ({"a": 1, "b c": {"d": 1}}, {"b c": {"d": 2}, "e": 3}, ["- x.a 1", '~ x["b c"].d 1 -> 2', "+ x.e 3"]),
        (["a", "c"], ["a", "b", "c"], ['+ x[1] "b"']),
        ([1, 2, 3], [2, 3], ["- x[0] 1"]),
        ("a" * 200 + "1", "a" * 200 + "2", [f'~ x ...{"a" * 12}1" -> ...{"a" * 12}2"']),
    ],
)
def test_a_change_shows_the_part_that_differs(before, after, rows):
    assert text(variable_rows("x", {"value": before}, {"value": after}), " ") == rows


def test_a_value_that_becomes_sensitive_is_not_shown_as_its_past():
    assert text(variable_rows("x", {"value": "hunter2"}, {"redacted": True}), " ") == ["~ x (sensitive)"]


def test_a_table_is_aligned_for_wide_characters_and_drops_an_empty_column():
    lines = table([["日本", "", "a"], ["x", "", ""], ["x", "", "b"]], ("name", "none", "value"))

    assert text(lines, "") == ["NAME  VALUE", "日本  a", "x", "x     b"]
