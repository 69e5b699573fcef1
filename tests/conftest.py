"""A fresh store for each test, on both databases, built by the real migrations."""

import itertools
import shutil
from contextlib import ExitStack, closing

import pytest

from tests.support import speed
from tests.support.api import ADMIN_TOKEN, KEY, Api
from tests.support.browser import chromium, pages_of
from tests.support.modules import APP
from tests.support.postgresql import PostgreSQL
from tests.support.server import Server
from varstack.operations.access.tokens import ensure_first_admin
from varstack.operations.context import Service
from varstack.server.app import create_app
from varstack.settings import read_settings
from varstack.store.opening import open_store

_SECRETS = {"VARSTACK_KEYS": KEY, "VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN}


def pytest_configure():
    speed.keep_bytecode()
    speed.compile_url_builders_lazily()


def pytest_collection_finish():
    speed.freeze_loaded_objects()


@pytest.fixture(scope="session")
def postgresql():
    with PostgreSQL() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def _postgresql_template(postgresql):
    name = postgresql.new_database()
    open_store(read_settings({"VARSTACK_DATABASE_URL": postgresql.url(name), **_SECRETS}))
    return name


@pytest.fixture(scope="session")
def _sqlite_template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    open_store(read_settings({"VARSTACK_DATA_DIR": str(folder), **_SECRETS}))
    return folder


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    """Which database a test runs on. Override it where one is enough."""
    return request.param


@pytest.fixture
def environ(request, database, tmp_path):
    """The settings of a migrated, empty store, as environment variables."""
    settings = {"VARSTACK_DATA_DIR": str(tmp_path / "data"), **_SECRETS}
    if database == "sqlite":
        shutil.copytree(request.getfixturevalue("_sqlite_template"), tmp_path / "data")
        yield settings
        return
    cluster = request.getfixturevalue("postgresql")
    name = cluster.new_database(request.getfixturevalue("_postgresql_template"))
    yield {**settings, "VARSTACK_DATABASE_URL": cluster.url(name)}
    cluster.drop_database(name)


@pytest.fixture
def open_service(environ):
    """Opens the store once more, as another process would, with any further settings."""
    opened = []

    def open_one(**settings):
        opened.append(Service(open_store(read_settings(environ | settings))))
        ensure_first_admin(opened[-1], ADMIN_TOKEN)
        return opened[-1]

    yield open_one
    for service in opened:
        service.store.close()


@pytest.fixture
def service(open_service):
    return open_service()


@pytest.fixture
def app(service):
    return create_app(service)


@pytest.fixture
def api(app):
    """The API in process, with the admin's token."""
    return Api.of_app(app)


@pytest.fixture
def server(environ, tmp_path):
    """The real service under gunicorn. `server.api` has the admin's token."""
    with Server(environ, tmp_path / "server.log") as running:
        yield running


@pytest.fixture
def team(api):
    """The API, with the module `app`, and `staging` and `prod` inheriting a region from `global`."""
    api.upload("app", APP).ok()
    used = {"inherits": ["global"], "uses": {"app": "latest"}}
    environments = {"global": {}, "staging": used, "prod": used}
    sets = {
        "global/main": {"variables": {"region": {"value": "eu"}}},
        "prod/main": {"variables": {"size": {"value": 3}}},
    }
    api.post("/changes", {"environments": environments, "sets": sets}).ok()
    return api


@pytest.fixture
def fresh(tmp_path):
    """The settings of a SQLite store that nothing has made yet."""
    return {
        "VARSTACK_DATA_DIR": str(tmp_path / "fresh"),
        "VARSTACK_KEYS": KEY,
        "VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN,
    }


@pytest.fixture
def api_on():
    """Opens a store with these settings, as a new process would, and gives its API."""
    with ExitStack() as opened:

        def open_api(settings):
            service = Service(opened.enter_context(closing(open_store(read_settings(settings)))))
            ensure_first_admin(service, ADMIN_TOKEN)
            return Api.of_app(create_app(service))

        yield open_api


@pytest.fixture
def empty(request, fresh):
    """Gives the settings of another store, of the database named, with not even its tables."""
    numbers = itertools.count()

    def make(database):
        settings = fresh | {"VARSTACK_DATA_DIR": f"{fresh['VARSTACK_DATA_DIR']}-{next(numbers)}"}
        if database == "postgresql":
            cluster = request.getfixturevalue("postgresql")
            settings["VARSTACK_DATABASE_URL"] = cluster.url(cluster.new_database())
        return settings

    return make


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def new_page(browser):
    with pages_of(browser) as open_one:
        yield open_one


@pytest.fixture(autouse=True)
def _own_config_folder(monkeypatch, tmp_path_factory):
    """So that no test finds, or leaves, a login of whoever runs it."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / "no-config"))
