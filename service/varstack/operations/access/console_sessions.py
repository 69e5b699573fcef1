"""A browser's sign-in. Its secret is not the token's, and is no bearer token."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from varstack.model.refusals import Code, RefusalError
from varstack.operations.access.authentication import SESSION_PREFIX, authenticate, new_secret
from varstack.operations.context import RequestContext, Service
from varstack.operations.jobs.expiry import current_head
from varstack.store.access.sessions import Client, Grantor, drop_session, save_session, session_with_hash

LIFETIME = timedelta(hours=12)


@dataclass(frozen=True, slots=True)
class Session:
    """A console session. With `lacks_groups`, the provider left out the groups that some rule asks for."""

    secret: str = field(repr=False)
    expires_at: datetime
    lacks_groups: bool = False


def sign_in(service: Service, token: str, request_id: str, address: str | None) -> Session:
    """Start a session. It ends with the token, or the OIDC login and its issuer, or after `LIFETIME`."""
    store, secret = service.store, new_secret(SESSION_PREFIX)
    actor = authenticate(service, token, request_id, address).actor
    latest = datetime.now(UTC) + LIFETIME
    expires_at = min(actor.expires_at or latest, latest)
    hashed = store.signer.token(token)
    grantor = Grantor.session(hashed) if session_with_hash(store, hashed) else Grantor.token(hashed)
    if not save_session(
        store, replace(actor, expires_at=expires_at), hash_of(service, secret), grantor, Client.CONSOLE
    ):
        raise RefusalError(Code.UNAUTHORIZED, "The token has just been revoked.")
    return Session(secret, expires_at)


def resume(service: Service, secret: str, request_id: str) -> RequestContext | None:
    """The context of a session, or None once it has ended."""
    head = current_head(service)
    actor = session_with_hash(service.store, hash_of(service, secret))
    if actor and actor.expires_at and actor.expires_at > datetime.now(UTC):
        return RequestContext(service, actor, request_id, head)
    return None


def sign_out(service: Service, secret: str) -> None:
    drop_session(service.store, hash_of(service, secret))


def form_proof(service: Service, secret: str) -> str:
    """What a form carries to show that it was served to the browser that holds this secret."""
    return service.store.signer.sign("console form", secret.encode())


def hash_of(service: Service, secret: str) -> str:
    """A session's hash. It is signed for another purpose than a token's, so neither passes for the other."""
    return service.store.signer.sign("console session", secret.encode())
