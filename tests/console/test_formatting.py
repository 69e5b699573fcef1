from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import UNSET

from varstack.console.formatting import differences, json_block, json_line, unquoted
from varstack.model import exact_json

DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.just(Decimal("0.1" + "23" * 40)),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=20,
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(DATA)
def test_a_block_is_the_same_json_as_the_line(data):
    assert exact_json.loads(json_block(data)) == exact_json.loads(json_line(data))


def test_a_block_keeps_short_members_on_one_line():
    rule = '{"cidr": "10.0.0.0/24", "public": true}'
    assert json_block([exact_json.loads(rule)] * 2) == f"[\n  {rule},\n  {rule}\n]"


@pytest.mark.parametrize(
    ("source", "shown"),
    [('"Too few."', "Too few."), ('"a" == "b"', None), (r'"a\n"', None), ("local.text", None)],
)
def test_only_a_simple_string_loses_its_quotes(source, shown):
    assert unquoted(source) == (shown or source)


def test_a_new_set_shows_only_the_settings_that_are_not_their_defaults():
    made = {"description": "", "tier": "normal", "rank": 2, "modules": [], "inheritable": False}
    assert differences(None, made) == [("rank", UNSET, 2), ("inheritable", UNSET, False)]
