"""Short-lived sign-ins, of a CI job or a person. Each ends with the token or issuer that granted it."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum, auto
from typing import NamedTuple

import msgspec
from sqlalchemy import Select, bindparam, delete, insert, or_, select

from varstack.model.access.grants import Actor, Grant, SignIn
from varstack.store.database.connections import AnyRow
from varstack.store.database.times import from_micros, to_micros
from varstack.store.state.tables import FOREVER, records, sessions, tokens
from varstack.store.state.transaction import Transaction
from varstack.store.store import Store

_BY_HASH = select(sessions).where(sessions.c.hash == bindparam("hash"))
_BY_ID = (
    select(sessions).where(sessions.c.id == bindparam("id")).order_by(sessions.c.expires_at.desc()).limit(1)
)


@dataclass(frozen=True, slots=True)
class Grantor:
    """What a new session rests on: a query that gives its `granted_by` for as long as that holds."""

    query: Select[str]

    @classmethod
    def token(cls, hashed: str) -> "Grantor":
        return cls(select(tokens.c.id).where(tokens.c.hash == hashed, tokens.c.until == FOREVER))

    @classmethod
    def session(cls, hashed: str) -> "Grantor":
        return cls(select(sessions.c.granted_by).where(sessions.c.hash == hashed))

    @classmethod
    def record(cls, kind: str, name: str, revision: int) -> "Grantor":
        current = (records.c.name == name, records.c.revision == revision, records.c.until == FOREVER)
        return cls(select(records.c.kind + "/" + records.c.name).where(records.c.kind == kind, *current))


class Client(StrEnum):
    """What holds a session."""

    CONSOLE = auto()
    COMMAND_LINE = auto()
    JOB = auto()


class SessionRow(NamedTuple):
    hash: str
    client: Client | None
    started_at: datetime | None
    expires_at: datetime


def sessions_of(store: Store, actor_id: str, now: datetime) -> list[SessionRow]:
    """An actor's sessions that have not ended, the one that ends last first."""
    query = select(sessions).where(sessions.c.id == actor_id, sessions.c.expires_at > to_micros(now))
    return [
        SessionRow(
            row.hash,
            row.client and Client(row.client),
            row.started_at and from_micros(row.started_at),
            from_micros(row.expires_at),
        )
        for row in store.database.rows(query.order_by(sessions.c.expires_at.desc()))
    ]


def session_with_hash(store: Store, hashed: str) -> Actor | None:
    return _actor(store.database.first(_BY_HASH, {"hash": hashed}))


def session_with_id(store: Store, actor_id: str) -> Actor | None:
    """The session with this id that lasts longest. A person may have several."""
    return _actor(store.database.first(_BY_ID, {"id": actor_id}))


def save_session(store: Store, actor: Actor, hashed: str, grantor: Grantor, client: Client) -> bool:
    """Keep it, and clear away expired ones. False if the grantor has ended.

    It locks the grantor's row and not the head, so only the write that ends the grantor comes between.
    """
    assert actor.expires_at, "a session always expires"
    row = {
        "hash": hashed,
        "id": actor.id,
        "name": actor.name,
        "grants": msgspec.to_builtins(actor.grants),
        "claims": actor.claims,
        "expires_at": to_micros(actor.expires_at),
        "sign_in": msgspec.to_builtins(actor.sign_in),
        "client": client,
        "started_at": to_micros(datetime.now(UTC)),
    }
    expired = select(sessions.c.hash).where(sessions.c.expires_at < to_micros(datetime.now(UTC)))
    with store.database.transaction() as connection:
        granted_by = connection.scalar(grantor.query.with_for_update(read=True))
        if granted_by is None:
            return False
        connection.execute(
            delete(sessions).where(sessions.c.hash.in_(expired.with_for_update(skip_locked=True)))
        )
        connection.execute(insert(sessions), {**row, "granted_by": granted_by})
    return True


def drop_session(store: Store, hashed: str) -> bool:
    with store.database.transaction() as connection:
        return bool(connection.execute(delete(sessions).where(sessions.c.hash == hashed)).rowcount)


def end_sessions(transaction: Transaction, granted_by: str) -> None:
    """End those that this token or issuer granted, or that act as this id."""
    ending = delete(sessions).where(or_(sessions.c.granted_by == granted_by, sessions.c.id == granted_by))
    # While it waited for one of them, that one may have granted another.
    while transaction.connection.execute(ending).rowcount:
        pass


def _actor(row: AnyRow | None) -> Actor | None:
    if row is None:
        return None
    grants = msgspec.convert(row.grants, tuple[Grant, ...])
    sign_in = msgspec.convert(row.sign_in, SignIn) if row.sign_in else None
    return Actor(row.id, row.name, grants, from_micros(row.expires_at), row.claims, sign_in)
