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


def bearer_context() -> RequestContext:
    environ = request.environ
    scheme, _, secret = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise RefusalError(Code.UNAUTHORIZED, "Send a token in the header Authorization: Bearer TOKEN.")
    context = authenticate(current_service(), secret.strip(), request_id(), request.remote_addr)
    environ[ACTOR_KEY] = context.actor.name
    return context
