"""A connection to PostgreSQL that may lead through a pooler, such as PgBouncer.

A pooler accepts a connection at once, and makes a statement wait for a free server. In transaction mode each
transaction may get another one, so nothing may be left on a session: no setting, and no prepared statement.
"""

from collections.abc import Sequence
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus


class PostgreSQLConnection(psycopg.Connection[Any]):
    """Behind a pooler, a statement outside a transaction gets `patience` seconds, or once `haste`."""

    is_pooled = True
    patience: float | None = None
    haste: float | None = None

    def set_up(self, session_settings: Sequence[str], connect_seconds: float, patience: float) -> None:
        self.autocommit, self.haste = True, connect_seconds
        # A pooler makes up the process id that it greets a client with.
        server = self.execute("SELECT pg_backend_pid()").fetchone()
        self.is_pooled = server != (self.info.backend_pid,)
        if self.is_pooled:
            self.prepare_threshold, self.patience = None, patience
        else:
            for statement in session_settings:
                self.execute(statement).close()

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        if self.is_pooled and self.pgconn.transaction_status == TransactionStatus.IDLE:
            options["timeout"], self.haste = self.haste or self.patience, None
        try:
            return super().wait(gen, *arguments, **options)
        except psycopg.errors._WaitTimeout:
            self.close()
            raise psycopg.errors.ConnectionTimeout("the pooler gave no server in time") from None
