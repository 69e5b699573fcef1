"""A tree of tfvars and env files, as sets."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from varstack.cli.failures import CommandError, file_error
from varstack.cli.output.diagnostics import show_diagnostics, warn
from varstack.cli.output.progress import progress
from varstack.cli.output.results import counted, some_of
from varstack.cli.transfer.contents import Contents
from varstack.cli.transfer.patterns import Pattern, walk
from varstack.cli.transfer.set_reader import SetReader
from varstack.engine.bundle.paths import is_metadata
from varstack.model.exact_json import Document
from varstack.model.names import MAX_NAME_LENGTH, NAME_PATTERN

TFVARS = (".tfvars", ".tfvars.json")


class Chosen(NamedTuple):
    """From the options. A name fills in for a placeholder that the pattern lacks, and else picks files."""

    environment: str | None
    module: str | None
    set: str | None


class Target(NamedTuple):
    """A set as `environment/name`, and the module that it is limited to."""

    place: str
    module: str | None

    @property
    def settings(self) -> Document:
        return {"modules": [self.module]} if self.module else {}


def read_tree(top: Path, pattern: Pattern | None, chosen: Chosen) -> Contents:
    """With no pattern, `top` is one file. Raises CommandError with the problems of all files."""
    files = _matching(top, pattern) if pattern else {top: ""}
    reader = SetReader()
    with progress("Reading files", len(files)) as work:
        for path, relative in files.items():
            try:
                if target := target_for(pattern, relative, chosen) if pattern else _target(path, {}, chosen):
                    reader.add(path, target.place, target.settings)
            except CommandError as failure:
                reader.problems += failure.lines()
            work.done += 1
    if reader.problems:
        summary = f"nothing was imported, because of {counted(len(reader.problems), 'problem')} in the files"
        raise CommandError("invalid_file", summary, "", reader.problems)
    show_diagnostics(reader.warnings)
    return reader.contents


def _matching(top: Path, pattern: Pattern) -> dict[Path, str]:
    """Each with its path from `top`."""
    try:
        found = {path: path.relative_to(top).as_posix() for path in walk(top) if not is_metadata(path.name)}
    except OSError as failure:
        raise file_error(failure.filename or top, failure) from None
    matching = {path: relative for path, relative in found.items() if pattern.fits(relative)}
    missed = [
        relative for path, relative in found.items() if path not in matching and relative.endswith(TFVARS)
    ]
    if not matching:
        detail = f"It has {some_of(missed, 3)}." if missed else "The pattern is a path from that folder."
        raise CommandError("no_files", f"no file in {top} fits {pattern.text}", detail)
    if missed:
        warn("not_imported", f"the pattern leaves out {counted(len(missed), 'tfvars file')}", some_of(missed))
    return matching


def target_for(pattern: Pattern, file: str, chosen: Chosen) -> Target | None:
    """None if the file doesn't fit, or is not among those chosen."""
    names = pattern.match(file)
    return None if names is None else _target(Path(file), names, chosen)


def _target(path: Path, names: Mapping[str, str], chosen: Chosen) -> Target | None:
    given = {kind: name for kind, name in chosen._asdict().items() if name}
    if any(given.get(kind, name) != name for kind, name in names.items()):
        return None
    for kind, name in (given := given | dict(names)).items():
        if len(name) > MAX_NAME_LENGTH or not re.fullmatch(NAME_PATTERN, name):
            detail = 'A name starts with a letter or digit, and goes on with those, ".", "_" or "-".'
            raise CommandError("invalid_name", f'{path}: no {kind} can be named "{name}"', detail)
    module = given.get("module")
    # Each module of the pattern needs a set of its own, to be limited to.
    parts = [module, given.get("set")] if "module" in names else [given.get("set") or module or "main"]
    return Target(f"{given['environment']}/{'-'.join(filter(None, parts))}", module)
