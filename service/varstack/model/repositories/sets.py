"""What a sync does to sets. A value that came from a file follows that file, and one set by hand stays."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace

from varstack.model.changes.set_write import EntryWrite, SetWrite
from varstack.model.repositories.context import SyncContext, Takeover
from varstack.model.repositories.units import unit_set
from varstack.model.sets.entries import Purged, StoredName
from varstack.model.sets.variable_set import SetPlace, SetSettings, VariableSet


@dataclass(frozen=True, slots=True)
class SetsPlan:
    """A sync's writes to sets. `secrets_kept` were set by hand, so they stay though no file has them."""

    writes: dict[SetPlace, SetWrite | None] = field(default_factory=dict)
    secrets_kept: list[StoredName] = field(default_factory=list)


def plan_sets(sync: SyncContext) -> SetsPlan:
    plan, wanted = SetsPlan(), sync.files.sets
    unread = {(environment, unit_set(module)) for environment, module in sync.files.unread} - wanted.keys()
    stored = {place: before for place, before in _stored_sets(sync).items() if place not in unread}
    own = {
        place: variable_set
        for place, variable_set in stored.items()
        if variable_set.settings.managed_by == sync.managed_by
    }
    leaving = _leaving_secrets(own, wanted)
    for place, change in wanted.items():
        before = stored.get(place)
        if before and place not in own:
            sync.takeovers.append(Takeover(f"the set {before}", before.settings.managed_by))
        entries = {
            name: _entry(StoredName(*place, name), entry, before, leaving.get(name, []))
            for name, entry in change.variables.items()
            if entry
        }
        settings = {**asdict(SetSettings()), **change.settings, "managed_by": sync.managed_by}
        plan.writes[place] = SetWrite(settings, {**dict.fromkeys(_gone(before, entries, plan)), **entries})
    for place, before in stored.items():
        if place in own and place not in wanted:
            plan.writes[place] = _emptied(before, tuple(sorted(sync.files.modules)), plan)
        elif place not in wanted and (rest := _without_taken_modules(sync, before)) is not None:
            plan.writes[place] = SetWrite({"modules": rest}) if rest else _emptied(before, (), plan)
    return plan


def _stored_sets(sync: SyncContext) -> dict[SetPlace, VariableSet]:
    records = [sync.last, *(sync.others.records[keeper] for keeper in sync.taken_modules.values())]
    names = {
        *sync.files.environments,
        *(name for record in records if record for name in record.environments),
    }
    by_environment = sync.state.sets(sync.state.environments(sorted(names)))
    return {
        (variable_set.environment, variable_set.name): variable_set
        for owned in by_environment.values()
        for variable_set in owned
    }


def _gone(before: VariableSet | None, wanted: Mapping[str, EntryWrite], plan: SetsPlan) -> Iterator[str]:
    """The stored names to remove. Temporary values stay, and so do secrets that no file gave."""
    for name, entry in before.entries.items() if before else ():
        assert before, "it has entries"
        if name in wanted or (entry.expires_at and not entry.file):
            continue
        if name in before.sensitive and not entry.file:
            plan.secrets_kept.append(before.stored_name(name))
        else:
            yield name


def _emptied(before: VariableSet, modules: tuple[str, ...], plan: SetsPlan) -> SetWrite | None:
    """A set that no file fills goes, unless something in it stays."""
    gone = dict.fromkeys(_gone(before, {}, plan))
    if len(gone) == len(before.entries):
        return None
    return SetWrite({"modules": before.settings.modules or modules}, gone)


def _without_taken_modules(sync: SyncContext, other: VariableSet) -> tuple[str, ...] | None:
    """The modules that another repository's set still applies to, or None if it loses none."""
    keeper, modules = other.settings.managed_by, other.settings.modules
    rest = tuple(module for module in modules if not keeper or sync.taken_modules.get(module) != keeper)
    return rest if rest != modules else None


def _leaving_secrets(
    own: Mapping[SetPlace, VariableSet], wanted: Mapping[SetPlace, SetWrite]
) -> dict[str, list[StoredName]]:
    """By variable, the secrets that a file gave and that their set no longer has."""
    leaving: dict[str, list[StoredName]] = {}
    for place, before in own.items():
        staying = wanted[place].variables if place in wanted else {}
        for name in sorted(before.sensitive & before.entries.keys() - staying.keys()):
            if before.entries[name].file and not isinstance(before.entries[name].content, Purged):
                leaving.setdefault(name, []).append(before.stored_name(name))
    return leaving


def _entry(
    name: StoredName, given: EntryWrite, before: VariableSet | None, leaving: list[StoredName]
) -> EntryWrite:
    """A secret that leaves one file and comes to another has moved, and is the same secret."""
    entry = replace(given, comment=given.comment or "", merge=bool(given.merge), lasts=True)
    if not leaving or (before and name.variable in before.entries):
        return entry
    origin = next((old for old in leaving if old.environment == name.environment), None)
    return replace(entry, sensitive=True, copy_of=origin, moves=origin is not None)
