"""What every request has: its id, the service, and its caller."""

from flask import current_app, request

from varstack.model.refusals import Code, RefusalError
from varstack.operations.access.authentication import authenticate
from varstack.operations.context import RequestContext, Service, new_request_id

SERVICE_KEY = "varstack"
REQUEST_ID_KEY = "varstack.request_id"
ACTOR_KEY = "varstack.actor"


def current_service() -> Service:
    service: Service = current_app.extensions[SERVICE_KEY]
    return service


def request_id() -> str:
    """Always ours: it is kept in the audit, where nothing that a request supplies may go."""
    environ = request.environ
    if REQUEST_ID_KEY not in environ:
        environ[REQUEST_ID_KEY] = new_request_id()
    known: str = environ[REQUEST_ID_KEY]
    return known


def public_url() -> str:
    """Where browsers reach the service."""
    return current_service().store.settings.public_url or request.url_root.rstrip("/")


def bearer_secret() -> str:
    scheme, _, secret = request.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise RefusalError(Code.UNAUTHORIZED, "Send a token in the header Authorization: Bearer TOKEN.")
    return str(secret.strip())


def bearer_context() -> RequestContext:
    context = authenticate(current_service(), bearer_secret(), request_id(), request.remote_addr)
    request.environ[ACTOR_KEY] = context.actor.name
    return context
