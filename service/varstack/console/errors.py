"""Errors as pages. On the API's paths they stay problems."""

from contextlib import suppress

from flask import Response, request
from werkzeug.exceptions import NotFound

from varstack.api.problems import STATUS, add_retry_headers, problem_response, refusal_for
from varstack.api.requests import request_id
from varstack.console import cookies
from varstack.console.attempts import WriteAttempt
from varstack.console.error_links import error_links
from varstack.console.rendering import page
from varstack.console.routing import to_sign_in
from varstack.model.refusals import Code, RefusalError
from varstack.scheduler import BusyError

_API_ROOTS = ("v1", "healthz", "readyz", "metrics", "openapi.yaml", "client")


def error_page(failure: Exception) -> Response:
    if isinstance(failure, NotFound):
        failure = RefusalError(Code.NOT_FOUND, "There is no page at this address.")
    refusal = refusal_for(failure)
    status = STATUS[refusal.code]
    fate, ways = None, dict[str, str]()
    with suppress(RefusalError, BusyError):
        fate, ways = error_links(cookies.current_context(), refusal)
    response = page(
        "error", status, attempt=WriteAttempt(refusal=refusal), request_id=request_id(), fate=fate, ways=ways
    )
    add_retry_headers(response, failure)
    return response


def unrouted(failure: Exception) -> Response:
    if request.path.lstrip("/").partition("/")[0] in _API_ROOTS:
        return problem_response(failure)
    try:
        return error_page(failure) if cookies.resume_session() else to_sign_in()
    except RefusalError as refusal:
        return error_page(refusal)
