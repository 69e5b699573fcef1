"""The language's edges, against Terraform's answers in answers.toml."""

import json
import tomllib
from pathlib import Path

import pytest

from tests.support.expressions import value_of
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.values.json import encode_json
from varstack.engine.values.marks import Mark

ANSWERS = tomllib.loads(Path(__file__).with_name("answers.toml").read_text(encoding="utf-8"))
CASES = [
    pytest.param(text, answer, id=f"{topic}: {text}")
    for topic, answers in ANSWERS.items()
    for text, answer in answers.items()
]


def spelled(value):
    if not value.is_known:
        return "?"
    if isinstance(value.data, tuple):
        return f"[{', '.join(map(spelled, value.elements))}]"
    if isinstance(value.data, dict):
        entries = [
            f"{json.dumps(key, ensure_ascii=False)}: {spelled(part)}" for key, part in value.entries.items()
        ]
        return f"{{{', '.join(entries)}}}"
    return encode_json(value)


def answer_to(text):
    try:
        value = value_of(text)
    except DiagnosticError as error:
        assert error.diagnostics[0].code == "evaluation_failed"
        return "error"
    answer = spelled(value)
    if value.is_wholly_known and (value.is_null or value.type.depth):
        answer += f" as {value.type}"
    if Mark.SENSITIVE in value.deep_marks:
        answer += ", sensitive" if Mark.SENSITIVE in value.marks else ", partly sensitive"
    return answer


@pytest.mark.parametrize(("text", "answer"), CASES)
def test_an_expression_gets_terraforms_answer(text, answer):
    assert answer_to(text) == answer
