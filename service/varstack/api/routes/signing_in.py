"""Routes that give and end a short-lived token."""

from flask import request

from varstack.api.requests import bearer_secret, current_service, public_url
from varstack.api.routing import Routes
from varstack.api.schemas.issuers import DeviceCodeBody, LoginBody
from varstack.operations.access import device_logins, job_logins, own_sessions
from varstack.operations.access.own_sessions import SessionView
from varstack.operations.context import RequestContext
from varstack.operations.views.base import Page
from varstack.operations.views.issuers import DeviceCode, DeviceToken, Login
from varstack.operations.views.writes import Nothing

routes = Routes(
    "logins", "Short-lived tokens, for jobs and for people's command lines. None makes a revision."
)


@routes.add(
    "POST", "/auth/oidc", Login, body=LoginBody, example={"jwt": "header.claims.signature"}, public=True
)
def log_in(body: dict[str, str]) -> Login:
    """Trade a CI job's OIDC token for a short-lived one

    Revoking the login's `id` ends it early.
    """
    return job_logins.log_in(current_service(), body["jwt"].strip(), request.remote_addr)


@routes.add("POST", "/auth/device", DeviceCode, public=True)
def start_device_login() -> DeviceCode:
    """Get a code for a person to confirm in the console"""
    return device_logins.start_login(current_service(), public_url(), request.remote_addr)


@routes.add(
    "POST",
    "/auth/device/token",
    DeviceToken,
    body=DeviceCodeBody,
    example={"device_code": "example"},
    public=True,
)
def finish_device_login(body: dict[str, str]) -> DeviceToken:
    """Get the token of a confirmed code

    Until then it is 400 `authorization_pending`. `access_denied` and `expired_token` are final.
    The body may be a form, as in RFC 8628.
    """
    return device_logins.finish_login(current_service(), body["device_code"])


@routes.add("POST", "/auth/logout", Nothing)
def log_out(context: RequestContext) -> Nothing:
    """End the login whose token this is"""
    device_logins.log_out(context, bearer_secret())
    return Nothing()


@routes.add("GET", "/auth/sessions", Page[SessionView])
def list_sessions(context: RequestContext) -> Page[SessionView]:
    """List your own sessions, in browsers and on command lines"""
    return Page(own_sessions.list_sessions(context, bearer_secret()), None)


@routes.add("DELETE", "/auth/sessions/<id>", Nothing)
def end_session(context: RequestContext, id: str) -> Nothing:
    """End one of your own sessions"""
    own_sessions.end_session(context, id)
    return Nothing()
