"""Finding and evaluating a repository's units."""

import os
import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from varstack.cli.api_types import DiagnosticView
from varstack.cli.failures import CommandError
from varstack.cli.local_engine import as_documents
from varstack.cli.repository.terragrunt.disk import CheckoutDisk
from varstack.cli.repository.terragrunt.sources import UnitModule, find_module
from varstack.cli.repository.terragrunt.values import UnitValues, find_values
from varstack.engine.bundle.dialects import Dialect, is_configuration
from varstack.engine.diagnostics import DiagnosticError, Range
from varstack.engine.limits import Limits
from varstack.engine.terragrunt.config import Config as TerragruntConfig
from varstack.engine.terragrunt.files import STACK_FILE, UNIT_FILES, ConfigFiles, PathKind, joined, parents
from varstack.engine.terragrunt.stacks import expand_stack
from varstack.engine.terragrunt.units import Unit, read_unit

_NO_VALUES = '"values" is not defined'


@dataclass(frozen=True, slots=True)
class ReadUnit:
    """A unit that was evaluated. `path` is its folder, from the repository's top."""

    path: str
    unit: Unit
    module: UnitModule
    values: UnitValues

    @property
    def config(self) -> TerragruntConfig:
        return self.unit.config

    @property
    def workspace(self) -> str | None:
        return next(
            filter(None, (extra.workspace for extra in reversed([*self.config.extra_arguments.values()]))),
            None,
        )


class UnitTree:
    """A repository's units. Paths are from `top`.

    `obstacles` says why a unit or a stack was not read, and `problems` has the errors among those.
    """

    def __init__(self, top: Path, limits: Limits) -> None:
        self.units: dict[str, ReadUnit] = {}
        self.obstacles: dict[str, str] = {}
        self.problems: dict[str, list[DiagnosticView]] = {}
        self._top, self._limits = top.resolve(), limits
        self._stacks: dict[str, list[str]] = {}
        self._stack_notes: dict[str, tuple[tuple[Range, str], ...]] = {}

    @cached_property
    def files(self) -> ConfigFiles:
        return ConfigFiles(CheckoutDisk(self._top, self._limits), str(self._top), self._limits)

    def relative(self, path: str) -> str:
        return posixpath.relpath(path, self._top)

    def read(self, path: str, stand_in: str | None = None) -> None:
        """Evaluate one unit. `stand_in` is the folder to take if its source can't be read."""
        files, folder = self.files, joined(str(self._top), path)
        for above in reversed([*parents(folder)]):
            if len(above) >= len(str(self._top)) and files.real(above) == above:
                self._expand(joined(above, STACK_FILE))
        if path in self.obstacles:
            return
        if not (config := files.unit_file(folder)):
            self.obstacles[path] = "it has no terragrunt.hcl"
            return
        try:
            unit = read_unit(files, config)
            if any(reason == _NO_VALUES for _, reason in unit.passed_over):
                self.obstacles[path] = "it reads `values`, and no stack here gives it any"
                return
            unit = replace(unit, passed_over=(*self._stack_notes.get(path, ()), *unit.passed_over))
            module = find_module(files, unit, stand_in and joined(str(self._top), stand_in))
            self.units[path] = ReadUnit(path, unit, module, find_values(files, unit, module))
        except (DiagnosticError, CommandError) as failure:
            self._fail(path, failure)

    def survey(self, paths: Iterable[str]) -> list[str]:
        """Evaluate all the units among a repository's files, and give their folders.

        A file that units include is no unit, and nor is one that a stack copies.
        """
        named = [posixpath.split(path) for path in paths]
        folders = [folder or "." for folder, name in named if name in UNIT_FILES]
        stacks = {
            folder: self._expand(joined(str(self._top), posixpath.join(folder, name)))
            for folder, name in named
            if name == STACK_FILE
        }
        if not (folders or stacks):
            return []
        templates = {self.relative(folder) for folder in self.files.copies.values()}
        folders += (unit for folder, units in stacks.items() if folder not in templates for unit in units)
        folders = [folder for folder in dict.fromkeys(folders) if folder not in templates]
        for folder in folders:
            if folder not in self.units and folder not in self.obstacles:
                self.read(folder)
        included = {
            self.relative(posixpath.dirname(path))
            for read in self.units.values()
            for path in read.unit.included
            if path.endswith(UNIT_FILES)
        }
        return [folder for folder in folders if folder not in included and not self._is_bare(folder)]

    def _is_bare(self, path: str) -> bool:
        """Whether it has no source and no configuration, as a file that is only read by others has."""
        if (
            not (read := self.units.get(path))
            or read.config.source
            or read.values.is_open
            or any(read.module.overlay.values())
        ):
            return False
        return not any(is_configuration(name, Dialect.OPENTOFU) for name in os.listdir(read.module.origin))  # noqa: PTH208

    def _expand(self, stack: str) -> list[str]:
        if stack not in self._stacks:
            folders = self._stacks[stack] = list[str]()
            try:
                for unit in (
                    expand_stack(self.files, stack) if self.files.kind(stack) is PathKind.FILE else ()
                ):
                    folders.append(self.relative(unit.folder))
                    self._stack_notes[folders[-1]] = unit.passed_over
                    self.obstacles |= {folders[-1]: unit.obstacle} if unit.obstacle else {}
            except (DiagnosticError, CommandError) as failure:
                folders.append(self.relative(posixpath.dirname(stack)))
                self._fail(folders[-1], failure)
        return self._stacks[stack]

    def _fail(self, path: str, failure: DiagnosticError | CommandError) -> None:
        self.problems[path] = (
            failure.lines() if isinstance(failure, CommandError) else as_documents(failure.diagnostics)
        )
        self.obstacles[path] = f"it cannot be read: {first_problem(self.problems[path])}"


def first_problem(problems: list[DiagnosticView]) -> str:
    place = problems[0].get("range")
    where = f"{place['file']}:{place['line']}: " if place else ""
    return f"{where}{problems[0]['summary']}"
