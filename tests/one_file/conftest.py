import subprocess
import sys

import pytest

from tests.support.command_line import CommandLine, served
from tests.support.programs import require
from tests.support.running import Job
from varstack.one_file.building import build


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture(scope="session", params=["3.10", "own"])
def python(request, tmp_path_factory):
    """That of a new virtual environment, with nothing installed."""
    base = sys.executable if request.param == "own" else require("python3.10")
    folder = tmp_path_factory.mktemp("bare")
    subprocess.run([base, "-m", "venv", "--without-pip", folder], check=True)
    return folder / "bin/python3"


@pytest.fixture(scope="session")
def client_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("client") / "varstack.pyz"
    path.write_bytes(build())
    return path


@pytest.fixture
def cli(app):
    with served(app) as url:
        yield CommandLine(url)


@pytest.fixture
def job(cli, python, client_file, tmp_path):
    (tmp_path / "work").mkdir()
    made = Job(tmp_path / "work", cli.settings | {"XDG_CACHE_HOME": str(client_file.parent)})
    made.varstack = (python, client_file)
    return made
