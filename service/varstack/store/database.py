"""Connections to SQLite or PostgreSQL, and what becomes of their failures."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Engine, Executable, Row, Table, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite

from varstack.model.refusals import Code, RefusalError

T = TypeVar("T")
AnyRow = Row[*tuple[Any, ...]]
log = logging.getLogger(__name__)

LOCK_WAIT_SECONDS = 30
CONNECT_WAIT_SECONDS = 5
# Both databases bound the number of parameters in a statement.
MAX_NAMES_PER_QUERY = 5000
_OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)
_ENGINE_OPTIONS: dict[str, Any] = {
    # A read is pinned by its revision, so it needs no transaction; `Database.transaction` opens its own.
    "isolation_level": "AUTOCOMMIT",
    "hide_parameters": True,
    "pool_size": 8,
    "max_overflow": 16,
    "pool_timeout": CONNECT_WAIT_SECONDS,
    "pool_use_lifo": True,
}


class UnavailableError(RefusalError):
    """The database is down, full or too busy. `cause` is for the operator, not for the caller."""

    def __init__(self, cause: str) -> None:
        super().__init__(Code.UNAVAILABLE, "The database is unavailable. Try again shortly.")
        self.cause = cause


class Database:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.is_sqlite = engine.dialect.name == "sqlite"

    def rows(self, query: Executable, parameters: Mapping[str, Any] | None = None) -> Sequence[AnyRow]:
        with _outages():
            try:
                return self._rows(query, parameters)
            except exc.DBAPIError as failure:
                if not failure.connection_invalidated:
                    raise
                # The server restarted since this connection was last used.
                return self._rows(query, parameters)

    def first(self, query: Executable, parameters: Mapping[str, Any] | None = None) -> AnyRow | None:
        return next(iter(self.rows(query, parameters)), None)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Commits at the end of the block, and rolls back if it raises."""
        with _outages(), self.engine.connect() as connection:
            begin = "BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN"
            try:
                connection.exec_driver_sql(begin)
            except exc.DBAPIError as failure:
                if not failure.connection_invalidated:
                    raise
                connection.rollback()
                connection.exec_driver_sql(begin)
            yield connection
            connection.commit()

    def upsert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that has the `on_conflict_` methods."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def close(self) -> None:
        """Drop every connection, as must be done before a fork. The next use opens new ones."""
        self.engine.dispose()

    def _rows(self, query: Executable, parameters: Mapping[str, Any] | None) -> Sequence[AnyRow]:
        with self.engine.connect() as connection:
            return connection.execute(query, parameters).all()


def connect_sqlite(path: Path, *, synced: bool) -> Database:
    """With `synced`, a commit survives a power cut; without, only the death of the process."""
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, connect_args={"timeout": LOCK_WAIT_SECONDS}, **_ENGINE_OPTIONS)
    pragmas = ["journal_mode = WAL", "temp_store = MEMORY"]
    # secure_delete overwrites a purged key, which would otherwise linger in a free part of its page.
    pragmas += ["synchronous = FULL", "secure_delete = ON"] if synced else ["synchronous = NORMAL"]
    _on_connect(engine, [f"PRAGMA {pragma}" for pragma in pragmas])
    return Database(engine)


def connect_postgresql(url: str, *, synced: bool) -> Database:
    """`synced` is as for SQLite. A stricter `synchronous_commit` of the server's own is left alone."""
    address = make_url(url).set(drivername="postgresql+psycopg")
    defaults = {"connect_timeout": str(CONNECT_WAIT_SECONDS), "application_name": "varstack"}
    engine = create_engine(address.set(query={**defaults, **address.query}), **_ENGINE_OPTIONS)
    durability = (
        "SELECT set_config('synchronous_commit', 'on', false) "
        "WHERE current_setting('synchronous_commit') = 'off'"
        if synced
        else "SET synchronous_commit = off"
    )
    _on_connect(engine, [durability, f"SET lock_timeout = '{LOCK_WAIT_SECONDS}s'"])
    return Database(engine)


def in_batches(names: Collection[T]) -> Iterator[list[T]]:
    """Lists short enough for an `IN (...)`. None for no names."""
    listed = list(names)
    return (
        listed[start : start + MAX_NAMES_PER_QUERY] for start in range(0, len(listed), MAX_NAMES_PER_QUERY)
    )


def _on_connect(engine: Engine, statements: list[str]) -> None:
    @event.listens_for(engine, "connect")
    def prepare(connection: Any, _record: object) -> None:
        for statement in statements:
            connection.execute(statement).close()
        connection.commit()


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except _OUTAGES as failure:
        cause = str(getattr(failure, "orig", failure)).partition("\n")[0]
        log.error("the database is unavailable: %s", cause)
        raise UnavailableError(cause) from None
