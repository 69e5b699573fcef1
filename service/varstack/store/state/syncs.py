"""Each repository's last sync. It takes no revision, since a sync that changes nothing counts too."""

import msgspec
from sqlalchemy import delete, insert, select

from varstack.model.changes.syncs import SyncRecord, SyncWrite
from varstack.store.database.connections import AnyRow
from varstack.store.state.tables import syncs
from varstack.store.state.transaction import Transaction
from varstack.store.store import Store


def last_sync(store: Store, managed_by: str) -> SyncRecord | None:
    return _record(store.database.first(select(syncs).where(syncs.c.managed_by == managed_by)))


def save_sync(transaction: Transaction, write: SyncWrite) -> None:
    """Raises RefusalError unless it follows the last one."""
    connection, own = transaction.connection, syncs.c.managed_by == write.managed_by
    write.check_follows(_record(connection.execute(select(syncs).where(own)).first()))
    connection.execute(delete(syncs).where(own))
    row = {"managed_by": write.managed_by, "record": msgspec.to_builtins(write.record)}
    connection.execute(insert(syncs), row)


def _record(row: AnyRow | None) -> SyncRecord | None:
    return msgspec.convert(row.record, SyncRecord) if row else None
