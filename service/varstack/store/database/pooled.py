"""A connection to PostgreSQL that may lead through a pooler, such as PgBouncer.

A pooler accepts a connection at once, and makes a statement wait for a free server. In transaction mode each
transaction may get another one, so nothing may be left on a session: no setting, and no prepared statement.
"""

from collections.abc import Sequence
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus


class PostgreSQLConnection(psycopg.Connection[Any]):
    """A connection that can time out while it waits for a pooler.

    There, a statement outside a transaction gets `timeout` seconds, or `next_timeout` once.
    """

    is_pooled = True
    timeout: float | None = None
    next_timeout: float | None = None

    def set_up(self, session_settings: Sequence[str], connect_seconds: float, timeout: float) -> None:
        self.autocommit, self.next_timeout = True, connect_seconds
        # A pooler makes up the process id that it greets a client with.
        server = self.execute("SELECT pg_backend_pid()").fetchone()
        self.is_pooled = server != (self.info.backend_pid,)
        if self.is_pooled:
            self.prepare_threshold, self.timeout = None, timeout
        else:
            for statement in session_settings:
                self.execute(statement).close()

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        if self.is_pooled and self.pgconn.transaction_status == TransactionStatus.IDLE:
            options["timeout"], self.next_timeout = self.next_timeout or self.timeout, None
        try:
            return super().wait(gen, *arguments, **options)
        except psycopg.errors._WaitTimeout:
            self.close()
            raise psycopg.errors.ConnectionTimeout("the pooler gave no server in time") from None
