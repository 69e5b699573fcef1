from dataclasses import replace

import pytest

from tests.support.resolving import data
from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import DEFAULT_LIMITS, LimitError
from varstack.engine.resolution.content import check_content
from varstack.engine.resolution.inputs import HclContent, JsonContent, RawContent, Withheld
from varstack.engine.resolution.tfvars import read_tfvars

TIGHT = replace(DEFAULT_LIMITS, value_bytes=30, nesting=3)


@pytest.mark.parametrize(
    "content", [HclContent("{ a = [1 + 1] }"), RawContent("[[["), JsonContent(None), Withheld()]
)
def test_content_that_some_type_could_read_passes(content):
    assert check_content(content, Budget(TIGHT)) is None


@pytest.mark.parametrize(
    "text", ["hunter2", 'hunter2("a")', '"hunter2', '"hunter2" + 1', "{}.hunter2", "1 / 0", ""]
)
def test_hcl_that_is_no_servable_constant_is_refused_unquoted(text):
    with pytest.raises(DiagnosticError) as caught:
        check_content(HclContent(text), Budget())

    assert "hunter2" not in repr(caught.value.diagnostics)


@pytest.mark.parametrize(
    "content",
    [
        JsonContent("é" * 20),
        RawContent("a" * 40),
        HclContent("1e40"),
        JsonContent([[[[1]]]]),
        HclContent("[[[[1]]]]"),
    ],
)
def test_content_past_a_limit_is_refused(content):
    with pytest.raises(LimitError):
        check_content(content, Budget(TIGHT))


@pytest.mark.parametrize(
    ("name", "text"), [("a.tfvars", 'b = 1\na = ["$${x}"]'), ("a.json", '{"b": 1,\n"a": ["${x}"]}')]
)
def test_a_tfvars_file_gives_each_name_its_value_and_line_in_order(name, text):
    entries = read_tfvars(name, text, DEFAULT_LIMITS)

    assert [(key, data(each.value), each.range.line) for key, each in entries.items()] == [
        ("b", 1, 1),
        ("a", ["${x}"], 2),
    ]


def test_a_tfvars_file_is_refused_with_the_fault_of_each_value():
    with pytest.raises(DiagnosticError) as caught:
        read_tfvars("a.tfvars", "a = hunter2\nb = 1\nc = 1 / 0", DEFAULT_LIMITS)

    assert [(each.variable, each.range.line) for each in caught.value.diagnostics] == [("a", 1), ("c", 3)]
    assert "hunter2" not in repr(caught.value.diagnostics)
