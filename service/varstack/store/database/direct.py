"""The few statements that every fetch runs, sent straight to the driver.

SQLAlchemy's work for each execution would take longer than all the rest of a fetch.
"""

import select
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from sqlalchemy import ClauseElement, PoolProxiedConnection
from sqlalchemy.sql.compiler import SQLCompiler

from varstack.store.database.connections import Database, timed_out, unavailable

R = TypeVar("R")
Parameters = Mapping[str, Any]


class Statement:
    """A statement compiled once. Its parameters reach the driver as they are, so JSON must be text."""

    def __init__(self, database: Database, statement: ClauseElement) -> None:
        compiled = statement.compile(dialect=database.engine.dialect)
        assert isinstance(compiled, SQLCompiler)
        self.text = compiled.string
        self._order = compiled.positiontup

    def arguments(self, parameters: Parameters) -> Parameters | list[Any]:
        return [parameters[name] for name in self._order] if self._order else parameters


class DirectConnection:
    """A connection that is kept open, for one thread at a time."""

    def __init__(self, database: Database) -> None:
        self._shorten_next_timeout = database.shorten_next_timeout
        self._begin = database.begin_writing
        self._dialect = database.engine.dialect
        self._driver_error = self._dialect.loaded_dbapi.Error
        self._is_remote = not database.is_sqlite
        # A pool of its own never hands back a connection that died while it lay idle.
        self._pool = database.engine.pool.recreate()
        self._connection: PoolProxiedConnection | None = None
        self._cursor: Any = None
        database.before_closing.append(self.close)

    def rows(self, query: Statement, parameters: Parameters | None = None) -> list[Sequence[Any]]:
        """Run a query. It changes nothing, so it is sent again if the connection turns out to be dead."""
        arguments = (query.arguments(parameters),) if parameters else ()
        rows: list[Sequence[Any]] = self._attempt(
            lambda cursor: cursor.execute(query.text, *arguments).fetchall(), repeatable=True
        )
        return rows

    def write(self, calls: Sequence[tuple[Statement, Parameters]]) -> None:
        """Run statements in one transaction, never twice: one that got no answer may have been committed."""

        def run(cursor: Any) -> None:
            if len(calls) > 1:
                cursor.execute(self._begin)
            for statement, parameters in calls:
                cursor.execute(statement.text, statement.arguments(parameters))
            if len(calls) > 1:
                cursor.execute("COMMIT")

        if self._was_hung_up_on():
            self.close()
        self._attempt(run, repeatable=False)

    def close(self) -> None:
        connection, self._connection, self._cursor = self._connection, None, None
        if connection:
            connection.invalidate()

    def _was_hung_up_on(self) -> bool:
        """Whether the server has sent something, which on an idle connection means that it closed it."""
        if not (self._is_remote and self._cursor):
            return False
        waiting = select.poll()
        waiting.register(self._cursor.connection.fileno(), select.POLLIN)
        return bool(waiting.poll(0))

    def _attempt(self, work: Callable[[Any], R], repeatable: bool) -> R:
        kept = self._cursor is not None
        try:
            if not kept:
                self._connection = self._pool.connect()
                self._cursor = self._connection.cursor()
            assert self._connection, "it has a cursor"
            self._shorten_next_timeout(self._connection)
            return work(self._cursor)
        except self._driver_error as failure:
            dead = kept and self._dialect.is_disconnect(failure, self._cursor.connection, self._cursor)
            self.close()
            if timed_out(failure) or not (dead and repeatable):
                raise unavailable(failure) from None
        return self._attempt(work, repeatable=False)
