"""Which environment a file of values is for.

A scope is a path of names such as `("prod", "eu-west-1")`. A file's values hold in its scope and beneath it.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from varstack.cli.repository.discovery import words
from varstack.cli.repository.discovery.matching import Match
from varstack.cli.repository.discovery.roots import Root

Scope = tuple[str, ...]
_ALIKE = 0.5
_LIVE = "live"


@dataclass(frozen=True, slots=True)
class Scoped:
    """A file of values with its environment.

    `label` tells the file from the main one of its scope. `by_stem` says that its name ends the scope.
    """

    match: Match
    scope: Scope
    label: str = ""
    by_stem: bool = False

    @property
    def names(self) -> frozenset[str]:
        return self.match.file.names


def own_scope(root: Root) -> Scope:
    """The environment of a root that is for one alone, as `envs/prod` is."""
    for above, part in reversed(list(pairwise(("", *root.telling_parts)))):
        if words.environment_in(part) == part.lower() or words.holds_environments(above):
            return (part,)
    return ()


def scope_files(matches: Sequence[Match]) -> list[Scoped]:
    """Find each file's environment.

    Files of the same modules are read together, as they explain each other's names.
    """
    groups: dict[Root | None, list[Scoped]] = {}
    places = {
        parts[:at]
        for match in matches
        for parts in [(*match.file.folders, match.file.stem)]
        for at, part in enumerate(parts)
        if words.environment_in(part)
    }
    for match in matches:
        groups.setdefault(match.roots[0] if match.is_own else None, []).append(_by_path(match, places))
    constants = [_constants(group) for group in groups.values()]
    # One file can't show which of its names is constant, but another module's files can.
    known = {
        part
        for group, parts in zip(groups.values(), constants, strict=True)
        if _varies(group, parts)
        for part in parts
    }
    trimmed = (
        _without(group, parts if _varies(group, parts) else parts & known)
        for group, parts in zip(groups.values(), constants, strict=True)
    )
    return [scoped for group in trimmed for scoped in _with_additions(group)]


def _by_path(match: Match, places: Collection[Scope]) -> Scoped:
    """Scope a file by its path.

    In `places`, which hold something named for an environment, `live` is one too.
    """
    base = own_scope(match.roots[0]) if match.is_own else ()
    path = (*match.file.folders, match.file.stem)
    among_environments = [part for at, part in enumerate(path) if path[:at] in places]
    live = _LIVE if _LIVE in among_environments else None
    stem = match.stem if match.stem == live else words.particular(match.stem)
    folders = [
        part
        for part in match.folders
        if part == live or not (words.is_generic(part) or words.is_common(part))
    ]
    # A root may be named for an environment whose name is none of the usual ones.
    if match.is_own and not (base or folders or stem or match.is_automatic):
        base = tuple(
            part
            for part in match.roots[0].parts[-1:]
            if part in among_environments and part in match.file.folders
        )
    scope = tuple(dict.fromkeys([*base, *folders]))
    if match.is_automatic or ".auto." in match.file.path or words.is_common(stem):
        return Scoped(match, scope, "" if stem in scope else stem)
    if not stem or {*words.tokens(stem)} <= {word for part in scope for word in words.tokens(part)}:
        return Scoped(match, scope)
    return Scoped(match, (*scope, stem), by_stem=True)


def _constants(group: list[Scoped]) -> set[str]:
    """The names that are in every file's path and are no environment's. They tell nothing."""
    scopes = [scoped.scope for scoped in group if scoped.scope]
    return {
        part
        for part in (scopes[0] if scopes else ())
        if not words.environment_in(part) and all(part in scope for scope in scopes)
    }


def _varies(group: list[Scoped], constant: set[str]) -> bool:
    return any({*scoped.scope} - constant for scoped in group)


def _without(group: list[Scoped], constant: set[str]) -> list[Scoped]:
    if not _varies(group, constant):
        return group
    return [
        replace(
            scoped,
            scope=tuple(part for part in scoped.scope if part not in constant),
            label=scoped.scope[-1] if scoped.by_stem and scoped.scope[-1] in constant else scoped.label,
            by_stem=scoped.by_stem and scoped.scope[-1] not in constant,
        )
        for scoped in group
    ]


def _with_additions(group: list[Scoped]) -> Iterator[Scoped]:
    """Scope sibling files: they are environments if they set the same names, and else parts of one."""
    for scoped in group:
        if not (scoped.by_stem and scoped.names):
            yield scoped
            continue
        above, stem = scoped.scope[:-1], scoped.scope[-1]
        beside = [
            other for other in group if other is not scoped and other.scope and other.scope[:-1] == above
        ]
        mains = [other for other in beside if other.scope[-1] == words.environment_in(stem) != stem]
        if mains and not any(scoped.names & other.names for other in mains) and not words.is_region(stem):
            label = [word for word in words.tokens(stem) if word != mains[0].scope[-1]]
            yield Scoped(scoped.match, mains[0].scope, "-".join(label))
        elif _is_addition(scoped, beside):
            yield Scoped(scoped.match, above, stem)
        else:
            yield scoped


def _is_addition(scoped: Scoped, beside: list[Scoped]) -> bool:
    above, stem = scoped.scope[:-1], scoped.scope[-1]
    if words.environment_in(stem) or words.is_region(stem):
        return False
    if any(len(scoped.names & other.names) >= _ALIKE * len(scoped.names | other.names) for other in beside):
        return False
    if above or stem.lower() in ("shared", "secret", "secrets"):
        return True
    among_environments = any(words.environment_in(other.scope[-1]) for other in beside)
    return among_environments and not any(scoped.names & other.names for other in beside)
