"""Loading a request's parts with marshmallow, and saying what is wrong with them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from flask import request
from marshmallow import Schema, ValidationError
from marshmallow.exceptions import SCHEMA

from varstack.api.bodies import parse_json, read_body, read_gzipped_body, shortened
from varstack.api.requests import bearer_context, current_service
from varstack.api.schemas.effort import loading_within
from varstack.api.schemas.fields import Strict
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.limits import Limits
from varstack.model.access.grants import Permission
from varstack.model.refusals import Code, RefusalError, refusal_of, refusing

MOST_ERRORS = 100


def load_query(schema: Strict) -> Any:
    if not request.environ["QUERY_STRING"] and schema.all_optional:
        return {}
    for name, values in request.args.lists():
        if len(values) > 1:
            raise RefusalError(Code.INVALID_REQUEST, f'The parameter "{name}" is given more than once.')
    return load(schema, request.args.to_dict(), "parameter")


def load_body(schema: Strict) -> Any:
    limits = current_service().store.limits
    if schema.may_be_compressed and request.mimetype == "application/gzip":
        # It may cost much more than other requests, so it isn't read for one who can't use it.
        bearer_context().actor.require(Permission.WRITE)
        roomy = replace(limits, evaluation_steps=max(limits.check_steps, limits.evaluation_steps))
        return load(schema, parse_json(read_gzipped_body(limits), roomy), limits=roomy)
    body = read_body(limits, "request_bytes", schema.most_bytes)
    return load(schema, parse_json(body, limits) if body or not schema.may_be_absent else {})


def load(schema: Schema, data: Any, part: str = "field", limits: Limits | None = None) -> Any:
    """Outside a request, it needs the `limits`."""
    try:
        with refusing(Code.LIMIT_EXCEEDED), loading_within(limits or current_service().store.limits):
            return schema.load(data)
    except ValidationError as failure:
        found = (_diagnostic(part, path, message) for path, message in _flatten(failure.messages, ()))
        raise refusal_of(Code.INVALID_REQUEST, islice(found, MOST_ERRORS)) from None


def _flatten(messages: object, path: tuple[str | int, ...]) -> Iterator[tuple[tuple[str | int, ...], str]]:
    if isinstance(messages, Mapping):
        for key, nested in messages.items():
            yield from _flatten(nested, path if key == SCHEMA else (*path, key))
    elif isinstance(messages, list):
        for nested in messages:
            yield from _flatten(nested, path)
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
