"""Which set a file's values go in, by what its path and the options say."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from varstack.cli.failures import CommandError
from varstack.cli.transfer.patterns import PathPattern
from varstack.model.exact_json import Document
from varstack.model.names import MAX_NAME_LENGTH, NAME_PATTERN


class TargetOptions(NamedTuple):
    """The `-e`, `-m` and `--set` of an import.

    Each fills in for a missing placeholder, or else picks files.
    """

    environment: str | None
    module: str | None
    set: str | None


class SetTarget(NamedTuple):
    """A set as `environment/name`, and the module that it is limited to."""

    place: str
    module: str | None

    @property
    def settings(self) -> Document:
        return {"modules": [self.module]} if self.module else {}


def target_for(pattern: PathPattern, file: str, chosen: TargetOptions) -> SetTarget | None:
    """The set for a file, or None if it doesn't fit the pattern or the options."""
    names = pattern.match(file)
    return None if names is None else target_of(Path(file), names, chosen)


def target_of(path: Path, names: Mapping[str, str], chosen: TargetOptions) -> SetTarget | None:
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
    return SetTarget(f"{given['environment']}/{'-'.join(filter(None, parts))}", module)
