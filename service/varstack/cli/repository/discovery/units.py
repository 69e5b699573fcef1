"""Which environment and module each Terragrunt unit is."""

import posixpath
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from varstack.cli.failures import CommandError
from varstack.cli.repository.discovery import words
from varstack.cli.repository.discovery.roots import EXAMPLE, is_aside
from varstack.cli.repository.terragrunt.reading import ReadUnit, UnitTree, first_problem
from varstack.cli.repository.terragrunt.sources import load_module
from varstack.engine.limits import Limits
from varstack.engine.terragrunt.files import STACK_FOLDER, PathKind, joined
from varstack.engine.terragrunt.stacks import is_remote


@dataclass(frozen=True, slots=True)
class GuessedUnit:
    """A line of `[units]`. `source` is the folder that stands in for one that is not known."""

    environment: str
    module: str
    source: str | None = None


@dataclass(slots=True)
class FoundUnits:
    """A repository's units, and by path the reason for each that is left out.

    `folders` are those that Terragrunt runs or copies from, and `files` those that it reads.
    `required` has each module's required variables.
    """

    units: dict[str, ReadUnit] = field(default_factory=dict)
    stand_ins: dict[str, str] = field(default_factory=dict)
    required: dict[Hashable, frozenset[str]] = field(default_factory=dict)
    passed: dict[str, str] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)


def real_units(top: Path, tree: UnitTree, files: Iterable[str]) -> tuple[list[str], list[str]]:
    """The units, and apart from them those among examples and tests."""
    paths = tree.survey(files)
    aside = {path for path in paths if is_aside(top, path.partition(STACK_FOLDER)[0] or ".")}
    return [path for path in paths if path not in aside], sorted(aside)


def find_units(top: Path, files: Collection[str], limits: Limits) -> FoundUnits:
    tree, result = UnitTree(top, limits), FoundUnits()
    paths, aside = real_units(top, tree, files)
    result.passed |= dict.fromkeys(aside, EXAMPLE)
    load_errors: dict[Hashable, str | None] = {}
    for path in paths:
        if path in tree.units and (stand_in := _stand_in(tree, tree.units[path])):
            result.stand_ins[path] = stand_in
            tree.read(path, stand_in)
        if not (read := tree.units.get(path)):
            result.passed[path] = tree.obstacles[path]
            continue
        if read.module.identity not in load_errors:
            load_errors[read.module.identity] = _load(top, read, limits, result)
        if error := load_errors[read.module.identity]:
            result.passed[path] = error
        else:
            result.units[path] = read
    result.folders, result.files = {*paths, *terragrunts_folders(tree)}, terragrunts_files(tree)
    return result


def terragrunts_folders(tree: UnitTree) -> set[str]:
    """The folders of the units' modules, and those whose configuration Terragrunt copies into them."""
    sources = {tree.relative(read.module.folder) for read in tree.units.values() if read.module.folder}
    copied = {
        posixpath.dirname(path) or "." for path in terragrunts_files(tree) if path.endswith((".tf", ".tofu"))
    }
    return sources | copied


def terragrunts_files(tree: UnitTree) -> set[str]:
    return {tree.relative(path) for path in tree.files.read_paths} if tree.units else set()


def name_units(found: FoundUnits, taken: set[str]) -> dict[str, GuessedUnit]:
    """Each unit's environment, by its path, and its module, by its source. `taken` are the roots' names."""
    environments = _environments(found.units)
    names = {path: words.as_name(read.module.name) for path, read in found.units.items()}
    # Where an environment has one source twice, the units' own names tell them apart.
    counts = Counter((environments[path], name) for path, name in names.items())
    twice = {name for (_, name), count in counts.items() if count > 1}
    names |= {path: words.as_name(Path(path).name) for path, name in names.items() if name in twice}
    sizes = Counter((name, found.units[path].module.identity) for path, name in names.items())
    modules: dict[Hashable, str] = {}
    pairs: dict[tuple[str, str], str] = {}
    for path in sorted(names, key=lambda path: -sizes[names[path], found.units[path].module.identity]):
        name, environment = names[path], environments[path]
        key: Hashable = name, found.units[path].module.identity
        key = path if (environment, modules.get(key)) in pairs else key
        if key not in modules:
            is_variant = name in modules.values()
            own = words.as_name(name, environment if is_variant else "units") if name in taken else name
            modules[key] = words.unused(own, taken)
        pairs[environment, modules[key]] = path
    units = {path: GuessedUnit(*pair, found.stand_ins.get(path)) for pair, path in pairs.items()}
    return dict(sorted(units.items()))


def unset_variables(found: FoundUnits, units: Mapping[str, GuessedUnit]) -> dict[str, list[str]]:
    """By module, the required variables that none of its units gives."""
    unset: dict[str, frozenset[str]] = {}
    for path, unit in units.items():
        read = found.units[path]
        lacking = found.required.get(read.module.identity, frozenset()).difference(read.values.given)
        unset[unit.module] = unset.get(unit.module, lacking) & (
            frozenset() if read.values.is_open else lacking
        )
    return {module: sorted(names) for module, names in sorted(unset.items()) if names}


def _stand_in(tree: UnitTree, read: ReadUnit) -> str | None:
    """The one local folder among those that a condition chooses the source from."""
    choices = read.config.source.choices if read.config.source else ()
    folders = {tree.files.real(joined(read.unit.folder, text)) for text in choices if not is_remote(text)}
    local = [folder for folder in folders if tree.files.kind(folder) is PathKind.FOLDER]
    return tree.relative(local[0]) if len(local) == 1 else None


def _load(top: Path, read: ReadUnit, limits: Limits, result: FoundUnits) -> str | None:
    """Note what the unit's module requires, or say why the unit must be left out."""
    try:
        if read.module.folder:
            variables = load_module(top, read.module, None, limits)[1].variables
            required = (
                name for name, declared in variables.items() if declared.required and not declared.ephemeral
            )
            result.required[read.module.identity] = frozenset(required)
    except CommandError as failure:
        return (
            None if read.module.download else f"its module cannot be loaded: {first_problem(failure.lines())}"
        )
    return None


def _environments(units: Mapping[str, ReadUnit]) -> dict[str, str]:
    """A unit's path without the unit's own name, and without the start that all units share."""
    places = {path: _place(path, read.module.name) for path, read in units.items()}
    shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*places.values(), strict=False))))
    kept = {
        path: [
            part
            for at, part in enumerate(parts)
            if at >= shared or words.environment_in(part) or words.is_region(part)
        ]
        for path, parts in places.items()
    }
    return {path: words.as_name(*parts) if parts else "default" for path, parts in kept.items()}


def _place(path: str, module: str) -> list[str]:
    *above, last = path.split("/")
    is_place = (
        words.environment_in(last) == last.lower()
        or words.is_region(last)
        or (above and words.holds_environments(above[-1]) and last != module)
    )
    parts = [*(part for part in above if part != module), last] if is_place and last != module else above
    return [part for part in parts if part != STACK_FOLDER and (part == "main" or not words.is_generic(part))]
