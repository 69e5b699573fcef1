"""Asking where a value would go, and writing values there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec

from varstack.engine.diagnostics import Tier
from varstack.model.access.grants import Permission
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.options import WriteOptions
from varstack.model.changes.set_write import EntryWrite, SetWrite
from varstack.model.sets.placing import Placement, Placer
from varstack.model.sets.temporary import (
    SCOPE_FIELDS,
    TEMPORARY_SET,
    has_temporary_name,
    is_temporary,
    scope_of,
)
from varstack.operations.changes.apply import WriteTarget, apply
from varstack.operations.changes.bulk import Changed, changed_view
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.context import RequestContext
from varstack.operations.views.base import View
from varstack.operations.views.sets import set_view
from varstack.operations.views.writes import Written
from varstack.store.state.snapshot import Snapshot


class PlacementView(View, frozen=True):
    """The set that a value would go to. Unless it `exists`, the write makes it with these settings."""

    environment: str
    set: str
    exists: bool
    tier: Tier
    rank: int
    modules: tuple[str, ...]
    inheritable: bool
    managed_by: str | None = None


@dataclass(frozen=True, slots=True)
class ValuesWrite:
    """Entries to store, or with None to remove. With no `set`, each goes where the rule of placement says."""

    variables: Mapping[str, EntryWrite | None]
    module: str | None = None
    set: str | None = None


def get_placement(
    context: RequestContext, environment: str, variable: str, module: str | None, temporary: bool = False
) -> PlacementView:
    context.actor.require(Permission.READ, environment)
    placer = _placer(context, context.snapshot, environment)
    placement = (placer.temporary if temporary else placer.lasting)(variable, module)
    settings = placement.settings
    return PlacementView(
        environment, placement.set, placement.exists, *scope_of(settings), settings.managed_by
    )


def write_values(
    context: RequestContext, environment: str, wanted: ValuesWrite, options: WriteOptions
) -> Written[Changed]:
    """Write values, and give each chosen set, changed or not. `If-Match` is about the whole store."""
    context.actor.require(Permission.WRITE, environment)

    def view(write: PendingWrite) -> Changed:
        changed = changed_view(write)
        chosen = filter(None, (write.draft.variable_set(*place) for place in write.changes.sets))
        return msgspec.structs.replace(
            changed, sets={str(own): set_view(own) for own in chosen} | changed.sets
        )

    def build(snapshot: Snapshot) -> ChangeSet:
        return _changes(_placer(context, snapshot, environment), snapshot, environment, wanted)

    return apply(context, build, options, WriteTarget(lambda snapshot: snapshot.revision, view))


def _placer(context: RequestContext, snapshot: Snapshot, environment: str) -> Placer:
    def may_write(globs: Sequence[str]) -> bool:
        # One who may only read is told where an unscoped writer's value would go.
        actor = context.actor
        return not actor.may(Permission.WRITE, environment) or all(
            actor.may(Permission.WRITE, environment, glob) for glob in globs
        )

    return Placer(snapshot, environment, snapshot.with_descendants([environment]), may_write)


def _changes(placer: Placer, snapshot: Snapshot, environment: str, wanted: ValuesWrite) -> ChangeSet:
    snapshot.modules_declaring(wanted.variables)
    homes: dict[str, Placement] = {}
    entries: dict[str, dict[str, EntryWrite | None]] = {}
    for variable, given in wanted.variables.items():
        for placement, entry in _placed(placer, wanted, variable, given):
            homes.setdefault(placement.set, placement)
            entries.setdefault(placement.set, {})[variable] = entry
    sets: dict[tuple[str, str], SetWrite | None] = {}
    for name, home in homes.items():
        removed = {variable for variable, entry in entries[name].items() if entry is None}
        stored = snapshot.require_set(environment, name) if len(removed) == len(entries[name]) else None
        if stored and is_temporary(stored) and stored.entries and removed >= stored.entries.keys():
            sets[environment, name] = None
        else:
            is_chosen = not (home.exists or home == placer.named(name))
            settings = {field: getattr(home.settings, field) for field in SCOPE_FIELDS} if is_chosen else {}
            sets[environment, name] = SetWrite(settings, entries[name])
    return ChangeSet(sets=sets)


def _placed(
    placer: Placer, wanted: ValuesWrite, variable: str, entry: EntryWrite | None
) -> list[tuple[Placement, EntryWrite | None]]:
    """The set `temporary` stands for the whole temporary layer."""
    module, has_value = wanted.module, bool(entry and (entry.content or entry.copy_of))
    is_whole_layer = wanted.set == TEMPORARY_SET
    if entry and entry.expires_at and (module or wanted.set is None or is_whole_layer):
        if has_value or entry.patch:
            return [(placer.temporary(variable, module), entry)]
        if not (overrides := placer.overrides(variable, module)):
            source = placer.stored_name(placer.stored(variable, module).set, variable)
            return [(placer.temporary(variable, module), replace(entry, copy_of=source))]
        return [(placer.named(own.name), entry) for own in overrides]
    if is_whole_layer and (overrides := placer.overrides(variable, module)):
        return [(placer.named(own.name), entry) for own in (overrides[:1] if entry else overrides)]
    if entry and has_value and wanted.set and not has_temporary_name(wanted.set):
        entry = replace(entry, lasts=entry.expires_at is None)
    if wanted.set:
        return [(placer.named(wanted.set), entry)]
    if entry and has_value:
        return [(placer.lasting(variable, module), replace(entry, lasts=True))]
    if entry and entry.patch:
        return [(placer.lasting(variable, module), entry)]
    return [(placer.stored(variable, module), entry)]
