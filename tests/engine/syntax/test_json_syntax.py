import pytest

from tests.support.outline import outline, refusal, refusals
from varstack.engine.budget import Budget
from varstack.engine.diagnostics import Range
from varstack.engine.syntax.json_syntax import Reading, Schema, parse_json, parse_json_body

SCHEMA = Schema(
    blocks={
        "variable": Schema(labels=1, readings={"type": Reading.EXPRESSION, "default": Reading.LITERAL}),
        "locals": Schema(attributes_only=True),
        "resource": Schema(labels=2, open_ended=True),
    }
)


def document(text):
    return parse_json(text, "f.json", Budget())


def body(text):
    return parse_json_body(text, "f.json", SCHEMA, Budget())


def test_a_document_keeps_order_duplicates_and_digits():
    node = document('{"b": [-0.10, 1E400, true, null], "a": "\\ud83d\\ude00\\ud800", "b": {}}')
    assert outline(node.items) == (
        "(ObjectItem 'b' (Tuple -0.10 1E400 True (Null))) "
        "(ObjectItem 'a' '😀\ufffd') (ObjectItem 'b' (Object True))"
    )


def test_the_schema_says_what_a_string_means():
    (block,) = body(
        '{"variable": {"a": {"type": "list(a)", "default": "${", "x": {"${k}": "b${c}"}}}}'
    ).blocks
    assert [outline(attribute.expression) for attribute in block.body.attributes.values()] == [
        "(Call list a)",
        "'${'",
        "(Object (ObjectItem (TemplateWrap k) (Template 'b' c)) True)",
    ]


def test_blocks_come_from_objects_arrays_and_repeated_keys():
    found = body('[{"variable": [{"a": {}, "b": [{}, {}]}, {"c": null}], "//": 1, "variable": {"d": {}}}]')
    assert [block.labels for block in found.blocks] == [("a",), ("b",), ("b",), ("d",)]
    assert not found.attributes


def test_a_providers_block_may_repeat():
    (block,) = body('{"resource": {"a": {"b": {"rule": {}, "rule": {}}}}}').blocks
    assert list(block.body.attributes) == ["rule"]


def test_all_faults_of_structure_are_reported():
    found = refusals(body, '{"locals": {"a": 1,\n"a": 2,\n"b": "\\t${"},\n"variable": {},\n"locals": [[]]}')
    assert [(problem.code, problem.range.line) for problem in found] == [
        ("duplicate_attribute", 2),
        ("syntax_error", 3),
        ("syntax_error", 4),
        ("syntax_error", 5),
    ]
    assert found[1].range == Range("f.json", 3, 6, 3, 12)


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("", 1, "empty"),
        ('"a"', 1, "a JSON object"),
        ("\ufeff{}", 1, "byte order mark"),
        ("{} {}", 4, "end of the text"),
        ('{"a": 1,}', 8, "no comma"),
        ('{"a": 1 "b": 2}', 9, '","'),
        ('{"a" = 1}', 6, '":"'),
        ("{a: 1}", 2, "double quotes"),
        ("{'a': 1}", 2, "single quotes"),
        ("{“a”: 1}", 2, "smart quote"),
        ('{"a": [1', 7, "array is never closed"),
        ('{"a": "b\n"}', 7, "string is never closed"),
        ('{"a": "\\q"}', 8, "backslash"),
        ('{"a": "\t"}', 8, "control character"),
        ('{"a": 01}', 7, "not a JSON number"),
        ('{"a": NaN}', 7, "without quotes"),
        ("{// a\n}", 2, "no comments"),
    ],
)
def test_an_error_gives_its_place_and_cause(text, column, cause):
    problem = refusal(body, text)
    assert (problem.code, problem.range.column) == ("syntax_error", column)
    assert cause in problem.summary


def test_only_a_values_own_nesting_counts():
    def nested(depth):
        return '{"variable": {"a": {"default": ' + "[" * depth + "]" * depth + "}}}"

    assert body(nested(100)).blocks[0].labels == ("a",)
    assert refusal(body, nested(101)).code == "limit_exceeded"
    assert refusal(document, "[" * 100_000).code == "limit_exceeded"
