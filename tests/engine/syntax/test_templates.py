import pytest

from tests.support.outline import outline
from varstack.engine.budget import Budget
from varstack.engine.syntax.parser import parse_expression, parse_template


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r'"\n\r\t\"\\\u00e9\U0001F600"', repr('\n\r\t"\\é😀')),
        ('"$${"', "'${'"),
        ('"%%{"', "'%{'"),
        ('"$$${ $$ %"', "'$${ $$ %'"),
        ('"$${${1}}"', "(Template '${' 1 '}')"),
        ('"$${a" == "}"', "(Operation '${a' == '}')"),
        ('"${f("x")}"', "(TemplateWrap (Call f 'x'))"),
        ('"${~ a ~}"', "(TemplateWrap a)"),
        ('" ${~ a}"', "(Template a)"),
        ('"a %{~ if b ~} c %{ else }d%{ endif }"', "(Template 'a' (Conditional b 'c ' 'd'))"),
        ('"%{ if a }${b}%{ endif }"', "(Template (Conditional a (Template b) ''))"),
        ('"%{ for k, v in a }b%{ endfor }"', "(Template (TemplateJoin (For k v a 'b')))"),
        ("<<E\nE\n", "''"),
        ("<<_E\n\\n $${a}\n  _E \n", repr("\\n ${a}\n")),
        ("<<E\r\na\r\nE\r\n", repr("a\r\n")),
        ("<<E\na ${b}\nE\n", r"(Template 'a ' b '\n')"),
        ("<<E\n${a}E\nE\n", r"(Template a 'E\n')"),
        ("<<E\n${<<E\na\nE\n}\nE\n", r"(Template 'a\n' '\n')"),
        ("f(<<E\na\nE\n, 1)", r"(Call f 'a\n' 1)"),
        ("<<-E\n    a\n \n  b\nE\n", repr("  a\n \nb\n")),
        ("<<-E\n  a\n${b}\nE\n", r"(Template '  a\n' b '\n')"),
        ("<<-E\n  a\n  ${b}\nE\n", r"(Template 'a\n' b '\n')"),
        ("<<E\n5% \n${~ a}\nE\n", r"(Template '5% ' a '\n')"),
        ("<<E\n${a ~}\n\n  b\nE\n", r"(Template a '\n  b\n')"),
    ],
)
def test_a_template_has_terraforms_parts(text, expected):
    assert outline(parse_expression(text, "value", Budget())) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "''"),
        ('"\\n" $', repr('"\\n" $')),
        ("${a}", "(TemplateWrap a)"),
        ("a\n${b}\r\n", r"(Template 'a\n' b '\r\n')"),
        ("a\r${b}", repr("a\r${b}")),
    ],
)
def test_a_bare_template_needs_no_quotes(text, expected):
    assert outline(parse_template(text, "file.tftpl", Budget())) == expected
