"""The open store: its databases, its keys, and what a process keeps of its content."""

import logging
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from varstack.caching import Cache
from varstack.engine.limits import Limits
from varstack.scheduler import pause
from varstack.settings import Settings
from varstack.store.audit.chain import Signer
from varstack.store.crypto.keyring import Keyring, Sealed
from varstack.store.database.connections import AnyRow, Database, UnavailableError
from varstack.store.database.fence import require_own_tables
from varstack.store.read_log.recording import ReadLog
from varstack.store.runs.stale_outputs import StaleOutputs
from varstack.store.state.journal import HEAD_ROW, Head, Journal

log = logging.getLogger(__name__)

__all__ = ["Head", "Store"]


@dataclass(frozen=True)
class Store:
    database: Database
    read_log: ReadLog
    keyring: Keyring
    signer: Signer
    settings: Settings
    cache: Cache[Hashable, Any] = field(default_factory=lambda: Cache(0))

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.database, self.cache)

    @cached_property
    def stale_outputs(self) -> StaleOutputs:
        return StaleOutputs(self.database)

    @cached_property
    def limits(self) -> Limits:
        return replace(self.settings.limits, pause=pause)

    def head(self) -> Head:
        """The head as of some moment after the call began, so every write acknowledged before it is seen."""
        return self.journal.head()

    def check_ready(self) -> None:
        """Raises UnavailableError unless the database answers and this process can write to it."""
        self.head()
        self.check_head(self.database.rows(HEAD_ROW)[0])

    def check_head(self, head: AnyRow) -> None:
        """Raises UnavailableError unless this process may write after `head`, a row of `HEAD_ROW`."""
        require_own_tables(head.tables_version)
        self.keyring.require(head.key_id)
        if head.signature != self.signer.head(head.link):
            cause = (
                "The head of the audit chain is not signed by this installation. If another's backup was "
                "restored, restart the service. If not, the database was tampered with: restore a backup."
            )
            log.error(cause)
            raise UnavailableError(cause)

    def unseal(self, row: AnyRow, place: str) -> bytes:
        """The plain text of a row that has the columns of `sealed`."""
        return self.keyring.unseal(Sealed(row.key_id, row.wrapped_key, row.ciphertext), place)

    def drop_idle_connections(self) -> None:
        self.database.drop_idle(keep=1)
        self.read_log.database.drop_idle(keep=0)

    def close(self) -> None:
        self.database.close()
        self.read_log.database.close()
