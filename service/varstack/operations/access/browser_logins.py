"""A person's sign-in to the console through an OIDC issuer. Only their browser keeps its state."""

import base64
import hmac
import secrets
import time
from dataclasses import dataclass, field

import msgspec

from varstack.model.access.issuers import Claims, Issuer
from varstack.model.refusals import Code, RefusalError
from varstack.operations.access.authentication import SESSION_PREFIX, new_secret
from varstack.operations.access.claims import actor_for_claims, keys_of, store_session
from varstack.operations.access.console_sessions import Session, hash_of
from varstack.operations.context import Service
from varstack.providers.code_flow import Flow, authorization_url, redeem
from varstack.store.access.sessions import Client
from varstack.store.state.records import ISSUERS, StoredRecord
from varstack.store.state.snapshot import Snapshot

DEPARTURE_SECONDS = 10 * 60
TOO_MANY_GROUPS = "You are in too many groups for the provider to list. An admin can have it send fewer."


@dataclass(frozen=True, slots=True)
class PendingLogin:
    """A sign-in under way. State, nonce and verifier derive from `secret`. `destination` is our page."""

    issuer: str
    redirect_uri: str
    destination: str
    secret: str = field(default_factory=lambda: secrets.token_urlsafe(32), repr=False)
    at: float = field(default_factory=time.time)


def sign_in_choices(service: Service) -> dict[str, str]:
    """The label of each issuer that people can sign in through, by name. Anyone may see them."""
    known = ISSUERS.after(Snapshot(service.store, service.store.head()))
    return {
        record.name: record.settings.label or record.name for record in known if record.settings.client_id
    }


def start_login(service: Service, pending: PendingLogin) -> tuple[str, str, str]:
    """Where to send the browser, the sign-in's `state`, and a ticket for the browser to keep."""
    record = _issuer(service, pending.issuer)
    text = base64.urlsafe_b64encode(msgspec.json.encode(pending)).decode().rstrip("=")
    flow = _flow(service, pending)
    return (
        authorization_url(record.settings, keys_of(service, record), flow),
        flow.state,
        f"{text}.{_signature(service, text)}",
    )


def pending_login_of(service: Service, ticket: str, state: str) -> PendingLogin:
    """The sign-in that a ticket stands for. Refuses an answer that this browser didn't ask for."""
    text, _, signature = ticket.partition(".")
    if hmac.compare_digest(signature.encode(), _signature(service, text).encode()):
        pending = msgspec.json.decode(base64.urlsafe_b64decode(text + "=="), type=PendingLogin)
        is_fresh = time.time() - pending.at < DEPARTURE_SECONDS
        if is_fresh and hmac.compare_digest(state.encode(), _flow(service, pending).state.encode()):
            return pending
    detail = (
        "This sign-in is over already, is more than ten minutes old, or was not started in this browser at "
        "this address. Sign in again."
    )
    raise RefusalError(Code.UNAUTHORIZED, detail)


def finish_login(service: Service, pending: PendingLogin, code: str, answered_by: str | None) -> Session:
    """Redeem the issuer's code for a session. `answered_by` is the answer's `iss`, if it has one."""
    record = _issuer(service, pending.issuer)
    if answered_by not in (None, record.settings.issuer):
        raise RefusalError(
            Code.UNAUTHORIZED, "The answer is from another provider than the one that was asked."
        )
    claims = redeem(record.settings, keys_of(service, record), _flow(service, pending), code)
    actor, secret = actor_for_claims(service.store, record, claims), new_secret(SESSION_PREFIX)
    lacks_groups = _has_too_many_groups(claims) and any(
        "groups" in rule.claims for rule in record.settings.rules
    )
    if not actor.grants:
        advice = TOO_MANY_GROUPS if lacks_groups else "Ask an admin to add you to a group that has one."
        raise RefusalError(Code.FORBIDDEN, f"You are {actor.name}, but no rule gives you a grant. {advice}")
    store_session(service.store, record, actor, hash_of(service, secret), Client.CONSOLE)
    assert actor.expires_at, "a sign-in always expires"
    return Session(secret, actor.expires_at, lacks_groups)


def _has_too_many_groups(claims: Claims) -> bool:
    """Whether Entra left the groups out, as it does past 200."""
    elsewhere = claims.get("_claim_names")
    return bool(claims.get("hasgroups")) or (isinstance(elsewhere, dict) and "groups" in elsewhere)


def _issuer(service: Service, name: str) -> StoredRecord[Issuer]:
    record = ISSUERS.get(Snapshot(service.store, service.store.head()), name)
    if record is None or not record.settings.client_id:
        raise RefusalError(Code.NOT_FOUND, f'People can\'t sign in through "{name}".')
    return record


def _flow(service: Service, pending: PendingLogin) -> Flow:
    sign, secret = service.store.signer.sign, pending.secret.encode()
    return Flow(
        pending.redirect_uri, *(sign(f"sign-in {use}", secret) for use in ("state", "nonce", "verifier"))
    )


def _signature(service: Service, text: str) -> str:
    return service.store.signer.sign("sign-in ticket", text.encode())
