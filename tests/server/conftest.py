import pytest

from tests.support.api import ADMIN_TOKEN
from tests.support.operating import stock
from tests.support.server import Server


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture(scope="session")
def running(tmp_path_factory):
    """One real service with two workers, for the tests that leave it as they found it."""
    folder = tmp_path_factory.mktemp("running")
    settings = {
        "VARSTACK_DATA_DIR": str(folder / "data"),
        "VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN,
        "VARSTACK_MAX_REQUEST_BYTES": "100000",
        "VARSTACK_TRUSTED_PROXIES": "127.0.0.1",
    }
    with Server(settings, folder / "log") as server:
        stock(server.api)
        yield server
