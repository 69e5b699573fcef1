"""Which PostgreSQL URLs and databases the service starts with."""

from contextlib import closing

import psycopg
import pytest
from sqlalchemy import text

from tests.support.postgresql import PostgreSQL
from tests.support.programs import free_port
from varstack.settings import Settings, SetupError
from varstack.store.database.connections import connect_postgresql
from varstack.store.opening import open_store

KEY = "A" * 43 + "="


@pytest.fixture(scope="module")
def server():
    with PostgreSQL() as running:
        yield running


@pytest.mark.parametrize(
    "url",
    [
        "postgres://varstack@127.0.0.1:{closed},127.0.0.1:{port}/postgres?target_session_attrs=read-write",
        "postgresql://varstack@{socket}:{port}/postgres",
        "postgresql:///postgres?host={socket}&port={port}&user=varstack",
        "postgresql+psycopg://varstack:a/b%c+@127.0.0.1:{port}/postgres",
    ],
)
def test_libpqs_urls_work(server, url):
    socket = str(server.folder).replace("/", "%2F")
    address = url.format(closed=free_port(), port=server.port, socket=socket)

    with closing(connect_postgresql(address, synced=True)) as database:
        assert database.first(text("SELECT current_user")) == ("varstack",)


def test_a_malformed_url_is_refused_without_being_quoted():
    with pytest.raises(SetupError, match="must look like") as refused:
        open_store(Settings(database_url="postgresql://a:hunter2@[::1/b", keys=KEY))
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_is_not_in_utf8_is_refused_at_the_start(server, encoding):
    with psycopg.connect(server.url("postgres"), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {encoding.lower()} ENCODING '{encoding}' TEMPLATE template0")

    with pytest.raises(SetupError, match=f"encoding is {encoding}"):
        open_store(Settings(database_url=server.url(encoding.lower()), keys=KEY))
