"""`check --all`: a repository is synced into an empty service in memory, which gives its statuses."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from varstack.api.schemas.loading import load_within
from varstack.api.schemas.repositories import RepositoryBody
from varstack.cli.api_types import DiagnosticView
from varstack.cli.failures import CommandError
from varstack.cli.local_engine import as_documents, local_limits
from varstack.cli.output.diagnostics import make_diagnostic, sources_of
from varstack.cli.output.results import name_list
from varstack.cli.output.statuses import diagnostics_of
from varstack.cli.repository.config_validation import read_config
from varstack.cli.repository.coverage import CheckedPair, NotRead, coverage_of, find_not_read
from varstack.cli.repository.loaders import loader_pool
from varstack.cli.repository.locating import located, with_file_to_edit, with_lines
from varstack.cli.repository.repository import Repository, read_with
from varstack.cli.repository.toml_file import invalid, line_range
from varstack.engine.module.module import Module
from varstack.engine.resolution.inputs import Options
from varstack.model import exact_json
from varstack.model.changes.change_set import ModuleWrite
from varstack.model.drafting.write import DraftWrite
from varstack.model.environments.environment import Environment
from varstack.model.lints.linting import lint_module
from varstack.model.modules.versions import Declared, ModuleVersion
from varstack.model.names import NAME_PATTERN, with_prefix, without_prefix
from varstack.model.refusals import Code, RefusalError
from varstack.model.repositories.empty_service import EmptyService
from varstack.model.repositories.modules import version_name
from varstack.model.resolution.resolved_module import ResolvedModule
from varstack.model.resolution.resolver import Resolver
from varstack.model.rules.claims import ClaimReader, PairClaims
from varstack.model.rules.clashes import violations_among
from varstack.model.rules.usage import RuleUsage
from varstack.model.stamps import Stamp
from varstack.operations.views.base import encode
from varstack.operations.views.lints import finding_views
from varstack.operations.views.overview import status_view


class _Checked(NamedTuple):
    """One process's results. `unchecked` are modules, and `errors` are warnings that a policy escalates."""

    items: list[CheckedPair]
    unchecked: set[str]
    errors: list[DiagnosticView]
    lints: list[DiagnosticView]
    claims: dict[tuple[str, str], PairClaims]
    unused_rules: list[DiagnosticView]


class RepositoryCheck(NamedTuple):
    """A repository, its `/status` items, the lints' findings, and what was passed over."""

    repository: Repository
    items: list[CheckedPair]
    lints: list[DiagnosticView]
    not_read: list[NotRead]

    def diagnostics(self, verbose: bool = False) -> list[DiagnosticView]:
        """What to show, deduplicated and with paths from the repository's top. Errors come last."""
        everything = located(self.repository, [*self.lints, *diagnostics_of(self.items)])
        shown = (diagnostic for diagnostic in everything if verbose or diagnostic["severity"] != "info")
        return sorted(shown, key=lambda diagnostic: diagnostic["severity"] == "error")


def check_repository(folder: Path) -> RepositoryCheck:
    """Check every pair of the repository that holds the folder.

    A note names the versions from elsewhere, which can't be checked.
    """
    with loader_pool(read_config(folder)) as pool:
        repository = read_with(pool)
        results = pool.map(_check, repository)
    items = [item for result in results for item in result.items]
    items.sort(key=lambda item: (item["environment"], item["module"]))
    by_pair = {(item["environment"], item["module"]): item for item in items}
    claims = {pair: own for result in results for pair, own in result.claims.items()}
    for environment, module, diagnostic in violations_among(claims).visible():
        by_pair[environment, module]["diagnostics"] += as_documents([diagnostic])
        by_pair[environment, module]["valid"] &= not diagnostic.is_error
    repository.notes.extend(results[0].unused_rules)
    if unchecked := sorted(results[0].unchecked):
        summary = f"{name_list(unchecked)} can't be checked here: the version in use is pushed from elsewhere"
        repository.notes.append(
            make_diagnostic("warning", "not_checked", summary, "`varstack sync --dry-run` checks it.")
        )
    for item in items:
        if unit := repository.units.get(
            (item["environment"], without_prefix(repository.config.prefix, item["module"]))
        ):
            item["diagnostics"] += unit.diagnostics
            item["valid"] &= all(problem["severity"] != "error" for problem in unit.diagnostics)
        item["diagnostics"] = [
            _unstamped(
                with_lines(
                    repository, with_file_to_edit(repository, diagnostic, item["environment"], item["module"])
                )
            )
            for diagnostic in item["diagnostics"]
        ]
    if results[0].errors and all(item["valid"] for item in items):
        errors = [_unstamped(with_lines(repository, error)) for error in results[0].errors]
        summary = "a sync would be refused for these errors"
        raise CommandError("would_break", summary, "", errors, str(repository.config.top))
    lints = [_unstamped(with_lines(repository, lint)) for result in results for lint in result.lints]
    lints.sort(key=lambda lint: lint["module"])
    return RepositoryCheck(repository, items, lints, find_not_read(repository, pool.units))


def _check(loaded: Mapping[str, Module], repository: Repository) -> _Checked:
    """Check the modules that this process has loaded."""
    modules = {with_prefix(repository.config.prefix, name): module for name, module in loaded.items()}
    try:
        service, write = _synced(repository, modules)
    except RefusalError as refusal:
        raise _refused(repository, refusal) from None
    resolver = Resolver(write.draft, Options(limits=write.limits))
    environments = write.draft.environments(sorted(repository.environments)).values()

    def variables_of(_: Environment, module: str) -> Collection[str] | None:
        return root.variables if (root := repository.module_named(module)) else None

    unused = as_documents(RuleUsage(write.draft, variables_of).unused(write.draft.rules(), environments))
    checked = _Checked(
        [], set(), as_documents(error for error, _ in write.escalated_warnings()), [], {}, unused
    )
    claims = ClaimReader(resolver)
    by_module: dict[str, dict[str, ResolvedModule]] = {}
    for environment in environments:
        for module in sorted(environment.settings.uses):
            version = resolver.version(environment, module)
            if version != service.versions.get(module):
                checked.unchecked.add(module)
            elif module in modules:
                resolved = resolver.resolve_pair(environment, module)
                by_module.setdefault(module, {})[environment.name] = resolved
                checked.claims[environment.name, module] = claims.of(environment, module)
                result = resolver.status(resolved)
                status = exact_json.read_document(encode(status_view(environment, version, result)))
                checked.items.append(status | coverage_of(repository, environment.name, module, resolved))
    assert write.changes.sync, "it is a sync's draft"
    for module, by_environment in by_module.items():
        findings = lint_module(module, by_environment, write.changes.sync.record.lint)
        checked.lints.extend(
            exact_json.read_document(encode(view)) for view in finding_views(module, findings)
        )
    return checked


def _synced(repository: Repository, loaded: Mapping[str, Module]) -> tuple[EmptyService, DraftWrite]:
    limits, stamp = local_limits(), Stamp(1, "", datetime.now(UTC))
    files = load_within(limits.for_sync(), RepositoryBody(), repository.document())
    modules, bundles = dict(files.modules), {}
    declarations: list[Declared] = []
    for local_name, root in repository.modules.items():
        name, bundle = with_prefix(files.prefix, local_name), root.bundle
        version = ModuleVersion(name, version_name(bundle.view()), stamp, bundle.path, bundle.dialect)
        modules[local_name], bundles[version] = (
            ModuleWrite("", bundle.files, bundle.path, bundle.dialect),
            bundle,
        )
        declarations += (
            Declared(name, version.version, variable, *secrecy)
            for variable, secrecy in root.variables.items()
        )
    service = EmptyService(bundles, declarations, loaded, limits, stamp)
    return service, service.sync(replace(files, modules=modules))


def _refused(repository: Repository, refusal: RefusalError) -> CommandError:
    """The refusal, placed in the file of values or at the environment that it is about."""
    config, problems = repository.config, as_documents(refusal.diagnostics)
    if refusal.set:
        environment, _, name = refusal.set.partition("/")
        for problem in problems:
            if where := repository.line_of(environment, name, problem.get("variable", "")):
                problem["range"] = line_range(where.file, where.line)
        summary = f"the set {refusal.set} cannot be stored"
        return CommandError(
            refusal.code, summary, "" if problems else refusal.detail, problems, str(config.top)
        )
    words = (word.rstrip(".") for word in re.findall(NAME_PATTERN, refusal.detail))
    keys = next((["environments", word] for word in words if word in config.environments), [])
    keys += ["inherits"] if keys and refusal.code is Code.INHERITANCE_CYCLE else []
    summary = f"a sync would be refused with {refusal.code}"
    return invalid(config.file.path, [config.file.problem(keys, summary, refusal.detail)])


def _unstamped(problem: DiagnosticView) -> DiagnosticView:
    """The diagnostic without its sources' revisions, actors and times, since nothing is stored yet."""
    for source in sources_of(problem):
        source.pop("revision", None)
        source.pop("actor", None)
        source.pop("at", None)
    return problem
