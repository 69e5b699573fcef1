"""Loading a request's parts with marshmallow, and saying what is wrong with them."""

from typing import Any
from urllib.parse import parse_qsl

from flask import request
from marshmallow import Schema

from varstack.api.bodies import parse_json, read_body, read_gzipped_body
from varstack.api.requests import current_service
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.loading import load_within
from varstack.model.access.grants import Permission
from varstack.model.refusals import Code, RefusalError
from varstack.operations.context import RequestContext

_FORM = "application/x-www-form-urlencoded"


def load_query(schema: Strict) -> Any:
    if not request.environ["QUERY_STRING"] and schema.all_optional:
        return {}
    for name, values in request.args.lists():
        if len(values) > 1:
            raise RefusalError(Code.INVALID_REQUEST, f'The parameter "{name}" is given more than once.')
    return load(schema, request.args.to_dict(), "parameter")


def load_body(schema: Strict, context: RequestContext | None = None) -> Any:
    limits = current_service().store.limits
    if not (schema.may_be_compressed and context):
        body = read_body(limits, "request_bytes", schema.most_bytes)
        # curl calls JSON a form too, unless it is told otherwise.
        if schema.may_be_form and request.mimetype == _FORM and not body.lstrip().startswith(b"{"):
            return load(schema, dict(parse_qsl(body.decode(errors="replace"))))
        return load(schema, parse_json(body, limits) if body or not schema.may_be_absent else {})
    # It may cost much more than other requests, so it isn't read for one who can't use it.
    context.actor.require(Permission.WRITE)
    is_gzipped = request.mimetype == "application/gzip"
    body = read_gzipped_body(limits, "sync_bytes") if is_gzipped else read_body(limits, "sync_bytes")
    return load_within(limits.for_sync(), schema, parse_json(body, limits.for_sync()))


def load(schema: Schema, data: Any, part: str = "field") -> Any:
    return load_within(current_service().store.limits, schema, data, part)
