"""A tree of tfvars and env files, as sets."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from varstack.cli.documents import Document, dumps
from varstack.cli.failures import CommandError, file_error
from varstack.cli.local_engine import as_documents, local_limits
from varstack.cli.local_inputs import read_bytes
from varstack.cli.output.diagnostics import warn
from varstack.cli.output.progress import progress
from varstack.cli.output.results import counted, some_of
from varstack.cli.transfer.contents import Contents
from varstack.cli.transfer.export_folder import export_holding
from varstack.cli.transfer.patterns import Pattern, walk
from varstack.engine.bundle.paths import is_metadata
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range, Severity
from varstack.engine.importing.reader import Imported, read_import
from varstack.engine.resolution.inputs import HclContent, JsonContent, RawContent
from varstack.model.names import MAX_NAME_LENGTH, NAME_PATTERN, is_variable_name

_TFVARS = (".tfvars", ".tfvars.json")


class Chosen(NamedTuple):
    """From the options. A name fills in for a placeholder that the pattern lacks, and else picks files."""

    environment: str | None
    module: str | None
    set: str | None


class _Target(NamedTuple):
    place: str
    module: str | None


def read_tree(top: Path, pattern: Pattern | None, chosen: Chosen) -> Contents:
    """With no pattern, `top` is one file. Raises CommandError with the problems of all files."""
    files = _matching(top, pattern) if pattern else {top: ""}
    reader = _Reader()
    with progress("Reading files", len(files)) as work:
        for path, relative in files.items():
            try:
                names = pattern.match(relative) if pattern else None
                if target := _target(path, names or {}, chosen):
                    reader.add(path, target)
            except CommandError as failure:
                reader.problems += failure.lines()
            work.done += 1
    if reader.problems:
        summary = f"nothing was imported, because of {counted(len(reader.problems), 'problem')} in the files"
        raise CommandError("invalid_file", summary, "", reader.problems)
    return reader.contents


def _matching(top: Path, pattern: Pattern) -> dict[Path, str]:
    """Each with its path from `top`."""
    try:
        found = {path: path.relative_to(top).as_posix() for path in walk(top) if not is_metadata(path.name)}
    except OSError as failure:
        raise file_error(failure.filename or top, failure) from None
    matching = {path: relative for path, relative in found.items() if pattern.fits(relative)}
    missed = [
        relative for path, relative in found.items() if path not in matching and relative.endswith(_TFVARS)
    ]
    if not matching:
        detail = f"It has {some_of(missed, 3)}." if missed else "The pattern is a path from that folder."
        raise CommandError("no_files", f"no file in {top} fits {pattern.text}", detail)
    if missed:
        warn("not_imported", f"the pattern leaves out {counted(len(missed), 'tfvars file')}", some_of(missed))
    return matching


def _target(path: Path, names: Mapping[str, str], chosen: Chosen) -> _Target | None:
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
    return _Target(f"{given['environment']}/{'-'.join(filter(None, parts))}", module)


class _Reader:
    def __init__(self) -> None:
        self.contents = Contents()
        self.problems: list[Document] = []
        self._limits = local_limits()
        self._places: dict[tuple[str, str], Range] = {}

    def add(self, path: Path, target: _Target) -> None:
        if export := export_holding(path):
            detail = f"Import {export} with no pattern. -e and --set choose a part of it."
            raise CommandError("invalid_file", f"{path} is part of an export, not a tfvars file", detail)
        settings = {"modules": [target.module]} if target.module else {}
        found = self.contents.sets.setdefault(target.place, {**settings, "variables": {}})
        if found.get("modules") != settings.get("modules"):
            summary = f"{path} would share the set {target.place} with the files of another module"
            raise CommandError("ambiguous_path", summary, "Rename one of them.")
        name = path.as_posix().encode(errors="replace").decode()
        try:
            errors = [
                error
                for each in read_import(name, read_bytes(path), self._limits)
                if (error := self._store(target.place, each, Range(name, each.line, 1, each.line, 1)))
            ]
        except DiagnosticError as failure:
            errors = [
                each if each.range else replace(each, summary=f"{name}: {each.summary}")
                for each in failure.diagnostics
            ]
        self.problems += as_documents(errors)

    def _store(self, place: str, imported: Imported, where: Range) -> Diagnostic | None:
        name, entry = imported.name, _entry(imported)
        if not is_variable_name(name):
            return Diagnostic(
                Severity.ERROR,
                DiagnosticCode.INVALID_NAME,
                "no Terraform variable can have this name",
                range=where,
            )
        earlier = self.contents.sets[place]["variables"].setdefault(name, entry)
        first = self._places.setdefault((place, name), where)
        if earlier is entry or dumps(earlier) == dumps(entry):
            return None
        summary = f'two files give "{name}" different values for {place}'
        detail = f"The other is at {first}. Remove one, or keep the files apart with {{set}} in the pattern."
        return Diagnostic(
            Severity.ERROR, DiagnosticCode.CONFLICTING_VALUES, summary, detail, name, range=where
        )


def _entry(imported: Imported) -> Document:
    match imported.content:
        case JsonContent(data):
            return {"value": data}
        case HclContent(text):
            return {"hcl": text}
        case content:
            assert isinstance(content, RawContent), "a file withholds nothing"
            return {"raw": content.text}
