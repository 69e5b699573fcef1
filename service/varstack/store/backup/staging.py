"""A backup as a store of its own, in a temporary folder, where it can be checked before it is used.

The rows go into tables as they were when the backup was taken, and are migrated from there.
"""

import base64
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import JSON, Connection, LargeBinary, MetaData, Table, exc, insert

from varstack.settings import Settings, SetupError
from varstack.store.audit.verification import verify_chain
from varstack.store.backup.file_format import BackupSection, DamagedBackupError, Header, read_body
from varstack.store.backup.taking import LARGE_ROWS_PER_BATCH, ROWS_PER_BATCH
from varstack.store.crypto.installation import unlock
from varstack.store.crypto.key_file import load_keyring
from varstack.store.database.connections import Database, UnavailableError, connect_sqlite
from varstack.store.database.fence import known_versions
from varstack.store.migrating import SCHEMAS, migrate
from varstack.store.read_log.recording import ReadLog
from varstack.store.state.tables import Document
from varstack.store.store import Store


@contextmanager
def staged(path: Path, header: Header, settings: Settings) -> Iterator[Store]:
    """Open a backup. Raises SetupError unless the keys fit, the file is whole and its chain is valid."""
    if any(header.schemas.get(schema) not in known_versions(schema) for schema in SCHEMAS):
        raise SetupError("The backup has the tables of a newer varstack. Upgrade this one.")
    keyring = load_keyring(settings)
    for key_id in header.key_ids:
        keyring.require(key_id)
    with (
        TemporaryDirectory(prefix="varstack-restore-") as folder,
        closing(connect_sqlite(Path(folder, "state.db"), synced=False)) as state,
        closing(connect_sqlite(Path(folder, "reads.db"), synced=False)) as reads,
    ):
        try:
            _load(path, header, state, reads)
        except UnavailableError as failure:
            raise SetupError(
                f"The backup cannot be unpacked in {folder}. Set TMPDIR to a folder with room. "
                + failure.cause
            ) from None
        with state.snapshot() as connection:
            store = Store(state, ReadLog(reads), keyring, unlock(connection, keyring), settings)
        if tampered := verify_chain(store).tampered:
            raise DamagedBackupError(f"its audit chain fails from revision {tampered}")
        yield store


def _load(path: Path, header: Header, state: Database, reads: Database) -> None:
    with state.transaction() as stored, reads.transaction() as read_log:
        connections = {"state": stored, "reads": read_log}
        for schema, connection in connections.items():
            migrate(connection, schema, header.schemas[schema])
        try:
            _insert(read_body(path), connections)
        except (exc.StatementError, exc.NoSuchTableError, KeyError, ValueError, TypeError) as failure:
            if isinstance(failure, exc.OperationalError):
                raise
            raise DamagedBackupError("its rows don't fit its tables") from None
        for schema, connection in connections.items():
            migrate(connection, schema)


def _insert(body: Iterable[BackupSection | list[Any]], connections: Mapping[str, Connection]) -> None:
    loader = None
    for item in body:
        if isinstance(item, BackupSection):
            if loader:
                loader.flush()
            loader = _TableLoader(connections[item.schema], item)
        elif loader:
            loader.add(item)
    if loader:
        loader.flush()


class _TableLoader:
    def __init__(self, connection: Connection, section: BackupSection) -> None:
        self._connection = connection
        self._columns = section.columns
        self._table = Table(section.table, MetaData(), autoload_with=connection)
        for column in self._table.c:
            if isinstance(column.type, JSON):
                # As reflected, it would store None as JSON's null.
                column.type = Document
        self._binary = [name for name in self._columns if isinstance(self._table.c[name].type, LargeBinary)]
        self._rows: list[dict[str, Any]] = []

    def add(self, values: list[Any]) -> None:
        row = dict(zip(self._columns, values, strict=True))
        for name in self._binary:
            if row[name] is not None:
                row[name] = base64.b64decode(row[name], validate=True)
        self._rows.append(row)
        if len(self._rows) >= (LARGE_ROWS_PER_BATCH if self._binary else ROWS_PER_BATCH):
            self.flush()

    def flush(self) -> None:
        if self._rows:
            self._connection.execute(insert(self._table), self._rows)
        self._rows = []
