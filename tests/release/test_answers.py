"""The comparison of a later answer with an earlier one tells a loss from an addition."""

import pytest

from tests.release.answers import losses

WARNING = {"code": "undeclared", "severity": "warning", "summary": "It is not declared."}
OLD = {"revision": 1, "sets": ["a", "b"], "value": {"size": 1}, "diagnostics": [WARNING]}


@pytest.mark.parametrize(
    "change",
    [
        {"revision": True},
        {"sets": ["b", "a"]},
        {"sets": ["a", "b", "c"]},
        {"value": {"size": 1, "more": 2}},
        {"diagnostics": []},
        {"diagnostics": [WARNING | {"severity": "error"}]},
        {"diagnostics": [WARNING, {"code": "another", "severity": "error"}]},
    ],
)
def test_a_change_is_a_loss(change):
    assert losses(OLD, OLD | change)


def test_a_field_that_is_gone_is_named():
    assert losses({"body": OLD}, {"body": {"revision": 1}})[0] == " / body / sets is gone"


@pytest.mark.parametrize(
    "change",
    [
        {"workspace": "default"},
        {"diagnostics": [WARNING | {"summary": "In other words.", "address": "var.size"}]},
        {"diagnostics": [{"code": "another", "severity": "warning"}, WARNING]},
    ],
)
def test_an_addition_is_no_loss(change):
    assert losses(OLD, OLD | change) == []
