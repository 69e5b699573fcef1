"""Authenticating a bearer token, which gives the request's context."""

import secrets
from datetime import UTC, datetime

from varstack.caching import footprint
from varstack.model.access.grants import Actor
from varstack.model.refusals import Code, RefusalError
from varstack.operations.context import RequestContext, Service
from varstack.operations.jobs.expiry import current_head
from varstack.store.access.sessions import session_with_hash
from varstack.store.access.tokens import token_with_hash
from varstack.store.state.cache_view import CacheView, Namespace
from varstack.store.state.journal import TokenKey
from varstack.store.state.snapshot import Snapshot
from varstack.store.store import Head

TOKEN_PREFIX = "vst_"
SESSION_PREFIX = "vss_"
_HOLDERS = Namespace[Actor]()


def new_secret(prefix: str) -> str:
    """A new token. Its prefix lets a secret scanner recognise it."""
    return prefix + secrets.token_urlsafe(32)


def authenticate(service: Service, secret: str, request_id: str, address: str | None) -> RequestContext:
    """The context for a token. A revocation is seen by the very next request, in any process."""
    head = current_head(service)
    hashed = service.store.signer.token(secret)
    session = session_with_hash(service.store, hashed) if secret.startswith(SESSION_PREFIX) else None
    actor = session or _token_holder(service, head, hashed)
    if actor is None:
        unknown = RefusalError(
            Code.UNAUTHORIZED, "The token is not known. It may be mistyped, expired or revoked."
        )
        raise service.throttle.answer(unknown, address)
    if actor.expires_at and actor.expires_at <= datetime.now(UTC):
        raise RefusalError(Code.UNAUTHORIZED, f"The token expired at {actor.expires_at:%Y-%m-%dT%H:%M:%SZ}.")
    return RequestContext(service, actor, request_id, head)


def _token_holder(service: Service, head: Head, hashed: str) -> Actor | None:
    cache = CacheView(service.store, head)
    if cached := cache.get(_HOLDERS, hashed):
        return cached
    actor = token_with_hash(Snapshot(service.store, head), hashed)
    return actor and cache.put(_HOLDERS, hashed, actor, footprint(actor), [TokenKey(hashed)])
