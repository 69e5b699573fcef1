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
from varstack.cli.repository.discovery.var_files import BACKEND, find_var_files, list_files
from varstack.cli.repository.repository import Repository
from varstack.cli.repository.toml_file import FILENAME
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
    return {
        "path": repository.modules[without_prefix(prefix, module)].folder,
        "unit": None,
        "workspace": repository.environments[environment].get("workspace"),
        "files": list(dict.fromkeys(files)),
        "judged": len(resolution.assigned),
        "unknown": sorted(resolved.options.supplied - resolution.assigned),
    }


def find_not_read(repository: Repository) -> list[NotRead]:
    """Each root module and file of values that the repository has, and that no pair was checked with."""
    top = repository.config.top
    try:
        files = list(list_files(top))
        passed = [*_roots(repository, files), *_files(repository, files)]
    except OSError as failure:
        raise file_error(failure.filename or top, failure) from None
    return sorted(passed, key=lambda item: (item["path"], item["kind"], item["reason"]))


def _roots(repository: Repository, files: list[str]) -> Iterator[NotRead]:
    top, modules = repository.config.top, repository.modules
    used = {name for settings in repository.environments.values() for name in settings.get("uses", ())}
    for name in modules.keys() - used:
        yield {"kind": "root", "path": modules[name].folder, "reason": "no environment uses it"}
    read = {
        os.path.realpath(top / module.folder / folder)
        for module in modules.values()
        for folder in {posixpath.dirname(name) for name in module.bundle.view()}
    }
    for path in unlisted_roots(top, files, read):
        yield {"kind": "root", "path": path, "reason": f"{FILENAME} has no module with this path"}


def _files(repository: Repository, files: list[str]) -> Iterator[NotRead]:
    config = repository.config
    read = {os.path.realpath(config.top / path) for paths in repository.files.values() for path in paths}
    others = [path for path in files if ".tfvars" in path and os.path.realpath(config.top / path) not in read]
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
        reasons[file.path] = _IGNORED if config.ignores(file.path) else "no pattern names it"
    return ({"kind": "file", "path": path, "reason": reason} for path, reason in reasons.items())


def not_read_notes(not_read: Sequence[NotRead], verbose: bool) -> Iterator[DiagnosticView]:
    """A note for each reason, which names a few of its paths, or with `verbose` all."""
    by_reason: dict[str, list[str]] = {}
    for item in (item for item in not_read if verbose or item["reason"] != _IGNORED):
        by_reason.setdefault(item["reason"], []).append(item["path"])
    for reason, paths in by_reason.items():
        listed = name_list(paths, len(paths) if verbose else _MOST_NAMED)
        yield make_diagnostic("info", "not_read", f"not read: {listed}", f"{reason}.")


def summary_line(items: Sequence[CheckedPair], not_read: Sequence[NotRead]) -> Line:
    """The check's last line. A pair in which no value was judged is not called valid."""
    invalid = sum(not item["valid"] for item in items)
    empty = sum(item["valid"] and not item["judged"] for item in items)
    valid = len(items) - invalid - empty
    is_whole = valid == len(items) and not not_read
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
    kinds = [item["kind"] for item in not_read]
    passed = [count_of(kinds.count(kind), kind) for kind in ("root", "unit", "file") if kind in kinds]
    return [
        f"Checked {count_of(len(items), 'pair')} of environment and module",
        *(part for at, verdict in enumerate(verdicts) for part in (", " if at else ": ", verdict)),
        f". {count_of(judged, 'value')} judged, {unknown:,} unknown. Not read: ",
        Styled(", ".join(passed), "changed") if passed else "nothing",
        ".",
    ]
