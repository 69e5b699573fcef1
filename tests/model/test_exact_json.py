import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from varstack.model.exact_json import dumps, read_document

DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@pytest.mark.parametrize("number", ["0", "-0", "1.10", "1e400", "0.0000001", "9" * 5000, "0." + "3" * 155])
def test_a_number_keeps_its_spelling(number):
    assert dumps(read_document(f"[{number}]")) == f"[{number}]"


@settings(derandomize=True, deadline=None)
@given(DATA)
def test_it_writes_what_the_standard_library_would(data):
    assert dumps(data) == json.dumps(data, ensure_ascii=False)
    assert dumps(data, indent=True) == json.dumps(data, ensure_ascii=False, indent=2)


@pytest.mark.parametrize(
    "text",
    ["NaN", '{"hunter2": 1, "hunter2": 2}', "[" * 100_000, b'"\xff"', "hunter2", "1e" + "9" * 30],
    ids=range(6),
)
def test_bad_json_is_refused_without_being_quoted(text):
    with pytest.raises(ValueError) as caught:
        read_document(text)

    assert "hunter2" not in str(caught.value)
