"""A digest of each module's code: every file that git has in its root and its local children.

A sync sends it, and so does a run. While the two differ, the module needs an apply. It needs no engine.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from varstack.cli.repository import git
from varstack.cli.repository.config import Config
from varstack.cli.repository.value_files import ValueFile

# It matches a resource's `source` too, whose file is as much a part of the module.
_LOCAL_SOURCE = re.compile(rb'\bsource"?\s*[=:]\s*"(\.\.?/[^"$\0\n]*)"')
_CONFIGURATION = (".tf", ".tofu", ".tf.json", ".tofu.json")
_VAR_FILES = (".tfvars", ".tfvars.json")
# `terraform init` adds hashes to it, which changes no plan. So only its committed content counts.
_LOCK_FILE = ".terraform.lock.hcl"


def code_digests(config: Config, modules: Iterable[str], value_files: Iterable[ValueFile]) -> dict[str, str]:
    """The digest of each of these modules that has a folder with files in git."""
    top, sources_of = config.top.resolve(), cache(lambda folder: set(local_sources(folder)))
    parts: dict[str, set[Path]] = {}
    for name in modules:
        if name in config.modules and (path := config.modules[name].path):
            parts[name], unread = set(), {(top / path).resolve()}
            while unread:
                parts[name] |= unread
                unread = set().union(*map(sources_of, unread)) - parts[name]
    entries = git.index_entries(set().union(*parts.values()))
    not_code = {top / config.file.path.name, *(top / file.path for file in value_files)}
    lines: dict[Path, list[str]] = {part: [] for own in parts.values() for part in own}
    for file, entry in entries.items():
        if file not in not_code and not file.name.endswith(_VAR_FILES):
            line = f"{os.path.relpath(file, top)}\0{_content_id(file, entry)}"
            for part in lines.keys() & {file, *file.parents}:
                lines[part].append(line)
    return {
        name: digest
        for name, own in parts.items()
        if (digest := _digest(own, lines, config.modules[name].publish))
    }


def local_sources(folder: Path) -> Iterator[Path]:
    """The real paths that the folder's configuration names as a `source`."""
    with suppress(OSError):
        for file in folder.iterdir():
            if file.name.endswith(_CONFIGURATION) and file.is_file():
                for source in _LOCAL_SOURCE.findall(file.read_bytes()):
                    yield Path(os.path.realpath(folder / os.fsdecode(source)))


def _content_id(file: Path, entry: git.IndexEntry) -> str:
    """Git's id for the file's content, which is the same whatever line ends the checkout has."""
    if entry.is_link or (entry.is_edited and file.name != _LOCK_FILE):
        try:
            return hashlib.sha256(file.read_bytes()).hexdigest()
        except OSError:
            return f"unreadable {entry.object_id}"
    return entry.object_id


def _digest(parts: Iterable[Path], lines: Mapping[Path, list[str]], publish: Iterable[str]) -> str | None:
    """`publish` counts, since only an apply sends an output that it newly names."""
    own = sorted({line for part in parts for line in lines[part]})
    return hashlib.sha256(os.fsencode("\0".join([*own, *sorted(publish)]))).hexdigest() if own else None
