import itertools
from contextlib import ExitStack, closing

import pytest

from tests.support.api import ADMIN_TOKEN, KEY, Api
from varstack.operations.context import Service
from varstack.operations.tokens import ensure_first_admin
from varstack.server.app import create_app
from varstack.settings import read_settings
from varstack.store.opening import open_store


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
