"""What the real service does with its disk, on SQLite."""

import resource
import sys
from pathlib import Path

import pytest

from tests.support.operating import chain_is_whole, fetched, set_size, stock
from tests.support.server import Server, workers_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it sets the limits of another process")


@pytest.fixture
def database():
    return "sqlite"


def test_a_full_disk_gives_503_until_there_is_room(environ, tmp_path):
    with Server(environ, tmp_path / "server.log", "--workers", "1") as server:
        api = stock(server.api)
        before = api.head_revision()
        (worker,) = workers_of(server)
        usual = resource.prlimit(worker, resource.RLIMIT_FSIZE)
        # No file can be written, the log included.
        resource.prlimit(worker, resource.RLIMIT_FSIZE, (1, usual[1]))

        assert set_size(api, 2).refused(503, "unavailable").headers["Retry-After"].isdigit()
        # A value that can't be recorded as read is not given out.
        api.tfvars("prod", "app").refused(503, "unavailable")
        assert api.head_revision() == before

        resource.prlimit(worker, resource.RLIMIT_FSIZE, usual)
        assert set_size(api, 3).ok()["revision"] == before + 1
        assert fetched(api)["size"] == 3
        assert chain_is_whole(api)
        assert workers_of(server) == [worker]
        assert resource.prlimit(worker, resource.RLIMIT_CORE) == (0, 0)
        assert int(Path(f"/proc/{worker}/coredump_filter").read_text(), 16) == 0
