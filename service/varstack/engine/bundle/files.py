"""A module's files, less those that may hold secrets."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from varstack.engine.bundle.paths import (
    check_distinct,
    clean_path,
    invalid_path,
    is_dropped,
    is_metadata,
    list_dropped,
)
from varstack.engine.limits import Limits


@dataclass(frozen=True, slots=True)
class Bundle:
    """Files by POSIX path from the module's folder, and the paths left out (a folder once, as `.git/`)."""

    files: Mapping[str, bytes] = field(repr=False)
    dropped: tuple[str, ...]


def make_bundle(files: Mapping[str, bytes], limits: Limits) -> Bundle:
    """The bundle of files given by name. Raises DiagnosticError (`invalid_path`) or LimitError."""
    if len(files) > limits.archive_files:
        raise limits.exceeded("archive_files", "the module has too many files")
    if sum(map(len, files.values())) > limits.unpacked_bytes:
        raise limits.exceeded("unpacked_bytes", "the module's files are too large")
    paths = {name: clean_path(name) for name in files}
    for name, path in paths.items():
        if not path or name.endswith("/"):
            raise invalid_path(name, "names no file", "Give the file's own name, such as main.tf.")
    check_distinct(paths.values())
    wanted = {path: files[name] for name, path in paths.items() if not is_metadata(path)}
    kept = {path: wanted[path] for path in sorted(wanted) if not is_dropped(path)}
    return Bundle(kept, list_dropped(wanted.keys() - kept.keys()))
