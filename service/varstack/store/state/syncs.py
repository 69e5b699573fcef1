"""Each repository's last sync. It takes no revision, since a sync that changes nothing counts too."""

import msgspec
from sqlalchemy import Connection, delete, insert, select

from varstack.model.repositories.records import Repositories, SyncRecord, SyncWrite
from varstack.store.database.connections import AnyRow
from varstack.store.state.tables import revision_commits, syncs
from varstack.store.state.transaction import Transaction
from varstack.store.store import Store


def last_sync(store: Store, managed_by: str) -> SyncRecord | None:
    return _record(store.database.first(select(syncs).where(syncs.c.managed_by == managed_by)))


def all_repositories(store: Store) -> Repositories:
    rows = store.database.rows(select(syncs).order_by(syncs.c.managed_by))
    return Repositories({row.managed_by: msgspec.convert(row.record, SyncRecord) for row in rows})


def save_sync(transaction: Transaction, write: SyncWrite, makes_revision: bool) -> None:
    """Save it, if it follows the last one. A first sync that changes nothing leaves no record."""
    connection = transaction.connection
    last = _locked_record(connection, write.managed_by)
    write.check_follows(last)
    if not (last or makes_revision):
        return
    revision = transaction.stamp.revision if makes_revision else transaction.head.revision
    _replace(connection, write.managed_by, msgspec.structs.replace(write.record, revision=revision))
    if makes_revision and write.record.commit:
        connection.execute(insert(revision_commits), {"revision": revision, "commit_id": write.record.commit})
    for address in write.taken_from:
        if other := _locked_record(connection, address):
            _replace(connection, address, other.without(write.record, write.taken_settings))


def _locked_record(connection: Connection, managed_by: str) -> SyncRecord | None:
    return _record(connection.execute(select(syncs).where(syncs.c.managed_by == managed_by)).first())


def _replace(connection: Connection, managed_by: str, record: SyncRecord) -> None:
    connection.execute(delete(syncs).where(syncs.c.managed_by == managed_by))
    connection.execute(insert(syncs), {"managed_by": managed_by, "record": msgspec.to_builtins(record)})


def _record(row: AnyRow | None) -> SyncRecord | None:
    return msgspec.convert(row.record, SyncRecord) if row else None
