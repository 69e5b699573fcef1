"""Text functions whose work can far outgrow their arguments stop at a limit, which `try` cannot catch."""

import pytest

from tests.support.expressions import error_of, value_of
from varstack.engine.limits import MB, Limits

LIMITS = Limits(evaluation_steps=100_000, evaluation_bytes=8 * MB)
ALIASES = "- &n0 x\n" + "".join(f"- &n{level + 1} [*n{level}, *n{level}]\n" for level in range(60))


def repeated(text, count):
    return {"text": text * count}


@pytest.mark.parametrize(
    ("expression", "names", "setting"),
    [
        ('format("%999999999999s", "")', {}, "EVALUATION_BYTES"),
        ('format("%.999999999999d", 1)', {}, "EVALUATION_BYTES"),
        ('format("%${text}f", 1)', repeated("9", 5000), "EVALUATION_BYTES"),
        ('format("%.999999999e", 1)', {}, "EVALUATION_STEPS"),
        ('formatlist("%1000000s", range(1000))', {}, "EVALUATION_BYTES"),
        ('indent(999999999999, "\\n")', {}, "EVALUATION_BYTES"),
        ("join(text, range(1000))", repeated("a", 100_000), "EVALUATION_BYTES"),
        ('split("", text)', repeated("a", 200_000), "EVALUATION_STEPS"),
        ('replace(text, "", text)', repeated("a", 100_000), "EVALUATION_BYTES"),
        ('replace(text, "/a/", text)', repeated("a", 100_000), "EVALUATION_BYTES"),
        ('regexall("a*b|a", text)', repeated("a", 100_000), "EVALUATION_STEPS"),
        ('regex("a[ab]{999}c", text)', repeated("ab", 50_000), "EVALUATION_STEPS"),
        ('regex(text, "é")', repeated("\\pL", 1000), "EVALUATION_STEPS"),
        ('regex(text, "é")', repeated("\\pL{1000}", 9), "EVALUATION_STEPS"),
        ("jsondecode(text)", {"text": "[" * 101 + "]" * 101}, "NESTING"),
        ("jsondecode(text)", repeated("[", 20_000), "NESTING"),
        ("yamldecode(text)", repeated("- ", 101), "NESTING"),
        ("yamldecode(text)", repeated("[", 20_000), "NESTING"),
        ("yamldecode(text)", {"text": ALIASES}, "EVALUATION_BYTES"),
        ("csvdecode(text)", {"text": "a" * 10_000 + "\n1" * 1000}, "EVALUATION_BYTES"),
        ("templatestring(text, {})", repeated("${1}", 10_000), "EVALUATION_STEPS"),
        ('rsadecrypt("", text)', repeated("A", 100_000), "EVALUATION_STEPS"),
    ],
)
def test_outsized_work_names_the_limit(expression, names, setting):
    error = error_of(f"try({expression}, 0)", limits=LIMITS, **names)
    assert error.code == "limit_exceeded"
    assert f"VARSTACK_MAX_{setting}" in error.detail


@pytest.mark.parametrize(
    ("expression", "names"),
    [
        ('indent(999999999999, "one line")', {}),
        ('regex("^[\\\\pL\\\\pN]{1,1000}$", "ascii")', {}),
        ('[for n in range(1000) : regex("^[0-9]{1,63}$", n)]', {}),
        ("templatestring(text, {})", {"text": "${1}" + "a long script " * 10_000}),
        ('fileset(".", text)', {"text": "*a" * 30 + "b", "files": {"a" * 200: b""}}),
    ],
)
def test_work_that_only_looks_large_is_done(expression, names):
    assert value_of(expression, limits=LIMITS, **names).is_wholly_known
