"""Loading data with a schema, and saying what is wrong with it."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from marshmallow import Schema, ValidationError
from marshmallow.exceptions import SCHEMA

from varstack.api.schemas.budget import loading_within
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.limits import Limits
from varstack.model.refusals import Code, refusal_of, refusing

MOST_ERRORS = 100
_LONGEST_KEY = 300


def load_within(limits: Limits, schema: Schema, data: Any, part: str = "field") -> Any:
    """Load data with a schema, or raise RefusalError. `part` is what its messages call a member."""
    try:
        with refusing(Code.LIMIT_EXCEEDED), loading_within(limits):
            return schema.load(data)
    except ValidationError as failure:
        problems = (_diagnostic(part, path, message) for path, message in flatten(failure.messages))
        raise refusal_of(Code.INVALID_REQUEST, islice(problems, MOST_ERRORS)) from None


def flatten(
    messages: object, path: tuple[str | int, ...] = ()
) -> Iterator[tuple[tuple[str | int, ...], str]]:
    if isinstance(messages, Mapping):
        for key, nested in messages.items():
            yield from flatten(nested, path if key == SCHEMA else (*path, key))
    elif isinstance(messages, list):
        for nested in messages:
            yield from flatten(nested, path)
    else:
        yield path, str(messages)


def _diagnostic(part: str, path: tuple[str | int, ...], message: str) -> Diagnostic:
    place = "".join(
        f"[{step}]" if isinstance(step, int) else f".{shortened(step)}" for step in path
    ).removeprefix(".")
    summary, _, detail = message.partition(". ")
    subject = f'the {part} "{place}"' if place else "the request"
    return Diagnostic(
        Severity.ERROR, DiagnosticCode.INVALID_REQUEST, f"{subject} {summary}", detail, path=place or None
    )


def shortened(key: str) -> str:
    """A name, cut for a message to quote. No valid name is cut."""
    return key if len(key) <= _LONGEST_KEY else f"{key[:_LONGEST_KEY]}..."
