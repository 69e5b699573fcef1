"""Connections to SQLite or PostgreSQL, and what becomes of their failures."""

import logging
import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Executable,
    PoolProxiedConnection,
    QueuePool,
    Row,
    Select,
    Table,
    create_engine,
    event,
    exc,
    text,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import ExceptionContext

from varstack.model.refusals import Code, RefusalError

T = TypeVar("T")
AnyRow = Row[*tuple[Any, ...]]
log = logging.getLogger(__name__)

LOCK_WAIT_SECONDS = 30
CONNECT_WAIT_SECONDS = 5
_LOCK_POLL_SECONDS = 0.02
# How long a replica that froze or vanished may keep the head lock from the others.
ABANDONED_TRANSACTION_SECONDS = 120
# Both databases bound the number of parameters in a statement.
MAX_NAMES_PER_QUERY = 5000
# A checkpoint syncs, so the read log has one every 40 MB, not every 4.
_UNSYNCED_PAGES = 10_000
_OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)
# PostgreSQL's state for a write to a server that is, or has become, a standby.
_READ_ONLY = "25006"
_POSTGRESQL_DEFAULTS = {
    "application_name": "varstack",
    "connect_timeout": str(CONNECT_WAIT_SECONDS),
    # Without these, a request to a server that vanished from the network would wait for many minutes.
    "keepalives_idle": "10",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
}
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
    """The data can't be used just now. `cause` is a sentence for the operator, not for the caller."""

    def __init__(self, cause: str, timed_out: bool = False) -> None:
        super().__init__(Code.UNAVAILABLE, "The database is unavailable. Try again shortly.")
        self.cause = cause
        self.timed_out = timed_out


class Database:
    def __init__(self, engine: Engine, begin_writing: str = "BEGIN IMMEDIATE") -> None:
        self.engine = engine
        self.is_sqlite = engine.dialect.name == "sqlite"
        self.begin_writing = begin_writing
        self.is_pooled = False
        self.before_closing: list[Callable[[], None]] = []
        # What a process remembers of the content may be untrue of a database that it reached anew.
        self.connections_made = 0
        event.listen(engine, "connect", self._count_connection)

    def rows(self, query: Executable, parameters: Mapping[str, Any] | None = None) -> Sequence[AnyRow]:
        with _outages():
            try:
                return self._rows(query, parameters)
            except exc.DBAPIError as failure:
                if not _was_dead(failure):
                    raise
                # The server restarted since this connection was last used.
                return self._rows(query, parameters)

    def first(self, query: Executable, parameters: Mapping[str, Any] | None = None) -> AnyRow | None:
        return next(iter(self.rows(query, parameters)), None)

    def transaction(self) -> AbstractContextManager[Connection]:
        """A transaction that commits at the end of the block, and rolls back if it raises."""
        return self._begun(self.begin_writing)

    @contextmanager
    def locking(self, query: Select[*tuple[Any, ...]]) -> Iterator[tuple[Connection, AnyRow]]:
        """A transaction that has locked the query's one row.

        Behind a pooler it waits outside a transaction. Else the waiters could take every server, while the
        lock's holder needs one more to read with.
        """
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while time.monotonic() < deadline:
            with self.transaction() as connection:
                if row := connection.execute(query.with_for_update(skip_locked=self.is_pooled)).first():
                    yield connection, row
                    return
            time.sleep(_LOCK_POLL_SECONDS)
        log.error("the database is unavailable: a lock was not given up")
        raise UnavailableError(f"Another write kept the database locked for {LOCK_WAIT_SECONDS} seconds.")

    def snapshot(self) -> AbstractContextManager[Connection]:
        """A reading transaction: every query sees what the first one saw, and no writer waits."""
        return self._begun("BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def erase_old_pages(self) -> None:
        """Empty SQLite's write-ahead log, which still has the pages as they were before a change."""
        if self.is_sqlite:
            self.rows(text("PRAGMA wal_checkpoint(TRUNCATE)"))

    def upsert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that has the `on_conflict_` methods."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def close(self) -> None:
        """Drop every connection, as must be done before a fork. The next use opens new ones."""
        for close in self.before_closing:
            close()
        self.engine.dispose()

    def shorten_next_timeout(self, connection: PoolProxiedConnection) -> None:
        """Bound the next statement like connecting: it is quick, so any wait is for a pooler's server."""
        if self.is_pooled:
            connection.driver_connection.next_timeout = CONNECT_WAIT_SECONDS  # type: ignore[union-attr]

    def drop_idle(self, keep: int) -> None:
        """Drop idle connections if more than `keep` are. In session mode each holds a pooler's server."""
        pool = self.engine.pool
        if self.is_pooled and isinstance(pool, QueuePool) and pool.checkedin() > keep:
            pool.dispose()

    @contextmanager
    def _begun(self, begin: str) -> Iterator[Connection]:
        with _outages(), self.engine.connect() as connection:
            try:
                self.shorten_next_timeout(connection.connection)
                connection.exec_driver_sql(begin)
            except exc.DBAPIError as failure:
                if not _was_dead(failure):
                    raise
                connection.rollback()
                connection.exec_driver_sql(begin)
            yield connection
            connection.commit()

    def _count_connection(self, connection: object, _record: object) -> None:
        self.is_pooled = getattr(connection, "is_pooled", False)
        self.connections_made += 1

    def _rows(self, query: Executable, parameters: Mapping[str, Any] | None) -> Sequence[AnyRow]:
        with self.engine.connect() as connection:
            return connection.execute(query, parameters).all()


def connect_sqlite(path: Path, *, synced: bool) -> Database:
    """Open a SQLite file. With `synced` a commit survives a power cut; without, only the process's death."""
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, connect_args={"timeout": LOCK_WAIT_SECONDS}, **_ENGINE_OPTIONS)
    pragmas = ["journal_mode = WAL", "temp_store = MEMORY"]
    # secure_delete overwrites a purged key, which would otherwise linger in a free part of its page.
    # fullfsync is for macOS, whose fsync stops at the drive's cache.
    durable = ["synchronous = FULL", "fullfsync = ON", "secure_delete = ON"]
    pragmas += durable if synced else ["synchronous = NORMAL", f"wal_autocheckpoint = {_UNSYNCED_PAGES}"]
    _on_connect(engine, [f"PRAGMA {pragma}" for pragma in pragmas])
    return Database(engine)


def connect_postgresql(url: str, *, synced: bool) -> Database:
    """Connect to PostgreSQL. `synced` is as for SQLite, and never weakens the server's own setting."""
    parameters = {**_POSTGRESQL_DEFAULTS, **_libpq_parameters(url), "client_encoding": "UTF8"}
    engine = create_engine("postgresql+psycopg://", connect_args=parameters, **_ENGINE_OPTIONS)
    event.listen(engine, "handle_error", _leave_standby)

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: object, _record: object, arguments: list[Any], options: dict[str, Any]) -> Any:
        # Imported here, since SQLite needs no driver.
        from varstack.store.database.pooled import PostgreSQLConnection

        connection = PostgreSQLConnection.connect(*arguments, **options)
        try:
            if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
                advice = "Make one with `createdb --encoding UTF8 --template template0`."
                raise UnavailableError(f"The database's encoding is {encoding}, and must be UTF8. {advice}")
            connection.set_up(_settings(synced, local=False), CONNECT_WAIT_SECONDS, LOCK_WAIT_SECONDS)
        except BaseException:
            connection.close()
            raise
        return connection

    # Each transaction has them too, since behind a pooler its session is anyone's.
    return Database(
        engine, "; ".join(["BEGIN ISOLATION LEVEL READ COMMITTED", *_settings(synced, local=True)])
    )


def _libpq_parameters(url: str) -> dict[str, Any]:
    """The URL as libpq reads it, but that its password may have a bare "/" or "%". Raises ValueError."""
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    rest = re.sub(
        r"^([^:/@]*:)([^@?]*)@",
        lambda part: f"{part[1]}{quote(unquote(part[2]), '')}@",
        url.partition("://")[2],
    )
    try:
        return conninfo_to_dict(f"postgresql://{rest}")
    except ProgrammingError:
        raise ValueError("libpq's message would quote the password") from None


def _settings(synced: bool, local: bool) -> list[str]:
    scope = "LOCAL" if local else "SESSION"
    return [
        f"SET {scope} lock_timeout = '{LOCK_WAIT_SECONDS}s'",
        f"SET {scope} idle_in_transaction_session_timeout = '{ABANDONED_TRANSACTION_SECONDS}s'",
        f"SELECT set_config('synchronous_commit', 'on', {local}) "
        "WHERE current_setting('synchronous_commit') = 'off'"
        if synced
        else f"SET {scope} synchronous_commit = off",
    ]


def in_batches(names: Collection[T]) -> Iterator[list[T]]:
    """Lists short enough for an `IN (...)`. None for no names."""
    listed = list(names)
    return (
        listed[start : start + MAX_NAMES_PER_QUERY] for start in range(0, len(listed), MAX_NAMES_PER_QUERY)
    )


def first_line(failure: Exception) -> str:
    """The first line of the driver's message. Later lines may quote a row."""
    return str(getattr(failure, "orig", failure)).partition("\n")[0]


def unavailable(failure: Exception) -> UnavailableError:
    """Log an outage, which the driver or SQLAlchemy raised, and give the refusal for it."""
    original = getattr(failure, "orig", failure)
    log.error(
        "the database is unavailable: %s", getattr(original, "sqlite_errorname", type(original).__name__)
    )
    return UnavailableError(f"The database cannot be used: {first_line(failure)}", timed_out(original))


def timed_out(failure: object) -> bool:
    """Whether the driver gave up waiting for a server. Trying again would only wait as long again."""
    return type(failure).__name__ == "ConnectionTimeout"


def _was_dead(failure: exc.DBAPIError) -> bool:
    return failure.connection_invalidated and not timed_out(failure.orig)


def _leave_standby(context: ExceptionContext) -> None:
    """After a failover, only a new connection finds the new primary."""
    if getattr(context.original_exception, "sqlstate", None) == _READ_ONLY:
        context.is_disconnect = True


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
    except (exc.DBAPIError, exc.TimeoutError) as failure:
        if not (isinstance(failure, _OUTAGES) or failure.connection_invalidated):
            raise
        raise unavailable(failure) from None
