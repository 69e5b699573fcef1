"""Reading a module from a tar.gz, wholly in memory."""

from varstack.engine.bundle import Bundle
from varstack.engine.limits import Limits


def read_archive(data: bytes, folder: str | None, limits: Limits) -> Bundle:
    raise NotImplementedError
