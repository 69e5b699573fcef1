"""A repository's layout: its modules, its environments, and the set that each file fills."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from varstack.cli.failures import CommandError, file_error
from varstack.cli.local_engine import local_limits
from varstack.cli.output.results import name_list
from varstack.cli.repository.discovery import corrections, words
from varstack.cli.repository.discovery.matching import is_left_over, match_file
from varstack.cli.repository.discovery.pipelines import Evidence, read_evidence
from varstack.cli.repository.discovery.roots import Root, find_roots, name_roots
from varstack.cli.repository.discovery.scopes import Scope, Scoped, own_scope, scope_files
from varstack.cli.repository.discovery.units import (
    FoundUnits,
    GuessedUnit,
    find_units,
    name_units,
    unset_variables,
)
from varstack.cli.repository.discovery.var_files import find_var_files, list_files
from varstack.cli.repository.discovery.workspaces import DEFAULT_WORKSPACE
from varstack.cli.repository.modules import reading_many_modules

GLOBAL, DEFAULT = "global", "default"


@dataclass(frozen=True, slots=True)
class FilePlacement:
    """A file's set. It is for one `module`, or for `modules`, or with neither for all."""

    file: str
    environment: str
    set: str
    module: str | None
    modules: tuple[str, ...]
    rank: int


@dataclass(slots=True)
class GuessedModule:
    root: Root
    supplied: list[str]
    guesses: list[str] = field(default_factory=list)


@dataclass(slots=True)
class GuessedEnvironment:
    inherits: list[str] = field(default_factory=list)
    uses: list[str] = field(default_factory=list)
    workspace: str | None = None
    guesses: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Layout:
    """What `init` found in a repository. The last two fields give, by path, why something was left out."""

    modules: dict[str, GuessedModule]
    environments: dict[str, GuessedEnvironment]
    placements: list[FilePlacement]
    units: dict[str, GuessedUnit]
    supplied_to_units: dict[str, list[str]]
    unplaced: dict[str, str]
    passed_folders: dict[str, str]


def find_layout(top: Path) -> Layout:
    limits = local_limits()
    try:
        files = list(list_files(top))
        with reading_many_modules():
            units = find_units(top, files, limits)
            roots, passed = find_roots(top, files, limits, units.folders)
        passed |= units.passed
        var_files, backends, unplaced = find_var_files(top, files, roots, limits)
        evidence = read_evidence(top, files, {root.path for root in roots})
    except OSError as failure:
        raise file_error(failure.filename or top, failure) from None
    if not (roots or units.units):
        reasons = "\n".join(f"{path}: {reason}" for path, reason in passed.items())
        detail = reasons or "Run it at the top of a repository that has .tf files."
        raise CommandError("not_a_module", f"there is no root module in {top.resolve()}", detail)
    broken = [Path(path).parts for path in passed if path != "."]
    matches = []
    for file in var_files:
        match = corrections.as_passed(file, match_file(file, roots), roots, evidence)
        depth = len(match.roots[0].parts) if match and match.is_own else 0
        if file.path in units.files and not (match and match.is_own and not match.roots[0].is_doubtful):
            continue
        if any(file.folders[: len(parts)] == parts and len(parts) >= depth for parts in broken):
            unplaced[file.path] = "its module is left out"
        elif match:
            matches.append(match)
        else:
            unplaced[file.path] = "no root module declares most of its names"
    unplaced = {path: reason for path, reason in unplaced.items() if path not in units.files}
    backends = [file for file in backends if file.path in unplaced]
    left_over = [match for match in matches if is_left_over(match, matches)]
    unplaced |= {match.file.path: "it seems to be for a module that is not here" for match in left_over}
    matches = [match for match in matches if match not in left_over]
    scoped = _without_link_targets(scope_files(matches), unplaced)
    wanted = {root for file in scoped for root in file.match.roots}
    kept = [root for root in roots if root in wanted or not root.is_doubtful] or (
        [] if units.units else roots
    )
    passed |= {root.path: "it looks like a child module" for root in roots if root not in kept}
    for file_of_both in list(corrections.backend_values(backends, scoped, kept, evidence)):
        scoped.append(file_of_both)
        del unplaced[file_of_both.match.file.path]
    scoped = list(corrections.copied_down(corrections.without_unpassed(scoped, evidence), evidence))
    return _lay_out(name_roots(kept, top), scoped, unplaced, passed, evidence, units)


def _without_link_targets(files: list[Scoped], unplaced: dict[str, str]) -> list[Scoped]:
    """The files without those that are there to be linked to, which hold only where their links are."""
    targets = {scoped_file.match.file.target for scoped_file in files}
    for path in targets.intersection(unplaced):
        del unplaced[path or ""]
    return [
        scoped_file
        for scoped_file in files
        if scoped_file.match.file.path not in targets
        or scoped_file.match.is_automatic
        or (scoped_file.scope and not scoped_file.label)
    ]


def _lay_out(
    names: Mapping[Root, str],
    files: list[Scoped],
    unplaced: dict[str, str],
    passed: dict[str, str],
    evidence: Evidence,
    found_units: FoundUnits,
) -> Layout:
    modules, uses = {}, {}
    for root, name in sorted(names.items(), key=lambda pair: pair[1]):
        modules[name] = module = GuessedModule(root, [])
        uses[name] = scopes = _scopes_using(module, files) or _scopes_without_files(module, evidence)
        if not any(scoped_file.scope for scoped_file in files if _owner(scoped_file) == root):
            files = [
                replace(scoped_file, scope=scopes[0])
                if _owner(scoped_file) == root and len(scopes) == 1
                else scoped_file
                for scoped_file in files
            ]
        module.supplied = sorted(root.required.difference(*(_given(root, scope, files) for scope in scopes)))
    users = {
        scope: [name for name in uses if scope in uses[name]] for used in uses.values() for scope in used
    }
    environments: dict[str, GuessedEnvironment] = {}
    filled = {scoped_file.scope for scoped_file in files}
    for scope in sorted(filled | users.keys()):
        environment = environments.setdefault(_name(scope), GuessedEnvironment())
        environment.uses = sorted({*environment.uses, *users.get(scope, ())})
        parents = [_name(scope[:at]) for at in range(len(scope)) if scope[:at] in filled]
        environment.inherits = [name for name in parents[-1:] if name != _name(scope)] or environment.inherits
        _guess_environment(
            environment, scope, [modules[name].root for name in users.get(scope, ())], evidence
        )
    units = name_units(found_units, set(modules))
    placements = list(_placements(files, names, uses, evidence, bool(units)))
    return Layout(
        modules,
        environments,
        placements,
        units,
        unset_variables(found_units, units),
        dict(sorted(unplaced.items())),
        dict(sorted(passed.items())),
    )


def _scopes_using(module: GuessedModule, files: Sequence[Scoped]) -> list[Scope]:
    root, base = module.root, own_scope(module.root)
    own = {file.scope for file in files if _owner(file) == root and file.scope}
    shared = [file for file in files if not file.match.is_own and root in file.match.roots and file.scope]
    shared = [file for file in shared if file.scope[: len(base)] == base]
    # A file for all modules, beside files for single ones, doesn't say that each module is used there.
    particular = {
        file.scope for file in files if file.match.is_own and file.scope and not file.match.is_automatic
    }
    sure = own | {file.scope for file in shared if file.scope not in particular or not file.label}
    doubtful = set() if own else {file.scope for file in shared} - sure
    ever = frozenset[str]().union(*(_given(root, scope, files) for scope in sure | doubtful))
    # One missing value is more likely a fault, which a check should show, than a module that isn't there.
    crowded = {file.scope for file in shared if len(file.match.roots) > 1} - own
    missing = {
        scope: len(root.required & ever - _given(root, scope, files)) for scope in _leaves(sure | doubtful)
    }
    lacking = {
        scope
        for scope, count in missing.items()
        if (count and scope in doubtful) or (count > 1 and scope in crowded)
    }
    lacking = set() if lacking == missing.keys() else lacking
    scopes = [scope for scope in missing if scope not in lacking]
    if lacking:
        module.guesses.append(f"Not used in {_listed(lacking)}, whose files lack required values.")
    if implied := [scope for scope in scopes if scope not in own and not base]:
        module.guesses.append(
            f"Used in {_listed(implied)}, since shared files there set names that the code declares."
        )
    return scopes or ([base] if base else [])


def _workspaces(root: Root, evidence: Evidence) -> list[str]:
    """The workspaces that the root or a pipeline names for it, if it reads its workspace."""
    if root.workspaces is None:
        return []
    named = root.workspaces | evidence.workspaces.get(root.path, set())
    return sorted(named if named - {DEFAULT_WORKSPACE} else named | evidence.workspaces.get(None, set()))


def _guess_environment(
    environment: GuessedEnvironment, scope: Scope, roots: Sequence[Root], evidence: Evidence
) -> None:
    spellings = ["-".join(scope), *scope[-1:]]
    if named := [name for name in spellings for root in roots if name in _workspaces(root, evidence)]:
        environment.workspace = named[0]
    elif (
        evidence.selects_by_variable
        and len(scope) == 1
        and any(root.workspaces is not None for root in roots)
        and scope != (DEFAULT,)
    ):
        environment.workspace = scope[0]
        environment.guesses.append("A pipeline selects a workspace, which is taken to have this name.")
    elif scope and scope != (DEFAULT,) and not any(map(words.environment_in, scope)):
        environment.guesses.append("Taken for an environment, from a file's path.")


def _scopes_without_files(module: GuessedModule, evidence: Evidence) -> list[Scope]:
    root = module.root
    if workspaces := _workspaces(root, evidence):
        module.guesses.append(
            f"The code reads its workspace, and is taken to run in {name_list(workspaces)}."
        )
        return [(name,) for name in workspaces]
    word = next(filter(None, map(words.environment_in, reversed(root.telling_parts))), None)
    module.guesses.append(f"Used in {word or DEFAULT}, since no file names an environment.")
    return [(word or DEFAULT,)]


def _placements(
    files: Sequence[Scoped],
    names: Mapping[Root, str],
    uses: Mapping[str, list[Scope]],
    evidence: Evidence,
    has_units: bool,
) -> Iterator[FilePlacement]:
    orders = corrections.in_passed_order({file: _order(file, files) for file in files}, evidence)
    ranks = {order: -at for at, order in enumerate(sorted(set(orders.values()), reverse=True))}
    taken: dict[str, set[str]] = {}
    # A module's main file comes first, so that its set has the module's name.
    for scoped_file in sorted(
        files, key=lambda file: (not file.match.is_own, bool(file.label), file.match.file.path)
    ):
        environment, owner = _name(scoped_file.scope), _owner(scoped_file)
        module = names[owner] if owner else None
        label = words.as_name(*filter(None, [module, scoped_file.label]))
        others = (
            root
            for root, name in names.items()
            if root not in scoped_file.match.roots
            and any(_holds(scoped_file.scope, scope) for scope in uses[name])
        )
        is_limited = not owner and (has_units or any(root.declared & scoped_file.names for root in others))
        yield FilePlacement(
            scoped_file.match.file.path,
            environment,
            words.unused(label, taken.setdefault(environment, set())),
            module,
            tuple(sorted(names[root] for root in scoped_file.match.roots)) if is_limited else (),
            ranks[orders[scoped_file]],
        )


def _order(scoped_file: Scoped, files: Sequence[Scoped]) -> tuple[int, int]:
    """The file's rank, lowest first: automatic files, then common files, then particular ones."""
    match = scoped_file.match
    if not match.is_automatic:
        return 1 + match.is_own, 0 if words.is_common(scoped_file.label) else 1 + bool(scoped_file.label)
    beside = (
        other.match.file for other in files if other.match.is_automatic and other.match.roots == match.roots
    )
    return 0, sorted(beside, key=lambda file: (".auto." in file.path.rpartition("/")[2], file.path)).index(
        match.file
    )


def _given(root: Root, scope: Scope, files: Sequence[Scoped]) -> frozenset[str]:
    applying = (file for file in files if root in file.match.roots and _holds(file.scope, scope))
    return frozenset(name for file in applying for name in file.names)


def _owner(file: Scoped) -> Root | None:
    return file.match.roots[0] if file.match.is_own else None


def _holds(scope: Scope, within: Scope) -> bool:
    return within[: len(scope)] == scope


def _leaves(scopes: Collection[Scope]) -> list[Scope]:
    return sorted(
        scope for scope in scopes if not any(_holds(scope, other) for other in scopes if other != scope)
    )


def _name(scope: Scope) -> str:
    return words.as_name(*scope) if scope else GLOBAL


def _listed(scopes: Collection[Scope]) -> str:
    return name_list(sorted(map(_name, scopes)))
