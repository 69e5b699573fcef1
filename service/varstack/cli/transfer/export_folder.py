"""An export on disk. Each file is the body that the API takes for that environment or set.

varstack.json
environments/prod/environment.json
environments/prod/sets/main.json
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from json import JSONDecodeError
from pathlib import Path

from varstack.cli.api_types import DiagnosticView
from varstack.cli.failures import CommandError, file_error
from varstack.cli.local_inputs import read_bytes
from varstack.cli.output.diagnostics import make_diagnostic
from varstack.cli.output.results import count_of
from varstack.cli.private_files import PRIVATE
from varstack.cli.transfer.contents import Contents
from varstack.engine.syntax.raw_text import CONFLICT, CONFLICT_ADVICE, conflict_line
from varstack.model import exact_json
from varstack.model.exact_json import Document

MANIFEST = "varstack.json"
FORMAT = 1
_ENVIRONMENTS, _SETTINGS, _SETS = "environments", "environment.json", "sets"
_SET_FILES = f"{_ENVIRONMENTS}/*/{_SETS}/*.json"


def is_export(folder: Path) -> bool:
    return os.path.lexists(folder / MANIFEST)


def export_holding(path: Path) -> Path | None:
    """The export of which this file is a part."""
    whole = path.absolute()
    for depth, pattern in ((0, MANIFEST), (2, f"{_ENVIRONMENTS}/*/{_SETTINGS}"), (3, _SET_FILES)):
        if whole.match(pattern) and is_export(whole.parents[depth]):
            return whole.parents[depth]
    return None


def check_destination(folder: Path) -> None:
    """Refuse a folder whose files are not an export's, since only those are ever replaced."""
    if os.path.lexists(folder / _ENVIRONMENTS) and not is_export(folder):
        summary = f"{folder / _ENVIRONMENTS} is there already, and is not part of an export"
        raise CommandError("folder_in_use", summary, "Give a new folder, or that of an earlier export.")


def write_export(folder: Path, contents: Contents, private: bool, only: str | None) -> None:
    """Write the export. It replaces an earlier one, or with `only` that one environment of it."""
    files = {
        Path(_ENVIRONMENTS, name, _SETTINGS): settings for name, settings in contents.environments.items()
    }
    for place, variable_set in contents.sets.items():
        environment, _, name = place.partition("/")
        files[Path(_ENVIRONMENTS, environment, _SETS, f"{name}.json")] = variable_set
    try:
        folder.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
        _replace(folder / MANIFEST, {"format": FORMAT, "incomplete": True}, private)
        for home in _homes(folder, only):
            _clear(home)
        for path, document in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            _create(folder / path, document, private)
        _replace(folder / MANIFEST, {"format": FORMAT}, private)
    except OSError as failure:
        raise file_error(failure.filename or folder, failure, "write") from None


def _clear(home: Path) -> None:
    for path in [home / _SETTINGS, *_set_files(home)]:
        path.unlink(missing_ok=True)
    for emptied in (home / _SETS, home):
        # It stays if someone keeps files of their own in it.
        with suppress(OSError):
            emptied.rmdir()


def _replace(path: Path, document: Document, private: bool) -> None:
    path.unlink(missing_ok=True)
    _create(path, document, private)


def _create(path: Path, document: Document, private: bool) -> None:
    # Exclusively, so that names that differ only in case fail where the disk doesn't tell them apart.
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, PRIVATE if private else 0o666)
    with os.fdopen(descriptor, "wb") as file:
        file.write(f"{exact_json.dumps(document, indent=True)}\n".encode())


def read_export(folder: Path, only: str | None) -> Contents:
    """Read an export. Raises CommandError with the problems of all its files."""
    problems: list[DiagnosticView] = []

    def read(path: Path) -> Document:
        try:
            return _read_document(path)
        except CommandError as failure:
            problems.extend(failure.lines())
            return {}

    _check_manifest(folder, _read_document(folder / MANIFEST))
    contents = Contents()
    try:
        for home in _homes(folder, only):
            paths = _set_files(home)
            problems += _misnamed(home)
            if paths or os.path.lexists(home / _SETTINGS):
                contents.environments[home.name] = read(home / _SETTINGS)
            contents.sets.update(
                {f"{home.name}/{path.stem}": {"variables": {}} | read(path) for path in paths}
            )
    except OSError as failure:
        raise file_error(failure.filename or folder, failure) from None
    if problems:
        summary = f"nothing was imported, because of {count_of(len(problems), 'problem')} in the files"
        raise CommandError("invalid_file", summary, "", problems)
    return contents


def _check_manifest(folder: Path, manifest: Document) -> None:
    if manifest.get("format") != FORMAT:
        summary = f"{folder / MANIFEST} is not of an export that this varstack can read"
        raise CommandError("invalid_file", summary, f"It reads format {FORMAT}.")
    if manifest.get("incomplete"):
        raise CommandError("invalid_file", f"the export in {folder} was not finished", "Export it again.")


def _read_document(path: Path) -> Document:
    try:
        document = exact_json.read_document(data := read_bytes(path))
    except ValueError as failure:
        raise CommandError("invalid_file", f"{path} is not valid JSON", _cause(failure, data)) from None
    if not isinstance(document, dict):
        raise CommandError("invalid_file", f"{path} must hold a JSON object")
    entries = document.get("variables", {})
    if not (isinstance(entries, dict) and all(isinstance(entry, dict) for entry in entries.values())):
        detail = 'Write it as {"variables": {"size": {"value": 3}}}.'
        raise CommandError("invalid_file", f'"variables" in {path} must give each name an entry', detail)
    return document


def _cause(failure: ValueError, data: bytes) -> str:
    if line := conflict_line(data.decode(errors="replace")):
        return f"At line {line}, {CONFLICT}. {CONFLICT_ADVICE}"
    if not isinstance(failure, JSONDecodeError):
        return str(failure)
    before, after = failure.doc[: failure.pos].rstrip(), failure.doc[failure.pos :]
    # Python points at the comma or at the bracket after it, by its version.
    if (before.endswith(",") and after.startswith(("}", "]"))) or re.match(r",\s*[}\]]", after):
        line = failure.lineno if after.startswith(",") else before.count("\n") + 1
        return f"At line {line}, a comma follows the last item. JSON allows none there, so remove it."
    return str(failure)


def _misnamed(home: Path) -> Iterator[DiagnosticView]:
    """An error for each file that looks like a set's or an environment's, but would not be read."""
    for path in [*_children(home), *_children(home / _SETS)]:
        is_set = path.parent != home
        name, ending, rest = path.name.lower().partition(".json")
        wanted = path.with_name(f"{path.name[: len(name)]}.json" if is_set else _SETTINGS)
        is_meant = ending and (is_set or f"{name}{ending}" == _SETTINGS)
        # Beside the file itself, it is an editor's or a merge's copy.
        if is_meant and path.suffix != ".json" and not (rest and wanted.exists()):
            summary = f"{path} is not read, because its name doesn't end in .json"
            yield make_diagnostic(
                "error", "invalid_file", summary, f"Rename it to {wanted.name}, or remove it."
            )


def _homes(folder: Path, only: str | None) -> Iterator[Path]:
    return (path for path in _children(folder / _ENVIRONMENTS) if path.is_dir() and only in (None, path.name))


def _set_files(home: Path) -> list[Path]:
    return [path for path in _children(home / _SETS) if path.suffix == ".json"]


def _children(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.name[0] != ".") if folder.exists() else []
