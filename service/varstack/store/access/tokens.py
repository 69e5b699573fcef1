"""Tokens, which are kept only as keyed hashes."""

import msgspec
from sqlalchemy import ColumnElement, select

from varstack.model.access.grants import Actor, Grant
from varstack.model.stamps import Stamp
from varstack.store.access.sessions import end_sessions
from varstack.store.database.connections import AnyRow
from varstack.store.database.times import from_micros, to_micros
from varstack.store.state.rows import alive, stamp_of, stamped
from varstack.store.state.snapshot import Snapshot
from varstack.store.state.tables import tokens
from varstack.store.state.transaction import Transaction


def token_with_hash(snapshot: Snapshot, hashed: str) -> Actor | None:
    return next((actor for actor, _ in _tokens(snapshot, tokens.c.hash == hashed, 1)), None)


def token_with_id(snapshot: Snapshot, token_id: str) -> tuple[Actor, Stamp] | None:
    return next(iter(_tokens(snapshot, tokens.c.id == token_id, 1)), None)


def tokens_named(snapshot: Snapshot, name: str) -> list[Actor]:
    return [actor for actor, _ in _tokens(snapshot, tokens.c.name == name, None)]


def tokens_after(snapshot: Snapshot, revision: int, limit: int | None) -> list[tuple[Actor, Stamp]]:
    """The tokens that are not revoked, oldest first."""
    return _tokens(snapshot, tokens.c.revision > revision, limit)


def ever_issued(snapshot: Snapshot, hashed: str | None = None) -> bool:
    """Whether there has been a token with this hash, or any token at all, even one since revoked."""
    query = select(tokens.c.id).limit(1)
    return bool(snapshot.store.database.first(query.where(tokens.c.hash == hashed) if hashed else query))


def save_token(transaction: Transaction, token: Actor, hashed: str) -> None:
    """Save a token, replacing any with the same id."""
    end_token(transaction, token.id)
    expires_at = to_micros(token.expires_at) if token.expires_at else None
    grants = msgspec.to_builtins(token.grants)
    transaction.add(tokens, id=token.id, name=token.name, hash=hashed, grants=grants, expires_at=expires_at)


def end_token(transaction: Transaction, token_id: str) -> None:
    transaction.end(tokens, tokens.c.id == token_id)
    end_sessions(transaction, granted_by=token_id)


def _tokens(
    snapshot: Snapshot, condition: ColumnElement[bool], limit: int | None
) -> list[tuple[Actor, Stamp]]:
    query = (
        stamped(tokens)
        .where(condition, alive(tokens, snapshot.revision))
        .order_by(tokens.c.revision)
        .limit(limit)
    )
    return [(_actor(row), stamp_of(row)) for row in snapshot.store.database.rows(query)]


def _actor(row: AnyRow) -> Actor:
    expires_at = None if row.expires_at is None else from_micros(row.expires_at)
    return Actor(row.id, row.name, msgspec.convert(row.grants, tuple[Grant, ...]), expires_at)
