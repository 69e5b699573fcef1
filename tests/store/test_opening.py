import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import delete, text, update

from tests.support.api import KEY
from tests.support.operating import fetched, set_size, stock
from tests.support.programs import free_port
from varstack.settings import SetupError, read_settings
from varstack.store import opening
from varstack.store.crypto.keyring import new_key
from varstack.store.migrating import SCHEMAS
from varstack.store.opening import open_store
from varstack.store.state import tables


def opened(**settings):
    return open_store(read_settings({f"VARSTACK_{name}": str(value) for name, value in settings.items()}))


def identity(store):
    return store.signer.token("any")


@pytest.mark.parametrize("schema", SCHEMAS)
def test_the_migrations_make_the_tables_that_the_code_declares(service, schema):
    store, metadata = service.store, SCHEMAS[schema]
    others = {name for other in SCHEMAS.values() if other is not metadata for name in other.tables}
    ignored = others | {f"{name}_version" for name in SCHEMAS}
    options = {"include_name": lambda name, kind, _: not (kind == "table" and name in ignored)}
    with (store.database if schema == "state" else store.read_log.database).snapshot() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []


def test_a_first_start_makes_private_files_and_a_second_reuses_them(tmp_path):
    folder = tmp_path / "data"
    assert identity(opened(DATA_DIR=folder)) == identity(opened(DATA_DIR=folder))
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())}
    assert modes == {
        "data": 0o700,
        "keys": 0o600,
        "varstack.db": 0o600,
        "reads.db": 0o600,
        ".gitignore": 0o600,
    }


def test_first_starts_at_once_agree_on_one_key(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        stores = list(pool.map(lambda _: opened(DATA_DIR=tmp_path), range(4)))
    assert len({identity(store) for store in stores}) == 1


@pytest.mark.parametrize("step", ["install", "confirm_first_key"])
def test_a_first_start_that_was_interrupted_is_finished_by_the_next(tmp_path, monkeypatch, step):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(opening, step, interrupt)
        opened(DATA_DIR=tmp_path)
    assert identity(opened(DATA_DIR=tmp_path)) == identity(opened(DATA_DIR=tmp_path))


def test_a_missing_key_file_stops_the_start_and_no_key_is_made(tmp_path):
    opened(DATA_DIR=tmp_path)
    (tmp_path / "keys").unlink()
    with pytest.raises(SetupError, match=r"key file .* is missing"):
        opened(DATA_DIR=tmp_path)
    assert not list(tmp_path.glob("keys*"))


def test_a_wrong_key_stops_the_start(open_service):
    with pytest.raises(SetupError, match="wasn't given"):
        open_service(VARSTACK_KEYS=new_key())
    open_service()


def test_a_named_key_file_is_never_made(tmp_path):
    with pytest.raises(SetupError, match="cannot be read"):
        opened(DATA_DIR=tmp_path, KEYS_FILE=tmp_path / "mine")
    assert not (tmp_path / "mine").exists()


def test_a_lost_database_beside_its_key_stops_every_start(tmp_path):
    opened(DATA_DIR=tmp_path)
    key = (tmp_path / "keys").read_text()
    (tmp_path / "varstack.db").unlink()
    for _ in range(2):
        with pytest.raises(SetupError, match=r"key file .* shows that there was one"):
            opened(DATA_DIR=tmp_path)
    assert (tmp_path / "keys").read_text() == key


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_lost_database_beside_its_read_log_stops_the_start(api, service, open_service, tmp_path):
    fetched(stock(api))
    service.store.close()
    (tmp_path / "data/varstack.db").unlink()
    with pytest.raises(SetupError, match="the read log shows"):
        open_service()


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (text("UPDATE state_version SET version_num = 'future'"), "newer varstack"),
        (delete(tables.sealed), "damaged"),
        (delete(tables.head), "damaged"),
        (update(tables.sealed).values(ciphertext=bytes(80)), "damaged"),
    ],
)
def test_a_database_that_cannot_be_understood_stops_the_start(service, open_service, statement, message):
    with service.store.database.transaction() as connection:
        connection.execute(statement)
    with pytest.raises(SetupError, match=message):
        open_service()


def test_a_file_that_is_no_database_stops_the_start(tmp_path):
    (tmp_path / "varstack.db").write_text("something else entirely " * 100)
    with pytest.raises(SetupError, match="not a database"):
        opened(DATA_DIR=tmp_path)


def test_an_unreachable_postgresql_is_reported_without_its_password():
    with pytest.raises(SetupError, match="refused") as refusal:
        opened(DATABASE_URL=f"postgres://me:hunter2@127.0.0.1:{free_port()}/x", KEYS=KEY)
    assert "hunter2" not in str(refusal.value)


def test_a_write_does_not_sign_over_a_false_head(api, service):
    stock(api)
    with service.store.database.transaction() as connection:
        connection.execute(update(tables.head).values(signature="0" * 64))
    set_size(api, 2).refused(503, "unavailable")
    assert not api.get("/audit/verify").json["ok"]
