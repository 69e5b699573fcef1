"""What Terraform has no say in: concealment, cost and messages. The values are in answers/."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tests.support.expressions import as_value, data_of, error_of, value_of
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.values.marks import CONCEALMENT, Mark

SMALL = replace(DEFAULT_LIMITS, evaluation_steps=20_000)
SECRETS = {
    "word": as_value("hunter2").conceal(),
    "words": as_value(["hunter2"]).conceal(),
    "table": as_value({"hunter2": 1}).conceal(),
    "nothing": as_value(None).conceal(),
    "session": as_value("hunter2").with_marks(CONCEALMENT | {Mark.EPHEMERAL}),
}


@pytest.mark.parametrize(
    "expression",
    [
        "length(words)",
        "keys(table)",
        'contains([word], "a")',
        'lookup(table, "a", 1)',
        "lookup({ a = 1 }, word, 2)",
        "merge(nothing, { a = 1 })",
        'flatten([words, "a"])',
        "flatten([nothing])",
        "zipmap([word], [1])",
        'coalesce(nothing, "a")',
        "can(tonumber(word))",
        "try(tonumber(word), 0)",
        "try([table.hunter2, 1][1], 0)",
        "ephemeralasnull(session)",
        "nonsensitive(sensitive(1))",
        "nonsensitive(word)",
    ],
)
def test_what_tells_of_a_concealed_value_is_concealed(expression):
    assert Mark.CONCEALED in value_of(expression, **SECRETS).marks


@pytest.mark.parametrize(
    "expression",
    [
        "length([word])",
        "keys({ a = word })",
        'element([word, "a"], 1)',
        'lookup({ a = word, b = 1 }, "b")',
        "merge({ a = word }, { b = 1 }).b",
        'concat([word], ["a"])[1]',
        'flatten([[word], "a"])[1]',
        'tomap({ a = word, b = "x" }).b',
        'zipmap(["a", "b"], [word, 1]).b',
        'try("a", word)',
        "ephemeralasnull({ a = session, b = 1 }).b",
    ],
)
def test_the_neighbour_of_a_concealed_part_stays_plain(expression):
    assert not value_of(expression, **SECRETS).concealed


def test_nonsensitive_lifts_concealment_for_a_caller_who_may_reveal():
    assert not value_of("nonsensitive(sensitive(word))", may_reveal=True, **SECRETS).concealed


def test_nonsensitive_never_lifts_the_concealment_of_an_ephemeral_value():
    marks = value_of("nonsensitive(sensitive(session))", may_reveal=True, **SECRETS).marks
    assert marks == {Mark.EPHEMERAL, Mark.CONCEALED}


@pytest.mark.parametrize(
    "expression",
    [
        "lookup({}, word)",
        "tonumber(word)",
        "convert(table, map(list(string)))",
        "convert({}[word], string)",
        "try({}[word], lookup({}, word))",
    ],
)
def test_an_error_quotes_no_concealed_value_or_key(expression):
    assert "hunter2" not in repr(error_of(expression, **SECRETS))


@pytest.mark.parametrize(
    "expression",
    [
        "setproduct(many, many, many, many, many, many)",
        "setproduct(toset(many), [text, text, text])",
        "concat([for n in many : many]...)",
        "flatten([for n in many : many])",
        "[for n in many : range(1024)]",
        "[for n in many : reverse(many)]",
        "[for n in many : index(many, 999)]",
        "parseint(text, 10)",
        "[for wide in [parseint(digits, 10)] : [for n in many : wide / 7]]",
        "[for wide in [parseint(digits, 10)] : sum(concat([wide], many))]",
        "can(setproduct(many, many))",
        "try(setproduct(many, many), [])",
    ],
)
def test_work_that_outgrows_its_arguments_is_charged(expression):
    operands = {"many": list(range(1000)), "text": "1" * 100_000, "digits": "1" * 5000}
    error = error_of(expression, limits=SMALL, **operands)
    assert error.code == "limit_exceeded"


@pytest.mark.parametrize(
    "expression",
    [
        "distinct(many)",
        "matchkeys(many, many, many)",
        "setintersection(many, many)",
        "setsubtract(many, [])",
        "setunion(many, many)",
        "transpose({ a = many })",
        "merge([for name in many : { (name) = 1 }]...)",
    ],
)
def test_large_collections_fit_the_budget(expression):
    assert data_of(f"length({expression})", many=[f"name-{n}" for n in range(20_000)]) == 20_000


@pytest.mark.parametrize(
    ("expression", "column", "cause"),
    [
        ('slice(["a"], 0, 2)', 17, "at most the length of the list, which is 1"),
        ('concat([], "a")', 12, "a list or a tuple, but it is a string"),
        ('lookup({ a = 1 }, "b")', 19, 'no key "b"'),
        ('parseint("0x1", 16)', 10, "without a prefix"),
        ("convert(1, strng)", 12, 'Did you mean "string"'),
    ],
)
def test_an_error_names_its_cause_at_the_argument(expression, column, cause):
    error = error_of(expression)
    assert error.range.column == column
    assert cause in f"{error.summary} {error.detail}"


def test_plantimestamp_is_the_present_second():
    before = datetime.now(UTC).replace(microsecond=0)
    given = datetime.strptime(data_of("plantimestamp()"), "%Y-%m-%dT%H:%M:%S%z")
    assert before <= given <= datetime.now(UTC)
