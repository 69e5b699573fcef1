"""Taking a backup of both databases while the service runs."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, LargeBinary, Table, select

from varstack.settings import Settings, SetupError
from varstack.store import durable_file
from varstack.store.backup.file_format import FORMAT, BackupSection, Header, is_backup, write_backup
from varstack.store.crypto.installation import keys_in_use
from varstack.store.database.connections import AnyRow
from varstack.store.migrating import SCHEMAS, require_current
from varstack.store.opening import databases, require_data
from varstack.store.state import tables

ROWS_PER_BATCH = 1000
# A row of ciphertext may be a whole module.
LARGE_ROWS_PER_BATCH = 16
SIGN_INS = (tables.sessions, tables.pending_logins)


def take_backup(settings: Settings, path: Path) -> Header:
    """Write a backup. It changes nothing in the databases, blocks no request, and decrypts nothing."""
    require_data(settings)
    try:
        _refuse_to_overwrite(path)
        with (
            databases(settings) as (state, reads),
            reads.snapshot() as read_log,
            state.snapshot() as stored,
            durable_file.replacing(path) as file,
        ):
            # A snapshot begins with its first query. The read log's is first, so that every read
            # in the backup is of a revision in the backup.
            connections = {"reads": read_log, "state": stored}
            schemas = {name: require_current(connection, name) for name, connection in connections.items()}
            revision = stored.execute(select(tables.head.c.revision)).scalar_one()
            header = Header(FORMAT, datetime.now(UTC), revision, schemas, keys_in_use(stored))
            write_backup(file, header, _body(connections))
    except OSError as failure:
        raise SetupError(f"The backup cannot be written to {path}: {failure.strerror}.") from None
    return header


def lasting_tables(schema: str) -> list[Table]:
    """The tables to back up. Sign-ins are left out: they are short-lived, and not in the chain."""
    return [table for table in SCHEMAS[schema].sorted_tables if table not in SIGN_INS]


def batches_of(connection: Connection, table: Table) -> Iterator[Sequence[AnyRow]]:
    """All its rows, by primary key, with only one batch in memory."""
    is_large = any(isinstance(column.type, LargeBinary) for column in table.c)
    size = LARGE_ROWS_PER_BATCH if is_large else ROWS_PER_BATCH
    query = select(table).order_by(*table.primary_key).execution_options(yield_per=size)
    with connection.execute(query) as rows:
        yield from rows.partitions(size)


def _refuse_to_overwrite(path: Path) -> None:
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or is_backup(path))):
        raise SetupError(f"{path} exists and is not a backup, so it is left alone. Name another file.")


def _body(connections: Mapping[str, Connection]) -> Iterator[BackupSection | tuple[Any, ...]]:
    for schema, connection in connections.items():
        for table in lasting_tables(schema):
            yield BackupSection(schema, str(table.name), [str(column.name) for column in table.c])
            for batch in batches_of(connection, table):
                yield from map(tuple, batch)
