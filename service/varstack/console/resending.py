"""Telling a form that is sent again, because its answer was lost, that it was saved the first time."""

import hashlib
from dataclasses import replace

import msgspec
from flask import Response, request

from varstack.api.requests import REQUEST_ID_KEY
from varstack.console import cookies
from varstack.console.flashes import Flash
from varstack.console.forms import Form
from varstack.console.rendering import see_other, url
from varstack.operations.audit.search import already_written
from varstack.operations.context import RequestContext
from varstack.operations.review.reading import stored_proposal

_ID_LENGTH = 24


def with_id_of(form: Form, context: RequestContext) -> RequestContext:
    """The context, with a request id that the same form has whenever it is sent.

    The id is signed, and covers the session's proof, which is stored nowhere. So nothing that was typed
    can be guessed from it.
    """
    sent = msgspec.json.encode([request.full_path, form.fields, form.upload])
    request_id = cookies.proof_of(hashlib.sha256(sent).hexdigest(), "form")[:_ID_LENGTH]
    request.environ[REQUEST_ID_KEY] = request_id
    return replace(context, request_id=request_id)


def earlier_answer(form: Form, context: RequestContext) -> Response | None:
    """The way to what this very form has saved or proposed already, if it has."""
    if form.base is None or not (revision := already_written(context, form.base)):
        return None
    if stored_proposal(context, str(revision)):
        return see_other(url("proposal", id=revision, **Flash.PROPOSED.parameters(revision)))
    return see_other(url("revision", revision=revision, **Flash.SAVED.parameters(revision)))
