from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from sqlalchemy import delete, text, update

from tests.support.operating import eventually, fetched, set_size, stock
from tests.support.server import Server
from varstack.store.database.times import to_micros
from varstack.store.read_log.read_tables import metadata, reads


def value_of(database, query):
    return database.first(text(query))[0]


def configure(environ, statement):
    """Sets a default for the role's new connections to this test's database."""
    with psycopg.connect(environ["VARSTACK_DATABASE_URL"], autocommit=True) as connection:
        connection.execute("SET default_transaction_read_only = off")
        name = psycopg.sql.Identifier(connection.info.dbname)
        connection.execute(psycopg.sql.SQL("ALTER DATABASE {} " + statement).format(name))


@pytest.mark.parametrize("database", ["sqlite"])
def test_sqlite_syncs_every_commit(service):
    full = 2
    assert value_of(service.store.database, "PRAGMA synchronous") == full
    assert value_of(service.store.database, "PRAGMA journal_mode") == "wal"


@pytest.mark.parametrize("database", ["postgresql"])
@pytest.mark.parametrize(("default", "used"), [("off", "on"), ("remote_apply", "remote_apply")])
def test_postgresql_syncs_every_commit_whatever_its_default(environ, open_service, default, used):
    configure(environ, f"SET synchronous_commit = {default}")
    assert value_of(open_service().store.database, "SHOW synchronous_commit") == used


@pytest.mark.parametrize("database", ["postgresql"])
def test_a_read_only_server_gives_503_until_it_takes_writes_again(api, service, environ):
    stock(api)
    configure(environ, "SET default_transaction_read_only = on")
    service.store.close()
    set_size(api, 2).refused(503, "unavailable")
    configure(environ, "RESET default_transaction_read_only")
    set_size(api, 2).ok()


def test_a_snapshot_sees_no_later_write(api, service):
    stock(api)
    with service.store.database.snapshot() as connection:
        before = connection.scalar(text("SELECT revision FROM head"))
        set_size(api, 2).ok()
        assert connection.scalar(text("SELECT max(revision) FROM revisions")) == before


def age_reads(service, days):
    with service.store.read_log.database.transaction() as connection:
        connection.execute(update(reads).values(at=to_micros(datetime.now(UTC) - timedelta(days=days))))


def test_expiry_deletes_every_older_read_and_no_newer_one(api, service, monkeypatch):
    monkeypatch.setattr("varstack.store.read_log.recording.ROWS_PER_EXPIRY", 2)
    stock(api)
    for _ in range(5):
        fetched(api)
    age_reads(service, 31)
    newest = api.tfvars("prod", "app").ok().headers["X-Request-Id"]
    service.store.read_log.expire(datetime.now(UTC) - timedelta(days=30))
    assert [read["request_id"] for read in api.items("/audit/reads")] == [newest]


@pytest.mark.parametrize("database", ["sqlite"])
def test_the_service_expires_reads_by_its_setting(api, service, environ, tmp_path):
    fetched(stock(api))
    age_reads(service, 8)
    fetched(api)
    with Server(environ | {"VARSTACK_READ_LOG_DAYS": "7"}, tmp_path / "server.log"):
        eventually(lambda: len(api.items("/audit/reads")) == 1)


def test_origins_are_saved_again_in_a_database_that_was_reached_anew(api, service):
    fetched(stock(api))
    with service.store.read_log.database.transaction() as connection:
        for table in metadata.sorted_tables:
            connection.execute(delete(table))
    service.store.close()
    fetched(api)
    assert len(api.items("/audit/reads", variable="size")) == 1
