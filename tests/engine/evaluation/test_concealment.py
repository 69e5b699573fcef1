"""CONCEALED reaches all that depends on a secret, and changes nothing else."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.expressions import as_value, error_of, value_of
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.values.marks import CONCEALMENT

# For each name, two secrets of one kind.
SECRETS = {
    "word": ("alpha", "beta"),
    "count": (0, 1),
    "flag": (True, False),
    "items": ([], ["alpha", "gamma"]),
    "table": ({"alpha": 1}, {"beta": 2, "gamma": 3}),
    "maybe": (None, "alpha"),
}
PLAIN = ['"alpha"', "0", "1", "true", "null", "unknown", '["alpha", "beta"]', "{ alpha = 1, beta = 2 }"]
FORMS = [
    "[{0}, {1}]", "{{ a = {0}, b = {1} }}", "{{ ({0}) = {1} }}", "({0})[{1}]", "({0}).alpha", "({0})[*]",
    "[{0}, {1}][0]", "({0} == {1})", "({0} + {1})", "({0} && {1})", "({0} || {1})", "!{0}",
    "({0} ? {1} : 1)", "({0} ? {1} : {0})", "(true ? {0} : {1})",
    '"a${{{0}}}"', '"%{{if {0}}}a%{{endif}}"', '"%{{for v in {0}}}a%{{endfor}}"',
    "[for v in {0} : {1}]",
    "[for k, v in {0} : k if v == {1}]", "{{ for v in {0} : v => {1} }}", "can({0})", "try({0}, {1})",
    "length({0})", "keys({0})", "concat([1], {0}...)", "upper({0})", "lookup({0}, {1}, 0)",
]  # fmt: skip

EXPRESSIONS = st.recursive(
    st.sampled_from([*SECRETS, *PLAIN]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=6,
)


def outcome(text, side, *, concealed=True):
    names = {name: as_value(pair[side]) for name, pair in SECRETS.items()}
    try:
        return value_of(
            text, **{name: value.conceal() if concealed else value for name, value in names.items()}
        )
    except DiagnosticError as error:
        return error.diagnostics


def is_failure(result):
    return isinstance(result, tuple)


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(EXPRESSIONS)
def test_two_secrets_look_alike_from_outside(text):
    one, other = outcome(text, 0), outcome(text, 1)
    if not is_failure(one) and not is_failure(other):
        assert repr(one) == repr(other)
    elif is_failure(one) and is_failure(other):
        # Which errors arise cannot be hidden. What one says of the same failure in the same place must be.
        said = {(error.range, error.summary.partition(":")[0]): error for error in one}
        for error in other:
            assert said.get((error.range, error.summary.partition(":")[0]), error) == error
    assert "gamma" not in repr(other)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(EXPRESSIONS, st.sampled_from([0, 1]))
def test_concealment_changes_no_result(text, side):
    hidden, bare = outcome(text, side), outcome(text, side, concealed=False)
    assert is_failure(hidden) == is_failure(bare)
    assert is_failure(bare) or hidden == bare


@pytest.mark.parametrize(
    "text",
    [
        "{ alpha = 1 }[secret]",
        "can({ alpha = 1 }[secret])",
        "can({ beta = 1 }[secret])",
        "try([{ beta = 1 }[secret], 1][1], 2)",
        "can(tonumber([secret]))",
        'true ? "a" : "x${secret == 1 ? secret : null}"',
        "true ? 1 : tonumber(secret)",
        '[for v in ["beta"] : v if v == secret]',
        "{ (secret) = unknown, (unknown) = 1 }",
        '(true ? { a = (secret == 1 ? 1 : null), b = 1 } : { a = 1, b = "x" }).a',
    ],
)
def test_concealment_goes_where_terraform_drops_its_marks(text):
    assert value_of(text, secret=as_value("alpha").conceal()).marks == CONCEALMENT


@pytest.mark.parametrize(
    "text", ["pair.user", 'pair["user"]', "[pair][*].user", "[for p in [pair] : p.user]"]
)
def test_a_plain_attribute_beside_a_concealed_one_stays_plain(text):
    pair = value_of('{ user = "ann", password = secret }', secret=as_value("alpha").conceal())
    assert not value_of(text, pair=pair).concealed


@pytest.mark.parametrize(
    "text",
    [
        "{}[secret]",
        "{ for v in [secret, secret] : v => 1 }",
        "[for k, v in { (secret) = 1 } : {}[k]]",
        "[for k in guesses : {}[k] if k == secret]",
        "[for k in guesses : k == secret ? {}[k] : 1]",
        "{ (secret) = 1 }.alpho",
        "try(tonumber(secret), {}[secret])",
    ],
)
def test_an_error_near_a_secret_withholds_its_particulars(text):
    assert "alpha" in repr(error_of(text, secret="alpha", guesses=["alpha"]))
    error = error_of(text, secret=as_value("alpha").conceal(), guesses=["alpha"])
    assert "alpha" not in repr(error)
    assert "withheld" in error.detail
