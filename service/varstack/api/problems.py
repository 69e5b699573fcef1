"""Errors as RFC 9457 problems. `STATUS` is the one table from a code to its HTTP status."""

import logging
import traceback
from http import HTTPStatus

from flask import Response, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from varstack.api.requests import request_id
from varstack.model.refusals import Code, Reason, RefusalError
from varstack.operations.views.base import View, encode, fields_of
from varstack.operations.views.diagnostics import DiagnosticView, diagnostic_views
from varstack.scheduler import BusyError, mark_committed

log = logging.getLogger(__name__)

PROBLEM_TYPE = "application/problem+json"
RETRY_AFTER_SECONDS = 2
# A request is found to be too long only once it has run a while, so quick retries would be costly.
BUSY_SECONDS = 10
_CODES = {
    HTTPStatus.BAD_REQUEST: (
        Code.BAD_REQUEST,
        Code.INVALID_JSON,
        Code.AUTHORIZATION_PENDING,
        Code.ACCESS_DENIED,
        Code.EXPIRED_TOKEN,
    ),
    HTTPStatus.UNAUTHORIZED: (Code.UNAUTHORIZED,),
    HTTPStatus.FORBIDDEN: (Code.FORBIDDEN, Code.REVIEW_REQUIRED, Code.OWN_PROPOSAL),
    HTTPStatus.NOT_FOUND: (
        Code.NOT_FOUND,
        Code.ENVIRONMENT_NOT_FOUND,
        Code.SET_NOT_FOUND,
        Code.MODULE_NOT_FOUND,
        Code.REVISION_NOT_FOUND,
        Code.RUN_NOT_FOUND,
        Code.NOT_APPLIED,
    ),
    HTTPStatus.METHOD_NOT_ALLOWED: (Code.METHOD_NOT_ALLOWED,),
    HTTPStatus.CONFLICT: (
        Code.VERSION_EXISTS,
        Code.IN_USE,
        Code.MANAGED_ELSEWHERE,
        Code.NOT_ADOPTED,
        Code.OLDER_COMMIT,
        Code.PREFIX_CHANGED,
        Code.CHECKOUT_DIFFERS,
        Code.PROPOSAL_STALE,
        Code.PROPOSAL_CLOSED,
        Code.RUN_FINISHED,
        Code.PLAN_MISMATCH,
        Code.OUTPUT_NOT_PUBLISHED,
        Code.OUTPUT_STALE,
        Code.OUTPUTS_OUTDATED,
    ),
    HTTPStatus.GONE: (Code.PURGED,),
    HTTPStatus.PRECONDITION_FAILED: (Code.ETAG_MISMATCH,),
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: (Code.TOO_LARGE,),
    HTTPStatus.UNSUPPORTED_MEDIA_TYPE: (Code.UNSUPPORTED_MEDIA_TYPE,),
    HTTPStatus.UNPROCESSABLE_ENTITY: (
        Code.INVALID_REQUEST,
        Code.CLIENT_OUTDATED,
        Code.INVALID_MODULE,
        Code.INVALID_ARCHIVE,
        Code.INVALID_FILE,
        Code.INVALID_ENTRY,
        Code.INVALID_VARIABLES,
        Code.UNKNOWN_PARENT,
        Code.UNKNOWN_MODULE,
        Code.INHERITANCE_CYCLE,
        Code.CYCLE,
        Code.EPHEMERAL_NOT_STORABLE,
        Code.MODULE_NOT_USED,
        Code.PIN_REQUIRED,
        Code.WOULD_BREAK,
        Code.NOT_PROMOTABLE,
        Code.AMBIGUOUS_PLACEMENT,
        Code.NO_EFFECT,
        Code.LIMIT_EXCEEDED,
        Code.SECRET_NOT_ALLOWED,
        Code.SECRET_NOT_SET,
    ),
    HTTPStatus.FAILED_DEPENDENCY: (Code.SECRET_UNREADABLE,),
    HTTPStatus.TOO_MANY_REQUESTS: (Code.TOO_MANY_ATTEMPTS, Code.BUSY),
    HTTPStatus.INTERNAL_SERVER_ERROR: (Code.INTERNAL_ERROR,),
    HTTPStatus.SERVICE_UNAVAILABLE: (
        Code.UNAVAILABLE,
        Code.SECRET_STORE_UNAVAILABLE,
        Code.ISSUER_UNAVAILABLE,
    ),
}
STATUS = {code: status for status, codes in _CODES.items() for code in codes}
_HTTP_ADVICE: dict[Reason | None, str] = {
    Reason.MISSING_GRANT: "GET /v1/whoami shows this token's grants.",
    Reason.NO_SUCH_ROUTE: "/openapi.yaml lists them all.",
    Reason.NEEDS_FORCE: "To write it anyway, add force=true.",
    Reason.NEEDS_BOTH: "To both beat the kept value and accept the errors, add override=true and force=true.",
    Reason.NEEDS_PROPOSAL: "To ask for one, add propose=true.",
}


class Problem(View, frozen=True):
    """Why a request was refused. Nothing was changed. Some codes bring more fields.

    `detail` is whole, with advice for a caller of the API. A client with its own ways shows `summary`
    and `advice`, and tells the causes of one code apart by `reason`. `set` is the one that was refused.
    """

    type: str
    title: str
    status: int
    code: Code
    detail: str
    request_id: str
    diagnostics: list[DiagnosticView] | None = None
    summary: str | None = None
    advice: str | None = None
    reason: Reason | None = None
    set: str | None = None


def refusal_for(failure: Exception) -> RefusalError:
    """What to tell the caller of any exception. An unexpected one is logged."""
    mark_committed()
    if isinstance(failure, RefusalError):
        return failure
    if isinstance(failure, BusyError):
        return RefusalError(Code.BUSY, "The service has too much slow work in hand. Try again shortly.")
    if isinstance(failure, MethodNotAllowed):
        allowed = ", ".join(sorted(failure.valid_methods or ()))
        return RefusalError(Code.METHOD_NOT_ALLOWED, f"This route takes {allowed}, not {request.method}.")
    if isinstance(failure, HTTPException) and failure.code == HTTPStatus.NOT_FOUND:
        return RefusalError(Code.NOT_FOUND, "There is no such route.", reason=Reason.NO_SUCH_ROUTE)
    if isinstance(failure, HTTPException):
        code = Code.TOO_LARGE if failure.code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE else Code.BAD_REQUEST
        return RefusalError(code, f"The request could not be read: {failure.name.lower()}.")
    # An exception's message may quote a value, so only its type and its frames are logged.
    log.error(
        "unexpected %s\n%s", type(failure).__name__, "".join(traceback.format_tb(failure.__traceback__))
    )
    return RefusalError(Code.INTERNAL_ERROR, "varstack failed. The service's log has this request's id.")


def problem_of(refusal: RefusalError, request: str) -> dict[str, object]:
    """The fields of the answer to the request with that id."""
    status = STATUS[refusal.code]
    summary, _, advice = refusal.detail.partition(". ")
    problem = Problem(
        "about:blank",
        status.phrase,
        status.value,
        refusal.code,
        f"{refusal.detail} {_HTTP_ADVICE.get(refusal.reason, '')}".strip(),
        request,
        diagnostic_views(refusal.diagnostics) or None,
        summary.removesuffix("."),
        advice or None,
        refusal.reason,
        refusal.set,
    )
    return {**fields_of(problem), **refusal.members}


def problem_response(failure: Exception) -> Response:
    refusal = refusal_for(failure)
    status = STATUS[refusal.code]
    response = Response(encode(problem_of(refusal, request_id())) + b"\n", status, mimetype=PROBLEM_TYPE)
    if status is HTTPStatus.UNAUTHORIZED:
        response.headers["WWW-Authenticate"] = "Bearer"
    add_retry_headers(response, failure)
    return response


def add_retry_headers(response: Response, failure: Exception) -> None:
    """Add the headers that say when to try again, or with which method."""
    if response.status_code in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        response.headers["Retry-After"] = str(
            BUSY_SECONDS if isinstance(failure, BusyError) else RETRY_AFTER_SECONDS
        )
    elif isinstance(failure, MethodNotAllowed):
        response.allow.update(failure.valid_methods or ())
