import sys

import pytest

from tests.support.api import ADMIN_TOKEN, KEY
from tests.support.server import Server

# Address space, of which each thread reserves some that it never uses.
MEMORY_CAP = 1536 << 20
_CAPPED = f"""
import resource
from varstack.cli.main import main
resource.setrlimit(resource.RLIMIT_AS, ({MEMORY_CAP}, {MEMORY_CAP}))
main()
"""


@pytest.fixture(scope="package")
def capped(tmp_path_factory):
    """The API of one real worker with the default limits, which fails rather than pass `MEMORY_CAP`."""
    folder = tmp_path_factory.mktemp("limits")
    settings = {
        "VARSTACK_DATA_DIR": str(folder / "data"),
        "VARSTACK_KEYS": KEY,
        "VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN,
    }
    command = (sys.executable, "-c", _CAPPED)
    with Server(
        settings | {"MALLOC_ARENA_MAX": "2"}, folder / "log", "--workers", "1", command=command
    ) as server:
        server.api.upload("app", 'variable "a" {\n  default = 1\n}\n').ok()
        server.api.environment("prod", uses={"app": "latest"}).ok()
        yield server.api
