import pytest

from tests.support.command_line import CommandLine, write_files
from tests.support.repositories import SHOP


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def offline():
    """The command line, with no service."""
    return CommandLine()


@pytest.fixture
def shop(tmp_path):
    return write_files(tmp_path / "shop", SHOP)
