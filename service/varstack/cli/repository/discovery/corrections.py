"""Where a pipeline's own commands, or a module's needs, beat what a file's path suggests."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from varstack.cli.repository.discovery import words
from varstack.cli.repository.discovery.matching import Match, shared_length
from varstack.cli.repository.discovery.pipelines import Evidence
from varstack.cli.repository.discovery.roots import Root
from varstack.cli.repository.discovery.scopes import Scoped
from varstack.cli.repository.discovery.var_files import TfvarsFile

BACKEND_LABEL = "backend"


def as_passed(
    file: TfvarsFile, match: Match | None, roots: Sequence[Root], evidence: Evidence
) -> Match | None:
    """The match, with the roots that commands pass the file to."""
    folders = {listed.root for listed in evidence.passing(file.path)}
    named = [root for root in roots if root.path in folders and 2 * root.share_of(file.names) >= 1]
    if not named or (match and match.is_automatic):
        return match
    # A command that names no root may pass it to any.
    if match and None in folders:
        named = [*match.roots, *(root for root in named if root not in match.roots)]
    if match and {*named} == {*match.roots}:
        return match
    depth = min(shared_length(file.folders, root.parts) for root in named)
    rest = (match.folders, match.stem) if match else (file.folders[depth:], file.stem)
    return Match(file, tuple(named), len(named) == 1, *rest)


def backend_values(
    backends: Sequence[TfvarsFile], files: Sequence[Scoped], roots: Sequence[Root], evidence: Evidence
) -> Iterator[Scoped]:
    """The files of backend settings that are values too, since they set what a root requires and lacks."""
    spelt = [file for file in backends if evidence.passing(file.path)]
    takers: dict[TfvarsFile, list[Root]] = {}
    for root in roots:
        lacking = root.required.difference(*(file.names for file in files if root in file.match.roots))
        fitting = [file for file in spelt if file.names & lacking] or [
            file for file in backends if file.names & lacking
        ]
        depths = {file: shared_length(file.folders, root.parts) for file in fitting}
        for file in fitting:
            is_elsewhere = not depths[file] and any(
                shared_length(file.folders, other.parts) for other in roots
            )
            if depths[file] == max(depths.values()) and not is_elsewhere:
                takers.setdefault(file, []).append(root)
    for file, own in takers.items():
        scopes = {other.scope for other in files if other.scope and not {*own}.isdisjoint(other.match.roots)}
        parts = {*file.folders, file.stem, *words.tokens(file.stem)}
        word = next(filter(None, map(words.environment_in, (file.stem, *reversed(file.folders)))), None)
        known = [scope for scope in sorted(scopes) if scope[-1] == file.stem] or [
            scope for scope in sorted(scopes) if parts.issuperset(scope)
        ]
        scope = max(known, key=len, default=(word,) if word else ())
        # A root that lies beside the others' environments, and is in none of them, doesn't get their state.
        own = [
            root for root in own if scope not in scopes or any(root in other.match.roots for other in files)
        ] or own
        yield Scoped(Match(file, tuple(own), False, (), ""), scope, BACKEND_LABEL)


def without_unpassed(files: Sequence[Scoped], evidence: Evidence) -> list[Scoped]:
    """The files, less the roots whose commands list their own file with others, but not with this one."""
    result = []
    for shared in files:
        path, left_out = shared.match.file.path, set()
        for own in files if not shared.match.is_own and evidence.passing(path) else ():
            lists = (
                evidence.passing(own.match.file.path)
                if own.match.is_own and own.scope == shared.scope
                else []
            )
            if lists and all(len(listed.patterns) > 1 and listed.position(path) is None for listed in lists):
                left_out.add(own.match.roots[0])
        roots = tuple(root for root in shared.match.roots if root not in left_out) or shared.match.roots
        result.append(replace(shared, match=replace(shared.match, roots=roots)))
    return result


def copied_down(files: Sequence[Scoped], evidence: Evidence) -> Iterator[Scoped]:
    """The files, with a common one in each environment if a command passes it after an environment's own.

    What an environment inherits would lose, whatever its rank.
    """
    for common in files:
        depth, path = len(common.scope), common.match.file.path
        beneath = [
            file
            for file in (files if evidence.passing(path) and not common.match.is_automatic else ())
            if file.scope[:depth] == common.scope != file.scope
            and not {*file.match.roots}.isdisjoint(common.match.roots)
        ]
        is_last = any(evidence.puts_before(file.match.file.path, path) for file in beneath)
        scopes = sorted({file.scope for file in beneath}) if is_last else [common.scope]
        yield from (replace(common, scope=scope) for scope in scopes)


def in_passed_order(
    orders: dict[Scoped, tuple[int, ...]], evidence: Evidence
) -> dict[Scoped, tuple[int, ...]]:
    """The files' ranks, with each file lowered beneath those that a command passes after it."""
    passed = [
        file for file in orders if not file.match.is_automatic and evidence.passing(file.match.file.path)
    ]
    pairs = [
        (earlier, later)
        for earlier in passed
        for later in passed
        if all(ours == theirs for ours, theirs in zip(earlier.scope, later.scope, strict=False))
        and not {*earlier.match.roots}.isdisjoint(later.match.roots)
        and evidence.puts_before(earlier.match.file.path, later.match.file.path)
    ]
    result: dict[Scoped, tuple[int, ...]] = {file: (*order, 0) for file, order in orders.items()}
    for _ in range(max((len(listed.patterns) for listed in evidence.lists), default=0)):
        for earlier, later in pairs:
            if result[earlier] >= result[later]:
                result[earlier] = (*result[later][:-1], result[later][-1] - 1)
    return result
