"""The open store: its databases, its keys, and what a process keeps of its content."""

import logging
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import select

from varstack.caching import Cache
from varstack.engine.limits import MB, Limits
from varstack.engine.module.module import Module
from varstack.model.modules.versions import ModuleVersion
from varstack.model.sets.variable_set import VariableSet
from varstack.settings import Settings
from varstack.store.audit.chain import Signer
from varstack.store.crypto.keyring import Keyring, Sealed
from varstack.store.database.combining import Combiner
from varstack.store.database.connections import AnyRow, Database, UnavailableError
from varstack.store.database.direct import DirectConnection, Statement
from varstack.store.read_log.recording import ReadLog
from varstack.store.state import tables

log = logging.getLogger(__name__)

# Weighed as bytes of stored text, which take some tens of times as much memory once parsed.
MODULE_CACHE_BYTES = 16 * MB
SET_CACHE_BYTES = 16 * MB
_HEAD = select(tables.head.c.revision, tables.head.c.last_purge, tables.head.c.next_expiry)


class Head(NamedTuple):
    """`next_expiry` is in microseconds since the epoch."""

    revision: int
    last_purge: int
    next_expiry: int | None = None


@dataclass(frozen=True)
class Store:
    database: Database
    read_log: ReadLog
    keyring: Keyring
    signer: Signer
    settings: Settings
    modules: Cache[tuple[ModuleVersion, str], Module] = field(
        default_factory=lambda: Cache(MODULE_CACHE_BYTES)
    )
    sets: Cache[tuple[str, str, int], VariableSet] = field(default_factory=lambda: Cache(SET_CACHE_BYTES))

    @property
    def limits(self) -> Limits:
        return self.settings.limits

    def head(self) -> Head:
        """As of some moment after the call began, so every write acknowledged before it is seen."""
        return self._heads.submit(None)

    @cached_property
    def _heads(self) -> Combiner[None, Head]:
        line, query = DirectConnection(self.database), Statement(self.database, _HEAD)
        return Combiner(lambda _: Head(*line.first(query)))

    def check_ready(self) -> None:
        """Raises UnavailableError unless the database answers and this process can write to it."""
        self.check_head(self.database.rows(select(tables.head))[0])

    def check_head(self, head: AnyRow) -> None:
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

    def close(self) -> None:
        self.database.close()
        self.read_log.database.close()
