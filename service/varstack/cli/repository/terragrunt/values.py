"""The values that Terragrunt would give Terraform for one unit, in Terraform's order of precedence."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from varstack.cli.local_inputs import automatic_files
from varstack.cli.repository.terragrunt.sources import UnitModule
from varstack.cli.transfer.set_reader import entry_content
from varstack.engine.diagnostics import Range
from varstack.engine.importing.reader import read_import
from varstack.engine.resolution.request import loading_order
from varstack.engine.terragrunt.config import PLACEHOLDER, Argument, Inputs
from varstack.engine.terragrunt.files import ConfigFiles, PathKind, joined
from varstack.engine.terragrunt.handover import input_text
from varstack.engine.terragrunt.units import Unit
from varstack.engine.values.value import Value
from varstack.model.exact_json import Document

# Terragrunt gives the inputs that are null in a file of this name, since no TF_VAR_ can be null.
_NULLS = ".terragrunt-null-vars.auto.tfvars.json"
_AUTOMATIC = ("terraform.tfvars", "terraform.tfvars.json", ".auto.tfvars", ".auto.tfvars.json")


@dataclass(frozen=True, slots=True)
class GivenValue:
    """A value as a set's entry, or None if it is unknown. It `is_spelt` if someone wrote its name for it."""

    content: Document | None = field(repr=False)
    range: Range
    is_spelt: bool = True


@dataclass(slots=True)
class UnitValues:
    """The winning value of each name. If it `is_open`, there may be others, whose names are not known.

    `files` are lowest first. `passed_over` has the place of each reason for what is not known.
    """

    given: dict[str, GivenValue] = field(default_factory=dict)
    is_open: bool = False
    files: list[str] = field(default_factory=list)
    passed_over: list[tuple[Range, str]] = field(default_factory=list)


def find_values(files: ConfigFiles, unit: Unit, module: UnitModule) -> UnitValues:
    """Raises DiagnosticError for a file of values that can't be read."""
    reader, extras = _Reader(files, unit, module), unit.config.extra_arguments.values()
    reader.add_inputs(unit.config.inputs or Inputs())
    for extra in extras:
        reader.add_inputs(extra.environment)
    reader.add_automatic_files()
    for argument in (argument for extra in extras for argument in extra.arguments):
        reader.add_argument(argument)
    return reader.values


class _Reader:
    def __init__(self, files: ConfigFiles, unit: Unit, module: UnitModule) -> None:
        self.values = UnitValues(files=list(unit.config.files))
        self._files, self._unit = files, unit
        # The working folder is the module's, with the unit's files copied over it.
        self._folders = [folder for folder in (files.real(unit.folder), module.folder) if folder]
        self._generated = {own.path: own for own in unit.config.generated.values() if own.path}
        self._nulls: dict[str, GivenValue] = {}

    def add_inputs(self, inputs: Inputs) -> None:
        self.values.is_open |= inputs.is_open
        for name, entry in inputs.entries.items():
            given = GivenValue(self._content(entry.value), entry.range, entry.is_spelt)
            (self._nulls if entry.value.is_null else self.values.given)[name] = given

    def add_automatic_files(self) -> None:
        for name in sorted({_NULLS, *self._automatic_names()}, key=loading_order):
            if name == _NULLS:
                self.values.given |= self._nulls
            else:
                self._add_file(name, None)

    def add_argument(self, argument: Argument) -> None:
        if argument.text is None:
            self._pass_over(
                argument.range, "a var file or an argument is not known without running Terragrunt"
            )
        elif argument.is_file:
            self._add_file(argument.text, argument)
        else:
            name, _, text = argument.text.partition("=")
            self.values.given[name] = GivenValue(self._raw(text), argument.range)

    def _automatic_names(self) -> Iterator[str]:
        yield from (name for folder in self._folders for name in automatic_files(Path(folder)))
        yield from (name for name in self._generated if name in _AUTOMATIC or name.endswith(_AUTOMATIC[2:]))

    def _add_file(self, path: str, argument: Argument | None) -> None:
        files = self._files
        if generated := self._generated.get(path):
            if PLACEHOLDER in generated.text:
                self._pass_over(
                    generated.range, f"the generated {path} is not known without running Terragrunt"
                )
            else:
                self._add_text(path, generated.text.encode(), generated.range)
            return
        paths = [joined(folder, path) for folder in (self._unit.folder, *self._folders)]
        if real := next((path for path in paths if files.kind(path) is PathKind.FILE), None):
            self.values.files.append(files.name(real))
            self._add_text(files.name(real), files.read(real), None)
        elif any(files.kind(path) is PathKind.WITHHELD for path in paths):
            self.values.is_open = True
        elif argument and not argument.is_optional:
            self._pass_over(argument.range, "a var file that it requires is not in the repository")

    def _add_text(self, name: str, data: bytes, place: Range | None) -> None:
        # Terraform takes a var file of any name.
        known_name = name if name.endswith((".tfvars", ".json")) else f"{name}.tfvars"
        for variable in read_import(known_name, data, self._files.limits):
            where = place or Range(name, variable.line, 1, variable.line, 1)
            self.values.given[variable.name] = GivenValue(entry_content(variable), where)

    def _pass_over(self, where: Range, reason: str) -> None:
        self.values.is_open = True
        self.values.passed_over.append((where, reason))

    def _content(self, value: Value) -> Document | None:
        if value.is_null:
            return {"value": None}
        return self._raw(input_text(value, self._files.limits)) if value.is_wholly_known else None

    def _raw(self, text: str) -> Document | None:
        """A text that holds the checkout's own path is another on each machine."""
        return None if PLACEHOLDER in text or self._files.top in text else {"raw": text}
