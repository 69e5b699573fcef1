"""A running replica stops by itself once a later release has migrated the tables."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text, update

from tests.support.api import Api
from tests.support.clock import eventually
from tests.support.operating import fetched, set_size, stock
from varstack.operations.changes import apply
from varstack.resources import shipped
from varstack.server.background import job_runner
from varstack.store import migrating
from varstack.store.database import fence
from varstack.store.database.connections import UnavailableError

LATER_MIGRATION = """
revision = "later"
down_revision = {previous!r}


def upgrade():
    pass
"""


@pytest.fixture
def migrate_further(tmp_path):
    """Migrates as a later release would. Its migration changes no table, so no query can notice it."""
    folder = shutil.copytree(shipped("migrations"), tmp_path / "migrations")
    previous = migrating.known_versions("state")[0]
    (folder / "state/later.py").write_text(LATER_MIGRATION.format(previous=previous))

    def migrate(connection):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(fence, "shipped", lambda _: folder)
            migrating.migrate(connection, "state")

    return migrate


def revision_in(database):
    return database.first(text("SELECT revision FROM head")).revision


def test_it_neither_answers_nor_works_nor_is_ready(api, service, migrate_further, caplog):
    fetched(stock(api))
    database, anonymous = service.store.database, Api(api.send, None)
    login = anonymous.post("/auth/device").ok()
    own_version = migrating.known_versions("state")[0]
    with database.transaction() as connection:
        migrate_further(connection)

    for answer in (
        api.tfvars("prod", "app"),
        set_size(api, 2),
        api.send("GET", "/readyz", {}, None),
        anonymous.post("/auth/device"),
        anonymous.post("/auth/device/token", {"device_code": login["device_code"]}),
    ):
        answer.refused(503, "unavailable")
    with pytest.raises(UnavailableError):
        job_runner(service, service.store.settings).tick()
    assert api.send("GET", "/healthz", {}, None).status == 200
    assert f"tables are now at later, and this varstack's at {own_version}" in caplog.text

    with database.transaction() as connection:
        connection.execute(update(migrating.version_table("state")).values(version_num=own_version))
    assert fetched(api)["size"] == 1


def test_a_write_that_was_checked_before_the_migration_is_not_saved(
    api, service, migrate_further, monkeypatch
):
    database, before, locked = service.store.database, stock(api).head_revision(), apply.locked

    def migrate_and_lock(*arguments, **options):
        with database.transaction() as connection:
            migrate_further(connection)
        return locked(*arguments, **options)

    monkeypatch.setattr(apply, "locked", migrate_and_lock)

    set_size(api, 2).refused(503, "unavailable")
    assert revision_in(database) == before


@pytest.mark.parametrize("database", ["postgresql"])
def test_nor_is_one_that_waited_for_the_lock_meanwhile(api, service, migrate_further):
    database, before = service.store.database, stock(api).head_revision()
    waiters = text("SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'head'::regclass")

    with ThreadPoolExecutor() as pool:
        with database.transaction() as connection:
            migrate_further(connection)
            write = pool.submit(set_size, api, 2)
            eventually(lambda: database.first(waiters))
        write.result().refused(503, "unavailable")
    assert revision_in(database) == before
