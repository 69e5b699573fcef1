"""A repository's last sync, and the answer to a new one."""

from dataclasses import replace
from typing import Literal

from msgspec import structs

from varstack.model.drafting.write import DraftWrite
from varstack.model.repositories.overrides import overrides_in
from varstack.model.repositories.planning import SyncPlan
from varstack.model.repositories.records import Repositories, SyncRecord
from varstack.model.sets.entries import StoredName
from varstack.model.sets.variable_set import changed_entries
from varstack.operations.views.base import View
from varstack.operations.views.diagnostics import DiagnosticView
from varstack.operations.views.environments import EnvironmentView, environment_view
from varstack.operations.views.sets import SetView, set_view
from varstack.operations.views.writes import ValueChangeView, Written


class LastSync(View, frozen=True):
    """`last` is null before a repository's first sync. `revision` is the newest of the whole store."""

    revision: int
    last: SyncRecord | None


class Overridden(View, frozen=True):
    """A value in the repository's `file` that a lasting one, written by hand to the set `by`, beats."""

    environment: str
    variable: str
    file: str
    by: str


class EnvironmentChangeView(View, frozen=True):
    """`before` is null for a new environment."""

    before: EnvironmentView | None
    after: EnvironmentView


class Synced(View, frozen=True):
    """What a sync changes. `sets` are by `environment/name`, and null where one is deleted.

    `modules` has the version of each module that gets a new one. `sets_before` has the changed sets as they
    were. The lists that end in `_kept` name what stays although the files don't have it.
    `pairs_kept` are those of `unread` that an earlier sync stored, as `environment/module`.
    `secrets_not_compared` may or may not differ from the stored ones, which the caller may not see.
    With `behind`, it is a dry run of a commit that doesn't follow the one synced last.
    `rules` is there if the repository's files of rules, or the pairs that they cover, change.
    A dry run has `lints`, the findings that the stored values don't have yet.
    """

    environments: list[str]
    sets: dict[str, SetView | None]
    modules: dict[str, str]
    environment_changes: dict[str, EnvironmentChangeView]
    sets_before: dict[str, SetView]
    secrets_kept: list[str]
    environments_kept: list[str]
    settings_kept: list[str]
    pairs_kept: list[str]
    overridden: list[Overridden]
    secrets_not_compared: list[str]
    behind: bool = False
    rules: dict[str, Literal["added", "changed", "removed"]] | None = None
    lints: list[DiagnosticView] | None = None


def synced_view(write: DraftWrite, plan: SyncPlan, is_behind: bool) -> Synced:
    draft, snapshot, uncompared = write.draft, write.snapshot, _uncompared(write)
    sets, sets_before = {}, {}
    for place, after in draft.changed_sets.items():
        before = snapshot.variable_set(*place)
        changed = {StoredName(*place, change.variable) for change in changed_entries(before, after)}
        if before and after and before.settings == after.settings and changed <= uncompared:
            continue
        sets["/".join(place)] = set_view(draft.require_set(*place)) if after else None
        if before:
            sets_before["/".join(place)] = set_view(draft.before().require_set(*place))
    environments = {}
    for name, environment in sorted(draft.environments(draft.changed_environments).items()):
        old = snapshot.environment(name)
        environments[name] = EnvironmentChangeView(
            environment_view(snapshot, old) if old else None, environment_view(draft, environment)
        )
    return Synced(
        list(environments),
        sets,
        {name: upload.version.version for name, upload in draft.uploads.items()},
        environments,
        sets_before,
        [str(name) for name in plan.secrets_kept],
        plan.environments_kept,
        plan.settings_kept,
        plan.pairs_kept,
        _overridden(write),
        sorted(map(str, uncompared)),
        is_behind,
        _changed_rules(write),
    )


def without_uncompared(written: Written[Synced]) -> Written[Synced]:
    """The answer without the changes that only stand for a secret which could not be compared."""
    synced, uncompared = written.resource, set(written.resource.secrets_not_compared)
    if not uncompared:
        return written

    def is_real(change: ValueChangeView) -> bool:
        sources = [side and side.source for side in (change.before, change.after)]
        names = {source and f"{change.variable} in {source.environment}/{source.name}" for source in sources}
        return len(names) > 1 or not names <= uncompared

    effects = [
        structs.replace(effect, changes=list(filter(is_real, effect.changes)))
        for effect in written.outcome.impact
    ]
    outcome = structs.replace(
        written.outcome,
        changed=bool(synced.environments or synced.sets or synced.modules or synced.rules is not None),
        impact=[effect for effect in effects if effect.changes or effect.diagnostics],
    )
    return replace(written, outcome=outcome)


def _changed_rules(write: DraftWrite) -> dict[str, Literal["added", "changed", "removed"]] | None:
    if not (keys := write.draft.changed_rules):
        return None
    old, new = (
        {rule.name: rule.text for key in keys if key in groups for rule in groups[key].rules}
        for groups in (write.snapshot.rules().groups, write.draft.rules().groups)
    )
    return {
        name: "added" if name not in old else "changed" if name in new else "removed"
        for name in sorted({*old, *new})
        if old.get(name) != new.get(name)
    }


def _uncompared(write: DraftWrite) -> set[StoredName]:
    """The secrets that a preview's caller may neither write nor see. To compare would confirm a guess."""
    names = set()
    for place, after in write.draft.changed_sets.items():
        before = write.snapshot.variable_set(*place)
        if not (before and after and write.actor.only_previews(before.environment)):
            continue
        if not write.actor.may_reveal_set(before.environment, before.settings.module_globs):
            names |= {
                before.stored_name(name)
                for name in before.sensitive & before.entries.keys() & after.entries.keys()
                if before.entries[name].file and before.entries[name].file == after.entries[name].file
            }
    return names


def _overridden(write: DraftWrite) -> list[Overridden]:
    sync = write.changes.sync
    assert sync, "it is a sync's answer"
    repositories = Repositories({sync.managed_by: sync.record})
    return [
        Overridden(override.environment, override.variable, override.file, str(override.winner))
        for environment in write.draft.environments(sorted(sync.record.environments)).values()
        for override in overrides_in(write.draft, environment, repositories)
        if override.kept.settings.managed_by == sync.managed_by
    ]
