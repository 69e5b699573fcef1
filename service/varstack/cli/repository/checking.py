"""A repository's statuses with no server: its files are drafted over an empty state, and judged there."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn

from varstack.api.parsing import load
from varstack.api.schemas.environments import EnvironmentBody
from varstack.api.schemas.sets import SetBody
from varstack.cli.failures import CommandError
from varstack.cli.local_engine import as_documents, local_limits
from varstack.cli.output.diagnostics import diagnostic
from varstack.cli.output.results import some_of
from varstack.cli.repository.config import read_config
from varstack.cli.repository.loaders import loaders
from varstack.cli.repository.locating import with_lines
from varstack.cli.repository.modules import RootModule
from varstack.cli.repository.repository import Repository, read_with
from varstack.cli.repository.toml_file import invalid, line_range
from varstack.engine.budget import Budget
from varstack.engine.limits import Limits
from varstack.engine.module.module import Module
from varstack.engine.resolution.inputs import Options
from varstack.model import exact_json
from varstack.model.changes.draft import Draft, Upload
from varstack.model.changes.set_write import edited_entries
from varstack.model.drafting.sets import check_entries
from varstack.model.environments.environment import Environment
from varstack.model.environments.inheritance import check_inheritance
from varstack.model.exact_json import Document
from varstack.model.modules.versions import Declared, ModuleVersion
from varstack.model.refusals import RefusalError
from varstack.model.resolution.batch import BatchResolver
from varstack.model.sets.sensitivity import declared_secret, is_flagged
from varstack.model.sets.variable_set import VariableSet
from varstack.model.stamps import Stamp
from varstack.model.state import State
from varstack.operations.resolution.statuses import status_view
from varstack.operations.views.base import encode

_NOT_YET = ("revision", "actor", "at")


def check_repository(folder: Path) -> tuple[Repository, list[Document]]:
    """With the items of `/status`. A version from elsewhere can't be judged: a note says so."""
    with loaders(read_config(folder)) as team:
        repository = read_with(team)
        items = [item for some in team.each(_statuses, repository) for item in some]
    items.sort(key=lambda item: (item["environment"], item["module"]))
    unchecked = {
        module
        for settings in repository.environments.values()
        for module, version in settings["uses"].items()
        if module not in repository.modules or version != repository.modules[module].version
    }
    if unchecked:
        summary = (
            f"{some_of(sorted(unchecked))} can't be checked here: the version in use is pushed from elsewhere"
        )
        repository.notes.append(
            diagnostic("warning", "not_checked", summary, "`varstack sync --dry-run` checks it.")
        )
    for item in items:
        item["diagnostics"] = [_unstamped(with_lines(repository, each)) for each in item["diagnostics"]]
    return repository, items


def _statuses(loaded: Mapping[str, Module], repository: Repository) -> list[Document]:
    """Of these modules alone."""
    limits = local_limits()
    state = _draft(repository, loaded, limits)
    resolver, items = BatchResolver(state, Options(limits=limits)), []
    for environment in state.environments(sorted(repository.environments)).values():
        for module, version in sorted(environment.settings.uses.items()):
            if module in loaded and version == repository.modules[module].version:
                verdict = resolver.status(resolver.resolved_module(environment, module))
                view = status_view(environment, resolver.version(environment, module), verdict)
                items.append(exact_json.read_document(encode(view)))
    return items


def _draft(repository: Repository, loaded: Mapping[str, Module], limits: Limits) -> Draft:
    draft = Draft(_Declarations(repository.modules), Stamp(1, "", datetime.now(UTC)))
    for name, loaded_module in loaded.items():
        root = repository.modules[name]
        version = ModuleVersion(name, root.version, draft.stamp, root.bundle.path, root.bundle.dialect)
        draft.uploads[name] = Upload(version, root.bundle.files, loaded_module)
    for name, settings in repository.environments.items():
        uses = {module: version or "latest" for module, version in settings["uses"].items()}
        write = load(EnvironmentBody(), settings | {"uses": uses}, limits=limits)
        draft.changed_environments[name] = Environment(name, write.settings_over(None), draft.stamp)
    for name in repository.environments:
        try:
            check_inheritance(draft, [name], [], limits)
        except RefusalError as refusal:
            file = repository.config.file
            problem = file.problem(
                ("environments", name, "inherits"), "the parents are wrong", refusal.detail
            )
            raise invalid(file.path, [problem]) from None
    secrets = [
        Declared(module, root.version, name, *concealment)
        for module, root in repository.modules.items()
        for name, concealment in root.variables.items()
        if any(concealment)
    ]
    for place in repository.sets:
        try:
            found = _set(repository, draft, place, secrets, limits)
        except RefusalError as refusal:
            _refuse(repository, place, refusal)
        draft.change_set(found.environment, found.name, found)
    return draft


def _set(
    repository: Repository, draft: Draft, place: str, secrets: list[Declared], limits: Limits
) -> VariableSet:
    write = load(SetBody(), repository.sets[place], limits=limits)
    check_entries(write.variables, Budget(limits))
    settings = write.settings_over(None)
    flagged = (name for name, entry in write.variables.items() if is_flagged(entry))
    sensitive = frozenset(declared_secret(secrets, settings).union(flagged))
    environment, _, name = place.partition("/")
    entries = edited_entries(None, write, sensitive, draft.stamp)
    return VariableSet(environment, name, settings, entries, sensitive, draft.stamp)


def _refuse(repository: Repository, place: str, refusal: RefusalError) -> NoReturn:
    found = as_documents(refusal.diagnostics)
    for each in found:
        if where := repository.lines.get((place, each.get("variable", ""))):
            each["range"] = line_range(where.file, where.line)
    summary = f"the set {place} cannot be stored"
    raise CommandError(
        refusal.code, summary, "" if found else refusal.detail, found, str(repository.config.top)
    )


def _unstamped(found: Document) -> Document:
    for source in (found.get("source") or {}, *found.get("input_sources", {}).values()):
        for field in _NOT_YET:
            source.pop(field, None)
    return found


class _Declarations(State):
    """An empty state, but for the names that the modules declare."""

    def __init__(self, modules: Mapping[str, RootModule]) -> None:
        self._modules = modules

    def environments(self, names: Collection[str]) -> Mapping[str, Environment]:
        return {}

    def sets(self, environments: Collection[str]) -> Mapping[str, Sequence[VariableSet]]:
        return dict.fromkeys(environments, ())

    def module_version(self, module: str, version: str) -> None:
        return None

    def module(self, version: ModuleVersion) -> NoReturn:
        raise LookupError(version)

    def declared_earlier(self, version: ModuleVersion, variables: Collection[str]) -> frozenset[str]:
        return frozenset()

    def modules_declaring(self, variables: Collection[str]) -> Mapping[str, frozenset[str]]:
        modules = self._modules.items()
        return {
            name: frozenset(module for module, root in modules if name in root.variables)
            for name in variables
        }

    def secret_store(self, name: str) -> None:
        return None
