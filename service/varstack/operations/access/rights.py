"""What someone who acted earlier may do now, though their token or session is not at hand."""

from dataclasses import replace
from datetime import UTC, datetime

from varstack.model.access.grants import Actor, Grant
from varstack.store.access.sessions import session_with_id
from varstack.store.access.tokens import tokens_named
from varstack.store.state.history import was_revoked_since
from varstack.store.state.records import ISSUERS
from varstack.store.state.snapshot import Snapshot


def rights_now(snapshot: Snapshot, actor: Actor, acted_at: datetime) -> Actor:
    """The actor's present rights. Those of a token are all live ones of its name, so it can be rotated.

    One who signed in has what the issuer's rules now give to the claims of their newest sign-in.
    """
    return replace(actor, grants=_grants(snapshot, actor, acted_at))


def _grants(snapshot: Snapshot, actor: Actor, acted_at: datetime) -> tuple[Grant, ...]:
    if actor.sign_in is None:
        now = datetime.now(UTC)
        live = (token for token in tokens_named(snapshot, actor.name) if now <= (token.expires_at or now))
        return tuple(grant for token in live for grant in token.grants)
    newest = session_with_id(snapshot.store, actor.id)
    if newest is None and was_revoked_since(snapshot.store, actor.id, acted_at):
        return ()
    sign_in = (newest and newest.sign_in) or actor.sign_in
    issuer = ISSUERS.get(snapshot, sign_in.issuer)
    return issuer.settings.grants_for(sign_in.matched) if issuer else ()
