"""The sign-ins of command lines that wait for a person to confirm them."""

from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, insert, select, update

from varstack.store.database.connections import Database
from varstack.store.database.times import from_micros, to_micros
from varstack.store.state.tables import pending_logins as logins


class DeviceLogin(NamedTuple):
    """A waiting login. `address` is where it was asked from, and `confirmed_by` a session's hash."""

    user_code: str
    address: str | None
    expires_at: datetime
    confirmed_by: str | None = None
    denied: bool = False


def save_device_login(database: Database, hashed: str, login: DeviceLogin) -> None:
    row = {**login._asdict(), "hash": hashed, "expires_at": to_micros(login.expires_at)}
    with database.transaction() as connection:
        connection.execute(delete(logins).where(~_is_live()))
        connection.execute(insert(logins), row)


def login_with_hash(database: Database, hashed: str) -> DeviceLogin | None:
    return _only(database, logins.c.hash == hashed)


def undecided_login(database: Database, user_code: str) -> DeviceLogin | None:
    return _only(database, *_undecided(user_code))


def decide_login(database: Database, user_code: str, confirmed_by: str | None) -> bool:
    """Confirm a login, or with no session deny it. False if it was decided already, or has expired."""
    decision = update(logins).values(confirmed_by=confirmed_by, denied=confirmed_by is None)
    with database.transaction() as connection:
        return bool(connection.execute(decision.where(*_undecided(user_code))).rowcount)


def take_login(database: Database, hashed: str) -> bool:
    """Use up a login. It is true for only one caller."""
    with database.transaction() as connection:
        return bool(connection.execute(delete(logins).where(logins.c.hash == hashed)).rowcount)


def _is_live() -> ColumnElement[bool]:
    return logins.c.expires_at > to_micros(datetime.now(UTC))


def _undecided(user_code: str) -> tuple[ColumnElement[bool], ...]:
    return logins.c.user_code == user_code, logins.c.confirmed_by.is_(None), ~logins.c.denied, _is_live()


def _only(database: Database, *conditions: ColumnElement[bool]) -> DeviceLogin | None:
    """Two with one user code are neither: a person could not tell which they confirm."""
    rows = database.rows(select(logins).where(_is_live(), *conditions))
    if len(rows) != 1:
        return None
    row = rows[0]
    return DeviceLogin(row.user_code, row.address, from_micros(row.expires_at), row.confirmed_by, row.denied)
