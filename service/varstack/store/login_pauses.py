"""When a secret store that refused a login may be tried again. All replicas share it.

It is a row among the jobs, of a kind that no runner takes.
"""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import delete, select

from varstack.store.database.connections import Database
from varstack.store.database.times import from_micros, to_micros
from varstack.store.state.tables import jobs

_KIND = "login_pause"


class LoginPause(NamedTuple):
    """A pause in logins to a store. `revision` is that of the settings which were refused."""

    revision: int
    refusals: int
    until: datetime


def login_pause(database: Database, store: str) -> LoginPause | None:
    row = database.first(select(jobs).where(jobs.c.id == _id(store)))
    return LoginPause(row.payload["revision"], row.tries, from_micros(row.due_at)) if row else None


def pause_logins(database: Database, store: str, pause: LoginPause) -> None:
    row = {"due_at": to_micros(pause.until), "tries": pause.refusals, "payload": {"revision": pause.revision}}
    statement = database.upsert(jobs).values(id=_id(store), kind=_KIND, queue=_KIND, **row)
    with database.transaction() as connection:
        connection.execute(statement.on_conflict_do_update(index_elements=[jobs.c.id], set_=row))


def end_login_pause(database: Database, store: str) -> None:
    with database.transaction() as connection:
        connection.execute(delete(jobs).where(jobs.c.id == _id(store)))


def _id(store: str) -> str:
    return f"{_KIND}/{store}"
