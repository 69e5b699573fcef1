"""Values written by hand that replace or beat those which a repository keeps."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from varstack.model.drafting.write import DraftWrite
from varstack.model.environments.environment import Environment
from varstack.model.names import covers
from varstack.model.refusals import Code, Reason, RefusalError
from varstack.model.repositories.context import listed
from varstack.model.repositories.records import USES, Repositories
from varstack.model.sets.layering import Layers, layers
from varstack.model.sets.variable_set import VariableSet, changed_entries
from varstack.model.state import State

# The settings of a set that decide which final values it gives.
_PLACING = ("tier", "rank", "modules", "inheritable")


class ManualOverride(NamedTuple):
    """A lasting entry of `winner`, written by hand, that beats the one which `kept` has from a file."""

    environment: str
    variable: str
    kept: VariableSet
    winner: VariableSet

    @property
    def key(self) -> tuple[object, ...]:
        stamp = self.winner.entries[self.variable].stamp
        return self.environment, self.variable, str(self.kept), str(self.winner), stamp.revision

    @property
    def file(self) -> str:
        return self.kept.entries[self.variable].file or ""


def overrides_in(
    state: State, environment: Environment, repositories: Repositories, names: Collection[str] | None = None
) -> Iterator[ManualOverride]:
    """The overrides of these names, or of all. An environment made by hand may override its ancestors."""
    name = environment.name
    if uses := sorted(environment.settings.uses):
        by_module = Layers(state, name)
        stacks = [(module, by_module.applying_to(module)) for module in uses]
    else:
        ordered = layers(state, name)
        globs = sorted(
            {
                glob
                for variable_set in ordered
                if variable_set.settings.managed_by
                for glob in variable_set.settings.module_globs
            }
        )
        stacks = [
            (
                glob,
                [
                    variable_set
                    for variable_set in ordered
                    if covers(variable_set.settings.module_globs, [glob])
                ],
            )
            for glob in globs
        ]
    seen = set()
    for module, sets in stacks:
        for override in _beaten(name, sets, names):
            keeper = override.kept.settings.managed_by
            is_kept_here = override.kept.environment == name or keeper in repositories.keeping(
                name, USES, module
            )
            if is_kept_here and override not in seen:
                seen.add(override)
                yield override


def _beaten(
    environment: str, sets: Sequence[VariableSet], names: Collection[str] | None
) -> Iterator[ManualOverride]:
    winners: dict[str, VariableSet] = {}
    settled = set()
    for variable_set in reversed(sets):
        for name in sorted(variable_set.entries if names is None else variable_set.entries.keys() & names):
            entry = variable_set.entries[name]
            if name in settled or entry.expires_at:
                continue
            if not (variable_set.settings.managed_by and entry.file):
                winners.setdefault(name, variable_set)
                continue
            settled.add(name)
            if name in winners:
                yield ManualOverride(environment, name, variable_set, winners[name])


def conflict_with_repositories(write: DraftWrite) -> RefusalError | None:
    """The refusal for a write by hand that would replace or beat a value which a repository keeps."""
    for place, after in write.draft.changed_sets.items():
        before = write.snapshot.variable_set(*place)
        is_kept = before and before.settings.managed_by not in (None, write.options.managed_by)
        if before and is_kept and (detail := _replaced(before, after)):
            return _refusal(before, detail)
    for override in _new_overrides(write):
        kept, name = override.kept, override.variable
        if kept.settings.managed_by != write.options.managed_by:
            detail = (
                f"{name} in {override.environment} is kept in {kept.settings.managed_by}, and the value in "
                f"{override.winner} would beat it for good. Change it there, in {override.file}, or make "
                "this value temporary."
            )
            return _refusal(kept, detail)
    return None


def _replaced(before: VariableSet, after: VariableSet | None) -> str | None:
    """Only a secret that no file gave, or a temporary value, may be written to a repository's set."""
    start = (
        f"{before} is kept in the repository {before.settings.managed_by}, whose next sync would undo this."
    )
    secrets = before.sensitive | (after.sensitive if after else frozenset())
    changes = [
        change
        for change in changed_entries(before, after)
        if (change.before and change.before.file)
        or not (
            change.variable in secrets
            or all(side.expires_at for side in (change.before, change.after) if side)
        )
    ]
    if changes:
        files = sorted({change.before.file for change in changes if change.before and change.before.file})
        where = f", in {listed(files)}" if files else ""
        names = listed(change.variable for change in changes)
        return f"{start} Change {names} there{where}, or make the value temporary."
    if after and after.settings.managed_by == before.settings.managed_by:
        moved = [name for name in _PLACING if getattr(before.settings, name) != getattr(after.settings, name)]
        if moved:
            return f"{start} Change its {listed(moved)} there, in varstack.toml."
    return None


def _new_overrides(write: DraftWrite) -> Iterator[ManualOverride]:
    draft, snapshot = write.draft, write.snapshot
    relinked = [
        name
        for name, after in draft.changed_environments.items()
        if after
        and (before := snapshot.environment(name))
        and before.settings.inherits != after.settings.inherits
    ]
    names = write.catalogue.names_from_files(set(_written_names(write)))
    if not (names or relinked):
        return
    repositories = write.catalogue.repositories()
    owners = {*relinked, *(owner for owner, _ in draft.changed_sets)}
    synced = {name for record in repositories.records.values() for name in record.environments}
    reached = [
        environment
        for environment in snapshot.with_descendants(owners)
        if environment.name in synced or environment.name in owners
    ]
    snapshot.preload(reached)
    wanted = None if relinked else names
    for before in reached:
        if after := draft.environment(before.name):
            had = {override.key for override in overrides_in(snapshot, before, repositories, wanted)}
            yield from (
                override
                for override in overrides_in(draft, after, repositories, wanted)
                if override.key not in had
            )


def _written_names(write: DraftWrite) -> Iterable[str]:
    """The names whose lasting entries it writes, or may move up by a change of their set's settings."""
    for place, after in write.draft.changed_sets.items():
        before = write.snapshot.variable_set(*place)
        moves = not (before and after) or before.settings != after.settings
        for name, entry in after.entries.items() if after else ():
            if not entry.expires_at and (moves or entry.stamp == write.draft.stamp):
                yield name


def _refusal(kept: VariableSet, detail: str) -> RefusalError:
    members = {"managed_by": kept.settings.managed_by}
    return RefusalError(Code.MANAGED_ELSEWHERE, detail, members=members, reason=Reason.NEEDS_FORCE)
