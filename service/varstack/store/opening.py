"""Opening the store: connect, migrate, and check that the keys fit the data."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext

from sqlalchemy import exc, inspect, select

from varstack.caching import Cache
from varstack.settings import Settings, SetupError
from varstack.store.crypto.installation import install, is_installed, unlock
from varstack.store.crypto.key_file import confirm_first_key, first_keyring, generated_keys_file, load_keyring
from varstack.store.database import data_folder
from varstack.store.database.connections import (
    Database,
    UnavailableError,
    connect_postgresql,
    connect_sqlite,
    first_line,
)
from varstack.store.database.data_folder import READS_FILE, STATE_FILE
from varstack.store.migrating import migrate
from varstack.store.read_log import read_tables
from varstack.store.read_log.recording import ReadLog
from varstack.store.store import Store


def open_store(settings: Settings, *, create: bool = True) -> Store:
    """Open the store, or raise SetupError. Any number of processes may do this at once.

    Without `create`, an empty database is refused: an operator's command was run in the wrong place.
    """
    if not create:
        require_data(settings)
    with setting_up(settings), databases(settings) as (state, reads):
        # One transaction, so that a start with the wrong key leaves even the tables as they were.
        with state.transaction() as connection:
            migrate(connection, "state")
            if is_installed(connection):
                confirm_first_key(settings)
                keyring = load_keyring(settings)
            else:
                _refuse_if_lost(settings, reads)
                keyring = first_keyring(settings)
                install(connection, keyring)
            signer = unlock(connection, keyring)
        confirm_first_key(settings)
        with reads.transaction() as connection:
            migrate(connection, "reads")
    return Store(state, ReadLog(reads), load_keyring(settings), signer, settings, Cache(settings.cache_bytes))


def require_data(settings: Settings) -> None:
    """Raises SetupError if there is no database yet, and makes none."""
    try:
        exists = bool(settings.database_url) or (settings.data_dir / STATE_FILE).exists()
    except OSError as failure:
        raise SetupError(f"The data folder {settings.data_dir} cannot be used: {failure.strerror}.") from None
    if exists:
        with databases(settings) as (state, _), state.snapshot() as connection:
            exists = is_installed(connection)
    if not exists:
        place = "that PostgreSQL database" if settings.database_url else settings.data_dir
        raise SetupError(
            f"There is no varstack data in {place}. "
            "Set VARSTACK_DATA_DIR or VARSTACK_DATABASE_URL as they are for the service."
        )


def setting_up(settings: Settings) -> AbstractContextManager[None]:
    """Within it, the SQLite files exist, and no other process is making them or their key."""
    return nullcontext() if settings.database_url else data_folder.holding(settings.data_dir)


@contextmanager
def databases(settings: Settings) -> Iterator[tuple[Database, Database]]:
    """The database of the state, and that of the read log. Their failures become SetupErrors."""
    state, reads = _connect(settings)
    with closing(state), closing(reads), explaining_failures():
        yield state, reads


@contextmanager
def explaining_failures() -> Iterator[None]:
    """Turn a database's failure into a SetupError. The operator may be told the database's own words."""
    try:
        yield
    except UnavailableError as failure:
        raise SetupError(failure.cause) from None
    except exc.DBAPIError as failure:
        raise SetupError(f"The database cannot be used: {first_line(failure)}") from None


def _connect(settings: Settings) -> tuple[Database, Database]:
    if not (url := settings.database_url):
        state, reads = settings.data_dir / STATE_FILE, settings.data_dir / READS_FILE
        return connect_sqlite(state, synced=True), connect_sqlite(reads, synced=False)
    try:
        return connect_postgresql(url, synced=True), connect_postgresql(url, synced=False)
    except ValueError:
        raise SetupError(
            "VARSTACK_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:PORT/NAME."
        ) from None


def _refuse_if_lost(settings: Settings, reads: Database) -> None:
    """Starting afresh would hide the loss, and give out its revision numbers again."""
    keys = generated_keys_file(settings)
    if keys and keys.exists():
        remains = f"the key file {keys}"
    elif _has_reads(reads):
        remains = "the read log"
    else:
        return
    raise SetupError(
        f"The database is empty, but {remains} shows that there was one. Put it back, or run "
        "`varstack restore FILE`. To start afresh, use an empty data folder or database."
    )


def _has_reads(reads: Database) -> bool:
    table = read_tables.reads
    with reads.snapshot() as connection:
        return inspect(connection).has_table(table.name) and bool(
            connection.execute(select(table.c.id).limit(1)).first()
        )
