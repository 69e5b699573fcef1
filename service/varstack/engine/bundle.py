"""A module's files, less those that may hold secrets."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from varstack.engine.limits import Limits


@dataclass(frozen=True, slots=True)
class Bundle:
    """Files by POSIX path from the module's folder, and the paths left out (a folder once, as `.git/`)."""

    files: Mapping[str, bytes] = field(repr=False)
    dropped: tuple[str, ...]


def make_bundle(files: Mapping[str, bytes], limits: Limits) -> Bundle:
    raise NotImplementedError


def is_dropped(path: str) -> bool:
    raise NotImplementedError
