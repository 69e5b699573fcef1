import json
from decimal import Decimal

import pytest

from varstack.cli.output.masking import mask_values

MASK = "::add-mask::"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"users": [{"pin": 4711, "rate": Decimal("0.125"), "on": True, "no": None}]}, {"4711", "0.125"}),
        (["true", "False", "null", "", "1", "[{}]", "100% sure", "!@#$"], {"100%25 sure", "!@#$"}),
        ("first line\r\n\n  second line\rthird", {"first line", "second line", "third"}),
        (json.dumps({"key": "one-a\ntwo-b"}, indent=2), {'"key": "one-a\\ntwo-b"', "one-a", "two-b"}),
    ],
)
def test_each_telling_line_of_each_leaf_is_masked(capsys, monkeypatch, value, expected):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")

    mask_values([value])

    assert sorted(capsys.readouterr().err.splitlines()) == sorted(MASK + line for line in expected)
