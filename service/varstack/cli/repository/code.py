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
# A unit with no source is its own module, and these hold its values.
_UNIT_FILES = ("terragrunt.hcl", "terragrunt.hcl.json")
# Where the code of a unit's module is: a folder of the checkout, or a remote address with its version.
CodeSource = Path | str


def code_digests(
    config: Config,
    modules: Iterable[str],
    value_files: Iterable[ValueFile],
    of_units: Mapping[str, CodeSource],
) -> dict[str, str]:
    """The digest of each of these modules that has a folder with files in git, or a remote source.

    `of_units` has, by module, where the code is of those that are units' modules.
    """
    top, sources_of = config.top.resolve(), cache(lambda folder: set(local_sources(folder)))
    parts: dict[str, set[Path]] = {}
    own_lines: dict[str, set[str]] = {}
    for name in modules:
        if isinstance(source := of_units.get(name), str):
            own_lines[name] = {source}
        elif name in config.modules and (path := source or config.modules[name].path):
            parts[name], unread = set(), {(top / path).resolve()}
            while unread:
                parts[name] |= unread
                unread = set().union(*map(sources_of, unread)) - parts[name]
    entries = git.index_entries(set().union(*parts.values()))
    not_code = {top / config.file.path.name, *(top / file.path for file in value_files)}
    not_code |= {top / unit / name for unit in config.units for name in _UNIT_FILES}
    lines: dict[Path, list[str]] = {part: [] for own in parts.values() for part in own}
    for file, entry in entries.items():
        if file not in not_code and not file.name.endswith(_VAR_FILES):
            line = f"{os.path.relpath(file, top)}\0{_content_id(file, entry)}"
            for part in lines.keys() & {file, *file.parents}:
                lines[part].append(line)
    own_lines |= {name: {line for part in own for line in lines[part]} for name, own in parts.items()}
    return {name: _digest(own, config.modules[name].publish) for name, own in own_lines.items() if own}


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


def _digest(lines: Iterable[str], publish: Iterable[str]) -> str:
    """`publish` counts, since only an apply sends an output that it newly names."""
    return hashlib.sha256(os.fsencode("\0".join([*sorted(lines), *sorted(publish)]))).hexdigest()
