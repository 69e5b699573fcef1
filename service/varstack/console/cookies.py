"""The session's cookie, and the proof that a form came from our own page."""

import hmac
from datetime import datetime

from flask import Response, g, request

from varstack.api.requests import ACTOR_KEY, current_service, request_id
from varstack.model.refusals import Code, RefusalError
from varstack.operations.access import console_sessions
from varstack.operations.context import RequestContext

SESSION = "varstack_session"
# A random value that the sign-in form is bound to, as other forms are to the session.
VISIT = "varstack_visit"
# What a sign-in through an issuer needs on its way back.
DEPARTURE = "varstack_departure"
PROOF_FIELD = "csrf"


def resume_session() -> RequestContext | None:
    """Look up the request's session, which `current_context` gives from then on."""
    secret = request.cookies.get(SESSION)
    g.context = console_sessions.resume(current_service(), secret, request_id()) if secret else None
    if context := current_context():
        request.environ[ACTOR_KEY] = context.actor.name
    return context


def current_context() -> RequestContext | None:
    context: RequestContext | None = g.get("context")
    return context


def set_cookie(response: Response, name: str, secret: str, expires_at: datetime | None = None) -> None:
    # Believing any proxy is safe here: the header can only make the cookie stricter.
    forwarded = request.headers.get("X-Forwarded-Proto", "").lower().startswith("https")
    response.set_cookie(
        name, secret, expires=expires_at, secure=request.is_secure or forwarded, httponly=True, samesite="Lax"
    )


def proof_of(secret: str) -> str:
    return console_sessions.form_proof(current_service(), secret)


def check_proof(cookie: str, given: str) -> None:
    secret = request.cookies.get(cookie)
    ours = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
    if not (ours and secret and hmac.compare_digest(proof_of(secret).encode(), given.encode())):
        raise RefusalError(
            Code.FORBIDDEN,
            "The form is from another site or an earlier sign-in, or cookies are off. Nothing was changed.",
        )
