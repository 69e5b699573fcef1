import pytest

from tests.support.outline import refusal
from varstack.engine.budget import Budget
from varstack.engine.syntax.parser import parse_body


def error(text):
    return refusal(parse_body, text, "main.tf", Budget())


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("a = 1 b = 2", 1, 7, "a line break"),
        ("a = 1, b = 2", 1, 6, "comma"),
        ("a = 1; b = 2", 1, 6, "semicolon"),
        ("a: 1", 1, 2, '"="'),
        ('a "x"\n', 1, 6, '"=" is missing'),
        ('"a" = 1', 1, 1, "in quotes"),
        ('{"a": 1}', 1, 1, "a name"),
        ("b {} c {}", 1, 6, "a line break"),
        ("b { c {} }", 1, 7, '"="'),
        ("b { a = 1\n}", 1, 10, '"}"'),
        ("b {\na = 1 }", 2, 7, "a line break"),
        ("b\n{\n}", 1, 2, '"="'),
        ('b "${x}" {}', 1, 3, "label"),
        ("b <<E\nE\n{}", 2, 2, '"{"'),
        ("b {\n", 1, 3, "block is never closed"),
        ("a = 1\n}", 2, 1, "closes nothing"),
        ("a = 1\rb = 2", 1, 6, "carriage return"),
        ("a =\xa01", 1, 4, "no-break space"),
        ("/* a", 1, 1, "comment is never closed"),
        ("x = a +\nb", 1, 8, "end of the line"),
        ("x = a\n+ b", 2, 1, "a name"),
        ("x = a ?\nb :\nc", 1, 8, "end of the line"),
        ("x = a ? b", 1, 10, '":"'),
        ("x = {a=1 b=2}", 1, 10, '","'),
        ("x = {a=1\n,b=2}", 2, 1, "a value"),
        ("x = {for=1}", 1, 9, "a name"),
        ("x = [1\n2]", 2, 1, '"," or "]"'),
        ("x = [1,\n2", 1, 5, "list is never closed"),
        ("x = [1,\n2}", 2, 2, "list opened on line 1"),
        ("x = [for v in a : v => v]", 1, 21, '"]"'),
        ("x = {for v in a : v}", 1, 20, '"=>"'),
        ("x = f(a..., b)", 1, 11, '")"'),
        ("x = a::b", 1, 9, "function call"),
        ("x = a.", 1, 7, "after the dot"),
        ("x = a.0.1", 1, 7, "two indexes"),
        ("x = a.*.b.*.c", 1, 10, "splat"),
        ("x = a[*\n]", 1, 8, '"]"'),
        ("x = 10.0.0.1", 1, 5, "not a number"),
        ("x = 1e99999999999", 1, 5, "exponent"),
        ("x = a & b", 1, 7, "no such operator"),
        ("x = ${a}", 1, 5, "outside a string"),
        ("x = 'a'", 1, 5, "single quotes"),
        ("x = “a”", 1, 5, "smart quote"),
        ('x = "a”\n', 1, 7, "smart quote"),
        ('x = "\\q"', 1, 6, "backslash"),
        ('x = "\\u12"', 1, 6, "backslash"),
        ('x = "\\ud800"', 1, 6, "not a Unicode character"),
        ('x = "\udcff"', 1, 6, "UTF-8"),
        ('x = "a\nb"', 1, 5, "string is never closed"),
        ('x = "${a"\n', 1, 9, '"}"'),
        ('x = "${a', 1, 6, "interpolation is never closed"),
        ('x = "${f(\\"x\\")}"', 1, 10, "only in a string"),
        ('x = "%{endif}"', 1, 6, "out of place"),
        ('x = "%{if a}%{else}%{else}%{endif}"', 1, 20, "out of place"),
        ('x = "%{for v in a}%{endif}"', 1, 19, "out of place"),
        ('x = "%{if a}b"', 1, 6, "never closed"),
        ('x = "%{elif a}"', 1, 8, '"endif"'),
        ("x = <<E\n${1 +}\nE\n", 2, 6, "a value"),
        ("x = <<E\na\nE", 1, 5, "heredoc is never closed"),
        ("x = <<E \nE\n", 1, 5, "heredoc is not opened"),
    ],
)
def test_an_error_gives_its_place_and_cause(text, line, column, cause):
    problem = error(text)
    assert (problem.code, problem.range.line, problem.range.column) == ("syntax_error", line, column)
    assert cause in problem.summary


@pytest.mark.parametrize(
    "text",
    ["hunter2", 'x = "hunter2', "x = 1 hunter2", "x = <<hunter2\n", 'x = "%{hunter2}"', "x = {hunter2=1]"],
)
def test_an_error_repeats_no_input(text):
    assert "hunter2" not in repr(error(text))
