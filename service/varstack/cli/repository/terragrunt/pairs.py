"""The units of `varstack.toml` as pairs: each one's module, its set of values, and what it waits for."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from varstack.cli.api_types import DiagnosticView
from varstack.cli.local_engine import local_limits
from varstack.cli.output.diagnostics import make_diagnostic
from varstack.cli.output.results import name_list
from varstack.cli.repository.code import CodeSource
from varstack.cli.repository.config import Config
from varstack.cli.repository.modules import RootModule
from varstack.cli.repository.terragrunt.reading import ReadUnit, UnitTree, first_problem
from varstack.cli.repository.terragrunt.sources import UnitModule
from varstack.cli.repository.toml_file import FILENAME, line_range
from varstack.cli.transfer.set_reader import SetReader
from varstack.engine.diagnostics import Range
from varstack.engine.suggestions import nearest
from varstack.model.names import is_variable_name
from varstack.model.repositories.units import unit_set

# An environment and a module, by the repository's own name.
Pair = tuple[str, str]
_OUTPUT = re.compile(rb'^[ \t]*output[ \t]+"?([^\s"{]+)', re.MULTILINE)


@dataclass(slots=True)
class UnitPair:
    """A unit that is checked and synced. `unknown` are the variables whose values come from elsewhere.

    `diagnostics` are those that the service can't know of. They name files from the module's folder.
    """

    read: ReadUnit
    unknown: list[str] = field(default_factory=list)
    diagnostics: list[DiagnosticView] = field(default_factory=list)


class Units:
    """The units that `varstack.toml` lists. `sources` has the modules to load.

    `fill` then makes the `pairs`, and notes by environment the modules whose units are `unread`.
    `workspaces` has those units too, so that it doesn't depend on what this machine has downloaded.
    """

    def __init__(self, config: Config) -> None:
        self.tree = UnitTree(config.top, local_limits())
        self.pairs: dict[Pair, UnitPair] = {}
        self.sources: dict[str, UnitModule] = {}
        self.unread: dict[str, set[str]] = {}
        self.workspaces: dict[Pair, str | None] = {}
        self._config = config
        self._by_module: dict[str, list[ReadUnit]] = {}
        for path, listed in config.units.items():
            self.tree.read(path, listed.source)
            if path in self.tree.units:
                self._by_module.setdefault(listed.module, []).append(self.tree.units[path])
                self.workspaces[listed.environment, listed.module] = self.tree.units[path].workspace
        for name, units in self._by_module.items():
            self._choose_source(name, units)

    @property
    def problems(self) -> list[DiagnosticView]:
        """The errors in Terragrunt's files, each once."""
        everything = (problem for own in self.tree.problems.values() for problem in own)
        return list({repr(problem): problem for problem in everything}.values())

    def excuses(self, module: str, problems: list[DiagnosticView]) -> bool:
        """Pass over the units of a module that can't be loaded, unless the fault is surely the module's."""
        source = self.sources.get(module)
        is_sure = any(problem["code"] == "syntax_error" for problem in problems)
        if not source or not (source.download or (source.has_unknown_files and not is_sure)):
            return False
        for read in self._by_module[module]:
            self.tree.obstacles.setdefault(
                read.path, f"its module cannot be loaded: {first_problem(problems)}"
            )
        return True

    def fill(self, modules: Mapping[str, RootModule], values: SetReader) -> None:
        """Make the pairs, and add each one's set to the values."""
        for path, listed in self._config.units.items():
            if path not in self.tree.obstacles and listed.module in modules:
                self.pairs[listed.environment, listed.module] = UnitPair(self.tree.units[path])
            else:
                self.unread.setdefault(listed.environment, set()).add(listed.module)
        declared = {pair.read.path: modules[module].variables for (_, module), pair in self.pairs.items()}
        # A value that several units get is of use if one of them declares it, or may.
        in_use = {
            (given.range, name)
            for read in self.tree.units.values()
            for name, given in read.values.given.items()
            if read.path not in declared
            or name in declared[read.path]
            or (read.module.has_unknown_files and given.range.file != read.config.files[-1])
        }
        outputs = {name: _outputs(modules[name]) for name in {module for _, module in self.pairs}}
        for (environment, module), pair in self.pairs.items():
            _add_set(environment, module, pair, modules[module], in_use, values)
            pair.diagnostics += self._undeclared_outputs(pair.read, modules[module], outputs)

    def passed_over(self) -> Iterator[tuple[Range, str]]:
        """The place and the reason of what left a part of a pair unknown, beyond what only a run can know."""
        for pair in self.pairs.values():
            read = pair.read
            if pair.unknown or read.module.has_unknown_files:
                yield from read.unit.passed_over
            yield from read.values.passed_over
            yield from (
                (where, "what it generates is not known without running Terragrunt")
                for where in read.module.unknown_files
            )

    def notes(self) -> Iterator[DiagnosticView]:
        """Which units a sync leaves out, and why."""
        by_reason: dict[str, list[str]] = {}
        for path in sorted(self.tree.obstacles.keys() & self._config.units.keys()):
            by_reason.setdefault(self.tree.obstacles[path], []).append(path)
        for reason, paths in by_reason.items():
            yield make_diagnostic(
                "warning", "not_read", f"not read, and so not synced: {name_list(paths, 5)}", f"{reason}."
            )

    def after(self) -> dict[str, list[str]]:
        """By `environment/module`, the pairs that must be applied first, be they read or not."""
        places = {path: f"{unit.environment}/{unit.module}" for path, unit in self._config.units.items()}
        order = {}
        for pair in self.pairs.values():
            config = pair.read.config
            folders = {
                *config.after,
                *(dependency.folder or "" for dependency in config.dependencies.values()),
            }
            paths = {self.tree.relative(_unit_folder(folder)) for folder in folders if folder}
            if earlier := sorted(places[path] for path in paths & places.keys()):
                order[places[pair.read.path]] = earlier
        return order

    def _choose_source(self, name: str, units: list[ReadUnit]) -> None:
        """A module has one version, so it is that of most of its units. Any download of it will do."""
        readable = {read.module.identity: read for read in reversed(units) if read.module.folder}
        counts = Counter(read.module.identity for read in units if read.module.identity in readable)
        chosen = readable[counts.most_common(1)[0][0]] if readable else None
        for read in units:
            if read.module.identity not in readable:
                self.tree.obstacles[read.path] = read.module.obstacle
            elif chosen and read.module.identity != chosen.module.identity:
                self.tree.obstacles[read.path] = (
                    f"its source or its generated files differ from those of {chosen.path}. "
                    f"Give it another module than {name} in {FILENAME}"
                )
        if chosen:
            self.sources[name] = chosen.module

    def _undeclared_outputs(
        self, read: ReadUnit, root: RootModule, outputs: Mapping[str, set[str] | None]
    ) -> Iterator[DiagnosticView]:
        for use in dict.fromkeys(read.config.output_uses):
            dependency = read.config.dependencies.get(use.dependency)
            if (
                not (dependency and dependency.folder)
                or dependency.mocked is None
                or use.output in dependency.mocked
            ):
                continue
            path = self.tree.relative(_unit_folder(dependency.folder))
            listed = self._config.units.get(path)
            names = outputs.get(listed.module) if listed and path not in self.tree.obstacles else None
            if names is None or use.output in names:
                continue
            suggestion = nearest(use.output, names)
            if suggestion or not self.tree.units[path].module.has_unknown_files:
                summary = f'the module of {path} declares no output "{use.output}"'
                error = make_diagnostic("error", "undeclared_reference", summary)
                yield _placed(error, use.range, root, suggestion)


def unit_code(config: Config, environment: str, module: str) -> CodeSource | None:
    """Where the code of one pair's unit is. None if the pair is no unit, or its source is not known."""
    tree = UnitTree(config.top, local_limits())
    for path, listed in config.units.items():
        if (listed.environment, listed.module) == (environment, module):
            tree.read(path, listed.source)
            return tree.units[path].module.code if path in tree.units else None
    return None


def _add_set(
    environment: str,
    module: str,
    pair: UnitPair,
    root: RootModule,
    in_use: set[tuple[Range, str]],
    values: SetReader,
) -> None:
    """Store the unit's known values beneath all else, so that they never beat what Terragrunt passes.

    A name that no unit declares is stored once, for the service to report.
    """
    place, own, entries = f"{environment}/{unit_set(module)}", pair.read.values, {}
    unset = root.variables.keys() - own.given.keys()
    pair.unknown += unset if own.is_open else ()
    for name, given in own.given.items():
        declared = root.variables.get(name)
        if not declared:
            if (
                (given.range, name) in in_use
                or not is_variable_name(name)
                or not (given.is_spelt or nearest(name, unset))
            ):
                continue
            in_use.add((given.range, name))
        if given.content is not None and not (declared and declared.ephemeral):
            entries[name] = given.content | {"file": given.range.file}
            values.lines[place, name] = given.range
        elif declared:
            pair.unknown.append(name)
        else:
            summary = f'"{name}" is an input of {pair.read.path}, but its module does not declare it'
            warning = make_diagnostic("warning", "never_declared", summary, "Check its spelling.")
            pair.diagnostics.append(
                _placed(warning, given.range, root, nearest(name, root.variables)) | {"variable": name}
            )
    if entries:
        settings = {"tier": "fallback", "modules": [module], "inheritable": False}
        values.contents.sets[place] = settings | {"variables": entries}
        values.paths[place] = own.files


def _placed(
    problem: DiagnosticView, where: Range, root: RootModule, suggestion: str | None
) -> DiagnosticView:
    problem["range"] = line_range(posixpath.relpath(where.file, root.folder), where.line)
    return problem | {"suggestion": suggestion} if suggestion else problem


def _unit_folder(path: str) -> str:
    """A dependency may name its unit's file."""
    return posixpath.dirname(path) if path.endswith((".hcl", ".hcl.json")) else path


def _outputs(root: RootModule) -> set[str] | None:
    """The names of a module's outputs. None if some of its configuration is JSON."""
    files = root.bundle.view().configuration(".")
    if any(name.endswith(".json") and b'"output"' in data for name, data in files.items()):
        return None
    return {name.decode(errors="replace") for data in files.values() for name in _OUTPUT.findall(data)}
