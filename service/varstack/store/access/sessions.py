"""Short-lived sign-ins, of a CI job or a browser. Each ends with the token or issuer that granted it."""

from datetime import UTC, datetime

import msgspec
from sqlalchemy import bindparam, delete, insert, or_, select

from varstack.model.access.grants import Actor, Grant
from varstack.store.database.connections import AnyRow
from varstack.store.database.times import from_micros, to_micros
from varstack.store.state.tables import head, sessions
from varstack.store.state.transaction import Transaction
from varstack.store.store import Store

_BY_HASH = select(sessions).where(sessions.c.hash == bindparam("hash"))
_BY_ID = select(sessions).where(sessions.c.id == bindparam("id")).limit(1)


def session_with_hash(store: Store, hashed: str) -> Actor | None:
    return _actor(store.database.first(_BY_HASH, {"hash": hashed}))


def session_with_id(store: Store, actor_id: str) -> Actor | None:
    return _actor(store.database.first(_BY_ID, {"id": actor_id}))


def grantor_of(store: Store, hashed: str) -> str | None:
    row = store.database.first(_BY_HASH, {"hash": hashed})
    return row.granted_by if row else None


def save_session(store: Store, actor: Actor, hashed: str, granted_by: str, revision: int) -> bool:
    """Keep it, and clear away expired ones.

    False if the head has moved past `revision`, at which the grantor was checked: it may be revoked by now.
    """
    assert actor.expires_at, "a session always expires"
    row = {
        "hash": hashed,
        "id": actor.id,
        "name": actor.name,
        "grants": msgspec.to_builtins(actor.grants),
        "claims": actor.claims,
        "expires_at": to_micros(actor.expires_at),
        "granted_by": granted_by,
    }
    with store.database.transaction() as connection:
        if connection.scalar(select(head.c.revision).with_for_update()) != revision:
            return False
        connection.execute(delete(sessions).where(sessions.c.expires_at < to_micros(datetime.now(UTC))))
        connection.execute(insert(sessions), row)
    return True


def drop_session(store: Store, hashed: str) -> None:
    with store.database.transaction() as connection:
        connection.execute(delete(sessions).where(sessions.c.hash == hashed))


def end_sessions(transaction: Transaction, granted_by: str) -> None:
    """End those that this token or issuer granted, or that act as this id."""
    transaction.connection.execute(
        delete(sessions).where(or_(sessions.c.granted_by == granted_by, sessions.c.id == granted_by))
    )


def _actor(row: AnyRow | None) -> Actor | None:
    if row is None:
        return None
    grants = msgspec.convert(row.grants, tuple[Grant, ...])
    return Actor(row.id, row.name, grants, from_micros(row.expires_at), row.claims)
