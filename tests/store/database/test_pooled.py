"""The service behind a real PgBouncer."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import psycopg
import pytest
from sqlalchemy import make_url, text

from tests.support.api import Api
from tests.support.daemons import daemon
from tests.support.operating import eventually, fetched, set_size, stock
from tests.support.programs import free_port, require
from tests.support.server import VARSTACK, Server, environment_with
from varstack.server.app import create_app


@pytest.fixture
def database():
    return "postgresql"


@contextmanager
def pgbouncer(url, mode, size):
    """Gives the URL through it. It hands its servers out in turn, so a session's leftovers show."""
    server, port = make_url(url), free_port()
    settings = f"""
[databases]
* = host=127.0.0.1 port={server.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = trust
auth_file = users
pool_mode = {mode}
default_pool_size = {size}
server_round_robin = 1
"""
    with daemon([require("pgbouncer"), "ini"], port, {"ini": settings, "users": '"varstack" ""\n'}):
        yield server.set(port=port).render_as_string()


@contextmanager
def holding(url, count):
    """Transactions that each keep a server."""
    with ExitStack() as stack:
        yield [stack.enter_context(psycopg.connect(url)).execute("SELECT 1").connection for _ in range(count)]


def test_in_transaction_mode_it_migrates_serves_races_and_is_backed_up(empty, tmp_path):
    settings = empty("postgresql")
    with pgbouncer(settings["VARSTACK_DATABASE_URL"], "transaction", 2) as url:
        settings["VARSTACK_DATABASE_URL"] = url
        with Server(settings, tmp_path / "log") as server, ThreadPoolExecutor(6) as pool:
            api = stock(server.api)

            def work(number):
                api.environment(f"e{number}").ok()
                return [api.tfvars("prod", "app").status for _ in range(10)]

            assert {status for statuses in pool.map(work, range(18)) for status in statuses} == {200}
            assert len(api.items("/audit/reads", limit=1000)) == 180
            set_size(api, 7).ok()
            assert api.tfvars("prod", "app")["size"] == 7
            for command in (["backup", tmp_path / "b.gz"], ["restore", tmp_path / "b.gz", "--replace"]):
                subprocess.run([*VARSTACK, *command], env=environment_with(settings), check=True)
            assert api.get("/audit/verify").ok()["ok"]


def test_it_leaves_nothing_on_a_session_and_each_write_has_its_settings(environ, open_service):
    shown = "SELECT current_setting('synchronous_commit'), current_setting('lock_timeout')"
    with pgbouncer(environ["VARSTACK_DATABASE_URL"], "transaction", 2) as url:
        service = open_service(VARSTACK_DATABASE_URL=url)
        api = stock(Api.of_app(create_app(service)))
        for _ in range(10):
            fetched(api)

        with holding(url, 2) as others:
            for other in others:
                assert other.execute(shown).fetchone() == ("on", "0")
                assert other.execute("SELECT count(*) FROM pg_prepared_statements").fetchone() == (0,)
                other.execute("SET synchronous_commit = off")
        with service.store.database.transaction() as connection:
            assert connection.execute(text(shown)).one() == ("on", "30s")


@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_a_full_pool_gives_503_until_a_server_is_free(environ, open_service, monkeypatch, mode):
    monkeypatch.setattr("varstack.store.database.connections.CONNECT_WAIT_SECONDS", 2)
    with pgbouncer(environ["VARSTACK_DATABASE_URL"], mode, 5) as url:
        service = open_service(VARSTACK_DATABASE_URL=url)
        api = stock(Api.of_app(create_app(service)))
        fetched(api)
        if mode == "session":
            service.store.close()

        with holding(url, 5), ThreadPoolExecutor(4) as pool:
            for answer in pool.map(lambda _: api.tfvars("prod", "app"), range(4)):
                answer.refused(503, "unavailable")
            assert api.send("GET", "/readyz", {}, None).status == 503

        fetched(api)
        set_size(api, 2).ok()


def test_an_idle_worker_keeps_three_servers_at_most(environ, tmp_path):
    direct = environ["VARSTACK_DATABASE_URL"]
    # PgBouncer resets a session that it gets back.
    kept = """SELECT count(*) FROM pg_stat_activity
        WHERE datname = current_database() AND query != 'DISCARD ALL' AND pid != pg_backend_pid()"""
    with (
        pgbouncer(direct, "session", 20) as url,
        Server(environ | {"VARSTACK_DATABASE_URL": url}, tmp_path / "log", "--workers", "1") as server,
        psycopg.connect(direct, autocommit=True) as watcher,
        ThreadPoolExecutor(8) as pool,
    ):
        api = stock(server.api)
        list(pool.map(lambda _: (fetched(api), api.items("/audit/reads"), api.items("/audit")), range(16)))

        eventually(lambda: 1 <= watcher.execute(kept).fetchone()[0] <= 3)
