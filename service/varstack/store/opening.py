"""Opening the store: connect, migrate, and check that the keys fit the data."""

import os
from dataclasses import asdict
from pathlib import Path

from sqlalchemy import Connection, exc, insert, select

from varstack.settings import Settings, SetupError
from varstack.store import tables
from varstack.store.chain import GENESIS, Signer
from varstack.store.database import Database, UnavailableError, connect_postgresql, connect_sqlite
from varstack.store.key_file import load_keyring
from varstack.store.keyring import KEY_BYTES, Keyring, Sealed
from varstack.store.migrating import migrate
from varstack.store.read_log import ReadLog
from varstack.store.store import Store

STATE_FILE = "varstack.db"
READS_FILE = "reads.db"
_SECRET_PLACE = "installation"


def open_store(settings: Settings) -> Store:
    """Raises SetupError if it can't be opened. Any number of processes may do this at once."""
    state, reads = connect(settings)
    try:
        with reads.transaction() as connection:
            migrate(connection, "reads")
        with state.transaction() as connection:
            migrate(connection, "state")
            keyring, signer = _unlock(connection, settings)
    except UnavailableError as failure:
        raise SetupError(f"The database cannot be opened: {failure.cause}") from None
    except exc.DBAPIError as failure:
        raise SetupError(f"The database cannot be opened: {failure.orig}") from None
    finally:
        state.close()
        reads.close()
    return Store(state, ReadLog(reads), keyring, signer, settings.limits)


def connect(settings: Settings) -> tuple[Database, Database]:
    """The database of the state, and that of the read log."""
    if settings.database_url:
        try:
            url = settings.database_url
            return connect_postgresql(url, synced=True), connect_postgresql(url, synced=False)
        except (exc.ArgumentError, ValueError):
            raise SetupError(
                "VARSTACK_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:PORT/NAME."
            ) from None
    state, reads = _private_files(settings.data_dir, STATE_FILE, READS_FILE)
    return connect_sqlite(state, synced=True), connect_sqlite(reads, synced=False)


def _private_files(folder: Path, *names: str) -> list[Path]:
    paths = [folder / name for name in names]
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_uid == os.geteuid():
            folder.chmod(0o700)
        for path in paths:
            # Closing any descriptor of a file drops the locks that SQLite holds on it in this process.
            if not path.exists():
                path.touch(mode=0o600)
    except OSError as failure:
        raise SetupError(
            f"The data folder {folder} cannot be used: {failure.strerror}. Set VARSTACK_DATA_DIR."
        ) from None
    return paths


def _unlock(connection: Connection, settings: Settings) -> tuple[Keyring, Signer]:
    sealed = tables.sealed
    row = connection.execute(select(sealed).where(sealed.c.revision == 0)).first()
    keyring = load_keyring(settings, has_data=row is not None)
    if row is None:
        return keyring, _install(connection, keyring)
    for key_id in connection.scalars(
        select(sealed.c.key_id).where(sealed.c.key_id.is_not(None)).union(select(tables.head.c.key_id))
    ):
        keyring.require(key_id)
    return keyring, Signer(keyring.unseal(Sealed(row.key_id, row.wrapped_key, row.ciphertext), _SECRET_PLACE))


def _install(connection: Connection, keyring: Keyring) -> Signer:
    """Make the installation's secret and the head of an empty chain."""
    secret = os.urandom(KEY_BYTES)
    signer = Signer(secret)
    sealed = keyring.seal(keyring.newest_id, secret, _SECRET_PLACE)
    connection.execute(insert(tables.sealed), {"revision": 0, "slot": 0, **asdict(sealed)})
    head = {"id": 1, "revision": 0, "at": 0, "link": GENESIS, "signature": signer.head(GENESIS)}
    connection.execute(insert(tables.head), {**head, "last_purge": 0, "key_id": sealed.key_id})
    return signer
