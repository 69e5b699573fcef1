"""What every request has: its id, the service, and its caller."""

from wsgiref.types import WSGIEnvironment

from flask import current_app, request

from varstack.model.refusals import Code, RefusalError
from varstack.operations.access.authentication import authenticate
from varstack.operations.context import RequestContext, Service, new_request_id

SERVICE_KEY = "varstack"
REQUEST_ID_KEY = "varstack.request_id"
ACTOR_KEY = "varstack.actor"
# The route of a request that Flask did not match itself.
RULE_KEY = "varstack.rule"


def current_service() -> Service:
    service: Service = current_app.extensions[SERVICE_KEY]
    return service


def request_id() -> str:
    return _request_id(request.environ)


def _request_id(environ: WSGIEnvironment) -> str:
    """Always ours: it is kept in the audit, where nothing that a request supplies may go."""
    if REQUEST_ID_KEY not in environ:
        environ[REQUEST_ID_KEY] = new_request_id()
    known: str = environ[REQUEST_ID_KEY]
    return known


def common_headers(environ: WSGIEnvironment) -> list[tuple[str, str]]:
    """The headers that every answer has, unless it sets its own."""
    return [
        ("Cache-Control", "no-store"),
        ("X-Content-Type-Options", "nosniff"),
        ("X-Request-Id", _request_id(environ)),
    ]


def public_url() -> str:
    """Where browsers reach the service."""
    return current_service().store.settings.public_url or request.url_root.rstrip("/")


def bearer_secret(environ: WSGIEnvironment | None = None) -> str:
    scheme, _, secret = (environ or request.environ).get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise RefusalError(Code.UNAUTHORIZED, "Send a token in the header Authorization: Bearer TOKEN.")
    return str(secret.strip())


def bearer_context() -> RequestContext:
    return context_of(current_service(), request.environ)


def context_of(service: Service, environ: WSGIEnvironment) -> RequestContext:
    context = authenticate(service, bearer_secret(environ), _request_id(environ), environ.get("REMOTE_ADDR"))
    environ[ACTOR_KEY] = context.actor.name
    return context
