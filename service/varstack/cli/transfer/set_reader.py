"""Gathering the variables of files into sets."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from varstack.cli.api_types import DiagnosticView
from varstack.cli.failures import CommandError
from varstack.cli.local_engine import as_documents, local_limits
from varstack.cli.local_inputs import read_bytes, read_text
from varstack.cli.transfer.contents import Contents
from varstack.cli.transfer.export_folder import export_holding
from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range, Severity
from varstack.engine.importing.reader import Imported, ImportedFile, read_import
from varstack.engine.resolution.inputs import ExprContent, HclContent, JsonContent, RawContent
from varstack.engine.resolution.tfvars import parse_tfvars
from varstack.model.exact_json import Document, dumps
from varstack.model.names import is_variable_name


class SetReader:
    """Reads files of values into sets.

    Paths are from `top`. `lines` has where each set's variable was read, and `paths` each set's files.
    """

    def __init__(self, top: Path = Path()) -> None:
        self.contents = Contents()
        self.problems: list[DiagnosticView] = []
        self.warnings: list[DiagnosticView] = []
        self.lines: dict[tuple[str, str], Range] = {}
        self.paths: dict[str, list[str]] = {}
        self._top = top
        self._limits = local_limits()
        self._files: dict[Path, ImportedFile] = {}

    def add(self, path: Path, place: str, settings: Document) -> list[str]:
        """Add a file to a set, and give the names that it sets.

        Raises CommandError if it can't go in that set at all.
        """
        if export := export_holding(self._top / path):
            detail = f"Import {export} with no pattern. -e and --set choose a part of it."
            raise CommandError("invalid_file", f"{path} is part of an export, not a tfvars file", detail)
        variable_set = self.contents.sets.setdefault(place, {**settings, "variables": {}})
        if {name: value for name, value in variable_set.items() if name != "variables"} != settings:
            others = (
                "other settings"
                if variable_set.get("modules") == settings.get("modules")
                else "another module"
            )
            summary = f"{path} would share the set {place} with the files of {others}"
            raise CommandError("ambiguous_path", summary, "Rename one of them, or give it a set of its own.")
        name = path.as_posix().encode(errors="replace").decode()
        variables = self._read(path, name)
        self.paths.setdefault(place, []).append(name)
        errors = (
            self._store(place, variable, Range(name, variable.line, 1, variable.line, 1))
            for variable in variables
        )
        self.problems += as_documents(filter(None, errors))
        return [variable.name for variable in variables if variable.name in variable_set["variables"]]

    def require_loadable(self, path: Path) -> None:
        """Note a problem if Terraform, which loads this file by itself, would refuse it as it is saved."""
        name = path.as_posix().encode(errors="replace").decode()
        if path not in self._files and self._read(path, name).variables:
            try:
                parse_tfvars(name, read_text(self._top / path), Budget(self._limits))
            except DiagnosticError as failure:
                self.problems += as_documents(_named(name, failure.diagnostics))

    def _read(self, path: Path, name: str) -> ImportedFile:
        if path not in self._files:
            try:
                self._files[path] = read_import(name, read_bytes(self._top / path), self._limits)
            except DiagnosticError as failure:
                self._files[path] = ImportedFile(())
                self.problems += as_documents(_named(name, failure.diagnostics))
            self.warnings += as_documents(self._files[path].warnings)
        return self._files[path]

    def _store(self, place: str, imported: Imported, where: Range) -> Diagnostic | None:
        name, content = imported.name, entry_content(imported)
        if not is_variable_name(name):
            summary = "no Terraform variable can have this name"
            return Diagnostic(Severity.ERROR, DiagnosticCode.INVALID_NAME, summary, range=where)
        entries = self.contents.sets[place]["variables"]
        if name not in entries:
            entries[name] = content | ({"comment": imported.comment} if imported.comment else {})
            self.lines[place, name] = where
        elif dumps({form: entries[name][form] for form in content if form in entries[name]}) != dumps(
            content
        ):
            summary = f'two files give "{name}" different values for {place}'
            detail = (
                f"The other is at {self.lines[place, name]}. "
                "Remove one, or keep the files apart with {set} in the pattern."
            )
            return Diagnostic(
                Severity.ERROR, DiagnosticCode.CONFLICTING_VALUES, summary, detail, name, range=where
            )
        return None


def _named(file: str, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [
        diagnostic if diagnostic.range else replace(diagnostic, summary=f"{file}: {diagnostic.summary}")
        for diagnostic in diagnostics
    ]


def entry_content(imported: Imported) -> Document:
    match imported.content:
        case JsonContent(data):
            return {"value": data}
        case HclContent(text):
            return {"hcl": text}
        case ExprContent(text):
            return {"expr": text}
        case content:
            assert isinstance(content, RawContent), "a file withholds nothing"
            return {"raw": content.text}
