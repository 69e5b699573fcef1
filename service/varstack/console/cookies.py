"""The session's cookie, and the CSRF proof that a form came from our own page."""

import hmac
from datetime import datetime

from flask import Response, g, request

from varstack.api.requests import ACTOR_KEY, current_service, request_id
from varstack.model.refusals import Code, RefusalError
from varstack.operations.access import console_sessions
from varstack.operations.context import RequestContext

SESSION = "varstack_session"
# A random value that outlasts a session. The sign-in form is bound to it.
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


def proof_of(secret: str, kind: str = SESSION) -> str:
    """Anyone can choose a visit's secret and be given its proof, so that kind must stand for no other."""
    return console_sessions.form_proof(current_service(), f"{kind} {secret}")


def session_proof() -> str:
    """Of this session, and of this person in this browser: so a form can be sent again after a
    new sign-in.
    """
    return ".".join(_proofs(SESSION))


def check_proof(cookie: str, given: str) -> None:
    ours = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
    pairs = zip(_proofs(cookie), given.split("."), strict=False)
    if not (ours and any(hmac.compare_digest(proof.encode(), part.encode()) for proof, part in pairs)):
        raise RefusalError(
            Code.FORBIDDEN,
            "The form is from another site or another person's sign-in, or cookies are off. Nothing was "
            "changed.",
        )


def _proofs(cookie: str) -> list[str]:
    secret, visit, context = request.cookies.get(cookie), request.cookies.get(VISIT), current_context()
    if not secret:
        return []
    personal = [f"{visit} of {context.actor.name}"] if cookie == SESSION and visit and context else []
    return [proof_of(bound, cookie) for bound in (secret, *personal)]
