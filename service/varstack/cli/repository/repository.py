"""All that a repository's files hold, in the API's forms and under the repository's own names."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from varstack.cli.api_types import DiagnosticView
from varstack.cli.failures import CommandError
from varstack.cli.output.diagnostics import make_diagnostic, show_diagnostics
from varstack.cli.output.results import count_of, name_list
from varstack.cli.repository.config import Config
from varstack.cli.repository.config_validation import read_config
from varstack.cli.repository.loaders import LoaderPool, loader_pool
from varstack.cli.repository.modules import RootModule, from_top
from varstack.cli.repository.rule_files import read_rule_files
from varstack.cli.repository.silences import read_silences
from varstack.cli.repository.terragrunt.pairs import Pair, UnitPair, Units
from varstack.cli.repository.toml_file import line_range
from varstack.cli.repository.value_files import AUTOMATIC, find_value_files
from varstack.cli.transfer.set_reader import SetReader
from varstack.engine.diagnostics import Range
from varstack.engine.resolution.inputs import ExprContent
from varstack.model.exact_json import Document
from varstack.model.names import EVERYTHING, matches, without_prefix


@dataclass(frozen=True, slots=True)
class Repository:
    """A repository as read from disk. `lines` has each stored variable's place, and `notes` are warnings.

    `files` has the paths that fill each set. `after` has the order that Terragrunt's units depend on.
    """

    config: Config
    modules: Mapping[str, RootModule]
    environments: Mapping[str, Document]
    sets: Mapping[str, Document] = field(repr=False)
    lines: Mapping[tuple[str, str], Range]
    notes: list[DiagnosticView]
    lint: Document
    files: Mapping[str, list[str]]
    rules: Mapping[str, str]
    units: Mapping[Pair, UnitPair] = field(repr=False)
    after: Mapping[str, list[str]]

    def document(self) -> Document:
        """The `repository` for `POST /syncs`, without the modules' files."""
        unread = {unit.module for unit in self.config.units.values()} - self.modules.keys()
        modules = {name: None for name in self.config.modules if name not in unread}
        return {
            "prefix": self.config.prefix,
            "modules": modules,
            "environments": self.environments,
            "sets": self.sets,
            "lint": self.lint,
            "rules": self.rules,
            "after": self.after,
            "unread": sorted(
                f"{unit.environment}/{unit.module}"
                for unit in self.config.units.values()
                if (unit.environment, unit.module) not in self.units
            ),
        }

    def unit_diagnostics(self) -> list[DiagnosticView]:
        """The units' faults that the service can't know of, with paths from the repository's top."""
        return [
            from_top(self.modules[module].folder, problem)
            for (_, module), pair in self.units.items()
            for problem in pair.diagnostics
        ]

    def module_named(self, in_service: str) -> RootModule | None:
        return self.modules.get(without_prefix(self.config.prefix, in_service))

    def line_of(self, environment: str, set_in_service: str, variable: str) -> Range | None:
        return self.lines.get(
            (f"{environment}/{without_prefix(self.config.prefix, set_in_service)}", variable)
        )

    def file_for(self, environment: str, in_service: str) -> str | None:
        """The file in which a value for the pair belongs: of the nearest environment's, the highest."""
        module = without_prefix(self.config.prefix, in_service)
        if unit := self.units.get((environment, module)):
            return f"the inputs of {unit.read.config.files[-1]}"
        for owner in self.config.lineage(environment):
            ranked = [
                (content.get("tier", "normal") == "normal", content.get("rank", 0), self.files[place][-1])
                for place, content in self.sets.items()
                if place.startswith(f"{owner}/") and matches(content.get("modules") or EVERYTHING, module)
            ]
            if ranked:
                return max(ranked)[-1]
        return None

    def show_notes(self, verbose: bool = False) -> None:
        show_diagnostics(self.notes, str(self.config.top))
        unread = [name for name, module in self.modules.items() if module.notes]
        if verbose:
            show_diagnostics(note | {"module": name} for name in unread for note in self.modules[name].notes)
        elif unread:
            summary = (
                f"some child modules of {name_list(unread, 3)} are not read, so their rules are not checked"
            )
            detail = "`varstack check --all -v` says which, and how to get them."
            show_diagnostics([make_diagnostic("info", "child_not_read", summary, detail)])


def read_repository(folder: Path) -> Repository:
    """Read the repository that holds the folder. Raises CommandError with the problems of all its files."""
    with loader_pool(read_config(folder)) as pool:
        repository = read_with(pool)
    repository.notes.extend(pool.units.notes())
    return repository


def read_with(pool: LoaderPool) -> Repository:
    config, units = pool.config, pool.units
    values, outcomes = _read_values(config), pool.read()
    modules = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, RootModule)}
    rules, rule_problems = read_rule_files(config)
    problems = [
        *values.problems,
        *rule_problems,
        *units.problems,
        *(
            problem
            for name, outcome in outcomes.items()
            if isinstance(outcome, list) and not units.excuses(name, outcome)
            for problem in outcome
        ),
    ]
    if problems:
        summary = f"the repository's files have {count_of(len(problems), 'problem')}"
        raise CommandError("invalid_file", summary, "", problems, str(config.top))
    notes = [*values.warnings, *_leave_out_ephemerals(values, modules)]
    units.fill(modules, values)
    filled = {place.partition("/")[0] for place in values.contents.sets}
    environments = {name: _environment(config, name, name in filled, units) for name in config.environments}
    silenced, unknown = read_silences(config, values, modules)
    lint = config.file.data.get("lint", {}) | {"silenced": silenced}
    return Repository(
        config,
        modules,
        environments,
        values.contents.sets,
        values.lines,
        notes + unknown,
        lint,
        values.paths,
        rules,
        units.pairs,
        units.after(),
    )


def _read_values(config: Config) -> SetReader:
    reader, value_files = SetReader(config.top), find_value_files(config)
    reader.problems += value_files.problems
    reader.warnings += value_files.warnings
    for file in value_files.files:
        try:
            if file.settings.get("tier") == AUTOMATIC:
                reader.require_loadable(Path(file.path))
            names = reader.add(Path(file.path), file.place, file.settings)
        except CommandError as failure:
            reader.problems += failure.lines()
            continue
        for name in names:
            entry = reader.contents.sets[file.place]["variables"][name]
            entry["file"] = reader.lines[file.place, name].file
            entry |= {flag: True for flag in ("merge", "sensitive") if matches(getattr(file, flag), name)}
    return reader


def _environment(config: Config, name: str, has_values: bool, units: Units) -> Document:
    settings = dict(config.environments[name])
    if unread := units.unread.get(name):
        settings["uses"] = {module: pin for module, pin in settings["uses"].items() if module not in unread}
    # One that is only named, to be inherited from, may be another team's.
    if "policy" in config.file.data and (settings or has_values):
        settings.setdefault("policy", config.file.data["policy"])
    supplied = {glob: list(names) for glob, names in settings.pop("supplied", {}).items()}
    for module in sorted(settings.get("uses", {}).keys() & config.modules.keys()):
        unit = units.pairs.get((name, module))
        if names := [*config.modules[module].supplied, *sorted(unit.unknown if unit else ())]:
            supplied[module] = list(dict.fromkeys([*supplied.get(module, ()), *names]))
    # An environment has one workspace, so it has that of its units only if they all agree.
    workspaces = {
        units.workspaces.get((name, module)) for module in config.environments[name].get("uses", ())
    }
    if len(workspaces) == 1 and (workspace := workspaces.pop()):
        settings.setdefault("workspace", workspace)
    return settings | ({"supplied": supplied} if supplied else {})


def _leave_out_ephemerals(values: SetReader, modules: Mapping[str, RootModule]) -> Iterator[DiagnosticView]:
    """Remove the values of ephemeral variables, with a warning for each.

    They are never stored, so never sent. An expression that reads a value holds none, and stays.
    """
    ephemerals = [
        (module, name)
        for module, root in modules.items()
        for name, declared in root.variables.items()
        if declared.ephemeral
    ]
    for place, content in values.contents.sets.items():
        for module, name in ephemerals:
            text = content["variables"].get(name, {}).get("expr")
            if text and ExprContent(text).expression.reads:
                continue
            if matches(content.get("modules") or EVERYTHING, module) and content["variables"].pop(name, None):
                where = values.lines[place, name]
                summary = f'"{name}" is left out, because {module} declares it ephemeral'
                detail = "`varstack run` takes it from the checkout. Other pipelines must give it themselves."
                warning = make_diagnostic("warning", "ephemeral_not_storable", summary, detail)
                yield warning | {"variable": name, "range": line_range(where.file, where.line)}
