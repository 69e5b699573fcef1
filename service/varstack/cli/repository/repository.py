"""All that a repository says, in the API's forms."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from varstack.cli.failures import CommandError
from varstack.cli.output.diagnostics import diagnostic, show_diagnostics
from varstack.cli.output.results import counted, some_of
from varstack.cli.repository.config import Config, read_config
from varstack.cli.repository.loaders import Loaders, loaders
from varstack.cli.repository.modules import RootModule
from varstack.cli.repository.toml_file import line_range
from varstack.cli.repository.values import read_values
from varstack.cli.transfer.set_reader import SetReader
from varstack.engine.diagnostics import Range
from varstack.model.exact_json import Document
from varstack.model.names import EVERYTHING, matches


@dataclass(frozen=True, slots=True)
class Repository:
    """In `uses`, None is a module that is pushed from elsewhere, at whatever version it has there.

    `lines` has where each set's variable is. `notes` are warnings, with files from the repository's top.
    """

    config: Config
    modules: Mapping[str, RootModule]
    environments: Mapping[str, Document]
    sets: Mapping[str, Document] = field(repr=False)
    lines: Mapping[tuple[str, str], Range]
    notes: list[Document]

    def show_notes(self, verbose: bool = False) -> None:
        show_diagnostics(self.notes, str(self.config.top))
        unread = [name for name, module in self.modules.items() if module.notes]
        if verbose:
            show_diagnostics(note | {"module": name} for name in unread for note in self.modules[name].notes)
        elif unread:
            summary = (
                f"some child modules of {some_of(unread, 3)} are not read, so their rules are not checked"
            )
            detail = "`varstack check --all -v` says which, and how to get them."
            show_diagnostics([diagnostic("info", "child_not_read", summary, detail)])


def read_repository(folder: Path) -> Repository:
    """Raises CommandError with the problems of all its files."""
    with loaders(read_config(folder)) as team:
        return read_with(team)


def read_with(team: Loaders) -> Repository:
    config = team.config
    values, found = read_values(config), team.read()
    modules = {name: each for name, each in found.items() if isinstance(each, RootModule)}
    problems = [
        *values.problems,
        *(problem for each in found.values() if isinstance(each, list) for problem in each),
    ]
    if problems:
        summary = f"the repository's files have {counted(len(problems), 'problem')}"
        raise CommandError("invalid_file", summary, "", problems, str(config.top))
    notes = [*values.warnings, *_leave_out_ephemerals(values, modules)]
    environments = {name: _environment(config, modules, name) for name in config.environments}
    return Repository(config, modules, environments, values.contents.sets, values.lines, notes)


def _environment(config: Config, modules: Mapping[str, RootModule], name: str) -> Document:
    settings = dict(config.environments[name])
    settings["uses"] = {
        module: version or (modules[module].version if module in modules else None)
        for module, version in settings.get("uses", {}).items()
    }
    supplied = {glob: list(names) for glob, names in settings.pop("supplied", {}).items()}
    for module in sorted(settings["uses"].keys() & config.modules.keys()):
        if names := config.modules[module].supplied:
            supplied[module] = list(dict.fromkeys([*supplied.get(module, ()), *names]))
    return settings | ({"supplied": supplied} if supplied else {})


def _leave_out_ephemerals(values: SetReader, modules: Mapping[str, RootModule]) -> Iterator[Document]:
    """Such a value is never stored, so it is never sent."""
    ephemerals = [
        (module, name)
        for module, root in modules.items()
        for name, declared in root.variables.items()
        if declared.ephemeral
    ]
    for place, found in values.contents.sets.items():
        for module, name in ephemerals:
            if matches(found.get("modules") or EVERYTHING, module) and found["variables"].pop(name, None):
                where = values.lines[place, name]
                summary = f'"{name}" is left out, because {module} declares it ephemeral'
                detail = "Have the pipeline give it, or store a secret_ref."
                warning = diagnostic("warning", "ephemeral_not_storable", summary, detail)
                yield warning | {"variable": name, "range": line_range(where.file, where.line)}
