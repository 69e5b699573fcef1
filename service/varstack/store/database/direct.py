"""The few statements that every fetch runs, sent straight to the driver.

SQLAlchemy's work for each execution would take longer than all the rest of a fetch.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from sqlalchemy import ClauseElement, PoolProxiedConnection
from sqlalchemy.sql.compiler import SQLCompiler

from varstack.store.database.connections import Database, unavailable

R = TypeVar("R")
Parameters = Mapping[str, Any]


class Statement:
    """Compiled once. Its parameters reach the driver as they are, so JSON must already be text."""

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
        self._begin = database.begin_writing
        self._driver_error = database.engine.dialect.loaded_dbapi.Error
        # A pool of its own never hands back a connection that died while it lay idle.
        self._pool = database.engine.pool.recreate()
        self._connection: PoolProxiedConnection | None = None
        self._cursor: Any = None
        database.before_closing.append(self.close)

    def first(self, query: Statement) -> Sequence[Any]:
        rows: list[Sequence[Any]] = self._attempt(lambda cursor: cursor.execute(query.text).fetchall())
        return rows[0]

    def write(self, calls: Sequence[tuple[Statement, Parameters]]) -> None:
        """In one transaction."""

        def run(cursor: Any) -> None:
            if len(calls) > 1:
                cursor.execute(self._begin)
            for statement, parameters in calls:
                cursor.execute(statement.text, statement.arguments(parameters))
            if len(calls) > 1:
                cursor.execute("COMMIT")

        self._attempt(run)

    def close(self) -> None:
        connection, self._connection, self._cursor = self._connection, None, None
        if connection:
            connection.invalidate()

    def _attempt(self, work: Callable[[Any], R]) -> R:
        """The kept connection may have died since its last use, so a failure is tried once on a new one."""
        if self._cursor:
            try:
                return work(self._cursor)
            except self._driver_error:
                self.close()
        try:
            self._connection = self._pool.connect()
            self._cursor = self._connection.cursor()
            return work(self._cursor)
        except self._driver_error as failure:
            self.close()
            raise unavailable(failure) from None
