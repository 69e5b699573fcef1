import pytest

from tests.support.expressions import as_value, data_of, error_of, errors_of, value_of
from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.evaluation.evaluator import evaluate
from varstack.engine.evaluation.scope import Scope
from varstack.engine.syntax.parser import parse_expression

VARIABLES = {"var": {"region": as_value("eu")}}


def evaluated(text, **scope):
    return evaluate(parse_expression(text, "main.tf", Budget()), Scope(Budget(), **scope))


def refusal(text, **scope):
    with pytest.raises(DiagnosticError) as caught:
        evaluated(text, **scope)
    return caught.value.diagnostics[0]


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ('1 + "x"', '"x"', "must be a number"),
        ("null + 1", "null", "must not be null"),
        ("[1, 2][2]", "[2]", "it is 2, and the length is 2"),
        ("{ name = 1 }.nmae", ".nmae", 'Did you mean "name"?'),
        ("[{ a = 1 }].a", ".a", "[*]"),
        ('true ? [] : "x"', 'true ? [] : "x"', "no type in common"),
        ('"a${null}"', "null", "must not be null"),
        ('{ for v in ["k", "k"] : (v) => 1 }', "(v)", '"k"'),
        ("{ a.b = 1 }", "a.b", "parentheses"),
        ('join(",", ["a", []])', '["a", []]', "at [1], must be a string, but it is a list"),
        ("upper()", "upper()", "too few"),
    ],
)
def test_an_error_names_its_place_and_cause(text, place, words):
    error = error_of(text)
    assert error.code == "evaluation_failed"
    assert text[error.range.column - 1 : error.range.end_column - 1] == place
    assert words in f"{error.summary} {error.detail}"


def test_independent_errors_are_all_reported():
    assert {error.range.column for error in errors_of("[!1, 2, -true]")} == {3, 10}


@pytest.mark.parametrize("text", ['uper("a")', 'core::uper("a")'])
def test_an_unknown_function_gets_a_suggestion(text):
    error = error_of(text)
    assert (error.code, error.range.column, error.detail) == ("unknown_function", 1, 'Did you mean "upper"?')


@pytest.mark.parametrize("text", ['other::upper("a")', 'provider::upper("a")'])
def test_only_core_and_providers_are_namespaces(text):
    assert error_of(text).code == "unknown_namespace"


def test_a_providers_function_is_unknown_but_its_arguments_are_checked():
    assert not value_of('provider::aws::arn_parse("x")').is_known
    assert error_of("provider::aws::arn_parse(!1)").range.column == 27


def test_a_namespace_gives_its_members_unless_a_loop_takes_its_name():
    assert evaluated("var.region", namespaces=VARIABLES) == as_value("eu")
    assert evaluated("[for var in [{ region = 1 }] : var.region]", namespaces=VARIABLES) == as_value([1])


@pytest.mark.parametrize(
    ("text", "words"),
    [("var.regoin", 'Did you mean "region"?'), ("var", "var.example"), ('var["region"]', "var.example")],
)
def test_a_reference_must_name_a_declared_member(text, words):
    error = refusal(text, namespaces=VARIABLES)
    assert error.code == "invalid_reference"
    assert words in f"{error.summary} {error.detail}"


def test_a_loops_names_end_with_it():
    assert data_of("[[for x in [1] : x], x]", x=2) == [[1], 2]


@pytest.mark.parametrize(
    "text", ["hunter2", "hunter2()", "{}.hunter2", '{}["hunter2"]', "{ hunter2 = 1 }.hunter3", "null.hunter2"]
)
def test_an_error_in_a_constant_quotes_none_of_it(text):
    error = refusal(text, functions=False)
    assert "hunter" not in repr(error)
