"""Concealment has no oracle, so generated expressions are compared with themselves, on other secrets."""

from dataclasses import replace
from random import Random

from tests.differential.cases import Kind, Node
from tests.differential.generation import generate
from tests.differential.printout import print_value
from tests.differential.subject import VARIABLES, value_of
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.values.value import null

SECRET = Node(("var.secret",))


def with_a_secret(node):
    """Each way to put `var.secret` in the place of one piece, with that piece."""
    for place, part in enumerate(node.parts):
        if isinstance(part, Node):
            own = [(SECRET, part)] if part.simplest and part.is_closed else []
            for changed, piece in (*own, *with_a_secret(part)):
                yield replace(node, parts=(*node.parts[:place], changed, *node.parts[place + 1 :])), piece


def result(expression, **variables):
    try:
        return value_of(str(expression), VARIABLES | variables)
    except DiagnosticError:
        return None


def experiments(seed, count):
    """An expression that uses `var.secret`, and values for that, which have no mark of Terraform's."""
    random = Random(seed)
    for case in generate(seed, count):
        if case.kind is Kind.EXPRESSION and (choices := list(with_a_secret(case.value))):
            expression, piece = random.choice(choices)
            if (secret := result(piece)) is not None and secret.is_wholly_known:
                yield expression, [secret.deeply_unmarked(), result(piece.simplest), null(secret.type)]


def agree_where_shown(one, other):
    if one.marks or other.marks:
        return bool(one.marks and other.marks)
    if one.parts and other.parts:
        same_places = len(one.parts) == len(other.parts) and (
            not isinstance(one.data, dict) or one.entries.keys() == other.entries.keys()
        )
        return same_places and all(map(agree_where_shown, one.parts, other.parts))
    return print_value(one) == print_value(other)


def changed_results(seed, count):
    for expression, secrets in experiments(seed, count):
        for secret in secrets:
            plain, concealed = (result(expression, secret=given) for given in (secret, secret.conceal()))
            if (plain and print_value(plain)) != (concealed and print_value(concealed)):
                yield str(expression), secret


def leaks(seed, count):
    for expression, secrets in experiments(seed, count):
        alike = [secret for secret in secrets if secret.type == secrets[0].type]
        results = [value for secret in alike if (value := result(expression, secret=secret.conceal()))]
        if not all(agree_where_shown(results[0], other) for other in results[1:]):
            yield str(expression), alike


def test_concealment_changes_neither_a_result_nor_whether_there_is_one():
    assert list(changed_results(seed=1, count=400)) == []


def test_what_is_shown_of_a_result_does_not_depend_on_a_concealed_value():
    assert list(leaks(seed=1, count=400)) == []


def test_a_forgiven_fault_in_a_concealed_operand_still_conceals():
    assert result("var.secret || false || true", secret=null().conceal()).concealed
