from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.outline import outline, refusal, refusals
from varstack.engine.budget import Budget
from varstack.engine.diagnostics import Range
from varstack.engine.limits import DEFAULT_LIMITS, Limits
from varstack.engine.syntax.parser import parse_body, parse_expression
from varstack.engine.syntax.source import SourceText
from varstack.engine.syntax.walking import references, walk


def body(text):
    return parse_body(text, "main.tf", Budget())


def expression(text, limits=DEFAULT_LIMITS):
    return parse_expression(text, "value", Budget(limits))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * 3 - 4", "(Operation 1 + (Operation 2 * 3) - 4)"),
        ("a || b && c == d < e", "(Operation a || (Operation b && (Operation c == (Operation d < e))))"),
        ("a?b:c?d:e", "(Conditional a b c d e)"),
        ("a?b?c:d:e", "(Conditional a (Conditional b c d) e)"),
        ("-a.b", "(Unary - (Traversal a .b))"),
        ("a-b", "a-b"),
        ("2 -1", "(Operation 2 - 1)"),
        ("-1-2.5", "(Operation (Unary - 1) - 2.5)"),
        ("1e3", "1e3"),
        ("!!a", "(Unary ! (Unary ! a))"),
        ("- -1", "(Unary - (Unary - 1))"),
        ("a.for.true", "(Traversal a .for .true)"),
        ("a.0.b", "(Traversal a (Index 0) .b)"),
        ("a[for]", "(Traversal a (Index for))"),
        ("a.*.b[0]", "(Traversal a (Splat .b) (Index 0))"),
        ("a.*.b.0", "(Traversal a (Splat .b (Index 0)))"),
        ("a[*].b[*].c", "(Traversal a (Splat .b (Splat .c)))"),
        ("a[ * ].b", "(Traversal a (Splat .b))"),
        ("f(a...)", "(Call f a True)"),
        ("true(1)", "(Call true 1)"),
        ("core::max(1)", "(Call core::max 1)"),
        ("provider::x::f(1)", "(Call provider::x::f 1)"),
        ("[true, null]", "(Tuple True (Null))"),
        ("{if=1,in=2}", "(Object (ObjectItem 'if' 1 True) (ObjectItem 'in' 2 True))"),
        ("{null: 1\nfor = 2}", "(Object (ObjectItem 'null' 1 True) (ObjectItem 'for' 2 True))"),
        ('{"a"=1,(b)=2}', "(Object (ObjectItem 'a' 1) (ObjectItem (Parenthesized b) 2))"),
        ("{else.a=1}", "(Object (ObjectItem (Traversal else .a) 1))"),
        ("[for in in in : if if if]", "(For in in if if)"),
        ("[for v in a : v.* if v]", "(For v a (Traversal v (Splat)) v)"),
        ("{for k, v in a : v => k... if c}", "(For k v a v k c True)"),
    ],
)
def test_an_expression_has_terraforms_structure(text, expected):
    assert outline(body(f"x = {text}").attributes["x"].expression) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("(a\n.b)", "(a\n[0])", "(a\n- b)", "(!\na)", "(a\n\n&& b)", "f(a\n,\n)", "f(a\n...)", '"${\na\n}"'),
        *("(a\n# c\n&& b)", "(a\n# c\n? b : c)", "[for k,\nv in y : v]", "{\nfor k,v in y : k\n=> v}"),
        *("/* c */ 1", "a /* c */ - b", "a /* c */ .b", "f /* c */ (1)", "(a[\n*\n])", "{\na = 1,\n}"),
    ],
)
def test_line_breaks_in_brackets_and_comments_change_nothing(text):
    plain = text.replace("# c", "").replace("/* c */", "").replace("\n", " ")
    assert outline(body(f"x = {text}\n").attributes["x"].expression) == outline(expression(plain))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("\ufeffa = 1", "a"),
        ("é = 1", "é"),
        ("a /* c */ = 1", "a"),
        ("for = 1 # c", "for"),
        ("\r\na = 1\r\n", "a"),
    ],
)
def test_an_attribute_is_found(text, name):
    assert outline(body(text).attributes[name].expression) == "1"


def test_blocks_keep_their_labels_and_order():
    first, second, third = body('b "l\\t" m /* c */ {}\nc { a = 1 }\nd {\n  for = 1\n  e {}\n}').blocks
    assert (first.type, first.labels, first.header_range) == (
        "b",
        ("l\t", "m"),
        Range("main.tf", 1, 1, 1, 10),
    )
    assert list(second.body.attributes) == ["a"]
    assert (list(third.body.attributes), third.body.blocks[0].type) == (["for"], "e")


def test_a_range_leads_back_to_the_text():
    text = '\ufeff# é\nx = "😀" == f(\r\n  1,\r\n)[0] # note\n'
    where = body(text).attributes["x"].expression.range
    assert where == Range("main.tf", 2, 5, 4, 5)
    assert SourceText(text, "main.tf").excerpt(where) == '"😀" == f(\r\n  1,\r\n)[0]'


def test_every_repeated_attribute_is_reported():
    found = refusals(body, "a = 1\na = 2\nb {\n  c = 1\n  c = 2\n}\n")
    assert [(problem.code, problem.range.line) for problem in found] == [
        ("duplicate_attribute", 2),
        ("duplicate_attribute", 5),
    ]


def test_a_lone_expression_may_span_lines():
    assert outline(expression("\na +\nb\n")) == "(Operation a + b)"


@pytest.mark.parametrize(
    ("key", "ambiguous"), [("a.b", True), ("a[0]", True), ("a[b]", False), ("(a.b)", False)]
)
def test_a_key_like_a_reference_is_ambiguous(key, ambiguous):
    assert expression(f"{{{key} = 1}}").items[0].is_ambiguous is ambiguous


def test_references_leave_out_what_a_loop_binds():
    found = references(expression('[for k, v in v.a[0][i].b : "${k}${var.x[*].y[j]}" if { n = v }]'))
    assert [reference.names for reference in found] == [("v", "a"), ("i",), ("var", "x"), ("j",)]


@pytest.mark.parametrize(("link", "count"), [("1+", 1), ("a?b:", 2), ("a.", 0)])
def test_a_long_chain_is_one_node(link, count):
    chain = expression(link * 5000 + "z")
    assert sum(1 for _ in walk(chain)) == 2 + count * 5000


NESTINGS = [
    ("[", "]"),
    ("(", ")"),
    ("{a=", "}"),
    ("f(", ")"),
    ("!", ""),
    ('"${', '}"'),
    ("a[", "]"),
    ("a?", ":b"),
]


@pytest.mark.parametrize(("opener", "closer"), NESTINGS)
def test_nesting_is_allowed_up_to_the_limit(opener, closer):
    assert len(list(walk(expression(opener * 100 + "1" + closer * 100)))) > 100
    for depth in (101, 3000):
        assert refusal(expression, opener * depth + "1" + closer * depth).code == "limit_exceeded"


@pytest.mark.parametrize(
    "text",
    ["b {\n" * 101 + "}\n" * 101, "x = a" + "[*]" * 101, 'x = "' + "%{if a}" * 101 + "%{endif}" * 101 + '"'],
    ids=["blocks", "splats", "directives"],
)
def test_other_kinds_of_nesting_count_too(text):
    assert "VARSTACK_MAX_NESTING" in refusal(body, text).detail


def test_a_limit_above_the_stack_still_gives_a_diagnostic():
    assert refusal(expression, "[" * 5000 + "]" * 5000, Limits(nesting=10**6)).code == "limit_exceeded"


def test_reading_is_bounded_in_steps():
    problem = refusal(expression, "[" + "1," * 100 + "]", Limits(evaluation_steps=100))
    assert "VARSTACK_MAX_EVALUATION_STEPS" in problem.detail


def test_threads_do_not_disturb_each_other():
    texts = [f"[{f'{{a = {number}}},' * 200}]" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert list(map(outline, pool.map(expression, texts))) == [
            outline(expression(text)) for text in texts
        ]
