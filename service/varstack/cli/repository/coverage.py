"""What a check of a repository covers: each pair's files and values, and all that was not read."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal, TypedDict

from varstack.cli.api_types import DiagnosticView, Status
from varstack.cli.failures import file_error
from varstack.cli.local_engine import local_limits
from varstack.cli.output.diagnostics import make_diagnostic
from varstack.cli.output.results import Line, count_of, name_list
from varstack.cli.output.terminal import Styled
from varstack.cli.repository.discovery.roots import EXAMPLE, Root, unlisted_roots
from varstack.cli.repository.discovery.units import real_units, terragrunts_files, terragrunts_folders
from varstack.cli.repository.discovery.var_files import BACKEND, find_var_files, list_files
from varstack.cli.repository.repository import Repository
from varstack.cli.repository.terragrunt.pairs import Units
from varstack.cli.repository.toml_file import FILENAME
from varstack.cli.repository.value_files import EXPRESSIONS
from varstack.model.names import without_prefix
from varstack.model.resolution.resolved_module import ResolvedModule

_MOST_NAMED = 5
_IGNORED = f"{FILENAME} ignores it"


class NotRead(TypedDict):
    """Something that a check passed over. `path` is from the repository's top."""

    kind: Literal["root", "unit", "file"]
    path: str
    reason: str


class Coverage(TypedDict):
    """Where a pair is, and how many of its values were `judged`. The `unknown` ones come from elsewhere."""

    path: str
    unit: str | None
    workspace: str | None
    files: list[str]
    judged: int
    unknown: list[str]


if TYPE_CHECKING:

    class CheckedPair(Status, Coverage):
        """An item of `check --all`."""

else:
    CheckedPair = Status


def coverage_of(repository: Repository, environment: str, module: str, resolved: ResolvedModule) -> Coverage:
    prefix, resolution = repository.config.prefix, resolved.baseline
    places = (f"{layer.environment}/{without_prefix(prefix, layer.name)}" for layer in resolved.sets)
    files = [path for place in places for path in repository.files.get(place, ())]
    unit = repository.units.get((environment, without_prefix(prefix, module)))
    return {
        "path": repository.modules[without_prefix(prefix, module)].folder,
        "unit": unit.read.path if unit else None,
        "workspace": repository.environments[environment].get("workspace")
        or (unit.read.workspace if unit else None),
        "files": list(dict.fromkeys([*(unit.read.values.files if unit else ()), *files])),
        "judged": len(resolution.assigned),
        "unknown": sorted(resolved.options.supplied - resolution.assigned),
    }


def find_not_read(repository: Repository, units: Units) -> list[NotRead]:
    """Each of the repository's root modules, units and files of values that no pair was checked with."""
    top = repository.config.top
    try:
        files = list(list_files(top))
        # Before the units that varstack.toml lacks are read too.
        in_use = {*terragrunts_files(units.tree)}
        in_use -= {
            file
            for path in units.tree.obstacles
            if (read := units.tree.units.get(path))
            for file in read.values.files
        }
        in_use |= {file for pair in units.pairs.values() for file in pair.read.values.files}
        passed = [
            *_units(repository, units, files),
            *_roots(repository, units, files),
            *_files(repository, in_use, terragrunts_files(units.tree), files),
        ]
    except OSError as failure:
        raise file_error(failure.filename or top, failure) from None
    return sorted(passed, key=lambda item: (item["path"], item["kind"], item["reason"]))


def _units(repository: Repository, units: Units, files: list[str]) -> Iterator[NotRead]:
    listed, tree = repository.config.units, units.tree
    for path in {*listed, *real_units(repository.config.top, tree, files)[0]}:
        if path not in listed or path in tree.obstacles:
            yield {
                "kind": "unit",
                "path": path,
                "reason": tree.obstacles.get(path, f"[units] in {FILENAME} lacks it"),
            }
    for file, reason in {
        (where.file, f"at line {where.line}, {reason}") for where, reason in units.passed_over()
    }:
        yield {"kind": "file", "path": file, "reason": reason}


def _roots(repository: Repository, units: Units, files: list[str]) -> Iterator[NotRead]:
    top, modules = repository.config.top, repository.modules
    used = {name for settings in repository.environments.values() for name in settings.get("uses", ())}
    for name in modules.keys() - used - units.sources.keys():
        yield {"kind": "root", "path": modules[name].folder, "reason": "no environment uses it"}
    read = {
        os.path.realpath(top / module.folder / folder)
        for module in modules.values()
        for folder in {posixpath.dirname(name) for name in module.bundle.view()}
    }
    read |= {
        os.path.realpath(top / path)
        for path in (*units.tree.units, *units.tree.obstacles, *terragrunts_folders(units.tree))
    }
    for path in unlisted_roots(top, files, read):
        yield {"kind": "root", "path": path, "reason": f"{FILENAME} has no module with this path"}


def _files(
    repository: Repository, in_use: set[str], of_units: set[str], files: list[str]
) -> Iterator[NotRead]:
    config = repository.config
    read = {
        os.path.realpath(config.top / path)
        for paths in (in_use, *repository.files.values())
        for path in paths
    }
    others = [
        path
        for path in files
        if (".tfvars" in path or path.endswith(EXPRESSIONS))
        and os.path.realpath(config.top / path) not in read
    ]
    roots = [
        Root(
            tuple(module.folder.split("/")),
            frozenset(module.variables),
            frozenset(),
            module.bundle.dialect,
            False,
        )
        for module in repository.modules.values()
    ]
    var_files = find_var_files(config.top, others, roots, local_limits())
    reasons = {path: reason for path, reason in var_files.passed.items() if reason not in (BACKEND, EXAMPLE)}
    for file in var_files.values:
        unnamed = "it is for a unit that is not read" if file.path in of_units else "no pattern names it"
        reasons[file.path] = _IGNORED if config.ignores(file.path) else unnamed
    return ({"kind": "file", "path": path, "reason": reason} for path, reason in reasons.items())


def not_read_notes(not_read: Sequence[NotRead], verbose: bool) -> Iterator[DiagnosticView]:
    """A note for each reason, which names a few of its paths, or with `verbose` all."""
    by_reason: dict[str, list[str]] = {}
    for item in (item for item in not_read if verbose or item["reason"] != _IGNORED):
        by_reason.setdefault(item["reason"], []).append(item["path"])
    for reason, paths in by_reason.items():
        listed = name_list(paths, len(paths) if verbose else _MOST_NAMED)
        yield make_diagnostic("info", "not_read", f"not read: {listed}", f"{reason}.")


def summary_line(repository: Repository, items: Sequence[CheckedPair], not_read: Sequence[NotRead]) -> Line:
    """The check's last line. A pair in which no value was judged is not called valid."""
    invalid = sum(not item["valid"] for item in items)
    empty = sum(item["valid"] and not item["judged"] for item in items)
    valid = len(items) - invalid - empty
    partly_read = sum(bool(module.notes) for module in repository.modules.values())
    is_whole = valid == len(items) and not (not_read or partly_read)
    verdicts = [
        Styled(text, style)
        for count, text, style in (
            (invalid, f"{invalid:,} not valid", "bad"),
            (valid, "all valid" if is_whole else f"{valid:,} valid", "good"),
            (empty, f"{empty:,} with no value to judge", "changed"),
        )
        if count
    ]
    judged, unknown = sum(item["judged"] for item in items), sum(len(item["unknown"]) for item in items)
    kinds = [kind for kind, _ in {(item["kind"], item["path"]) for item in not_read}]
    passed = [count_of(kinds.count(kind), kind) for kind in ("root", "unit", "file") if kind in kinds]
    passed += [f"some children of {count_of(partly_read, 'module')}"] if partly_read else []
    return [
        f"Checked {count_of(len(items), 'pair')} of environment and module",
        *(part for at, verdict in enumerate(verdicts) for part in (", " if at else ": ", verdict)),
        f". {count_of(judged, 'value')} judged, {unknown:,} unknown. Not read: ",
        Styled(", ".join(passed), "changed") if passed else "nothing",
        ".",
    ]
