"""Finding what a change would overwrite that its author has not seen."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import msgspec

from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.environment_write import EnvironmentWrite
from varstack.model.changes.set_write import SetWrite
from varstack.model.environments.environment import EnvironmentSettings
from varstack.model.sets.entries import StoredName
from varstack.model.sets.variable_set import SetSettings, VariableSet
from varstack.model.stamps import Stamp
from varstack.model.state import State


@dataclass(frozen=True, slots=True)
class Collision:
    """An environment, a set, or one entry or setting of either. `actor` changed it last."""

    environment: str
    set: str | None = None
    variable: str | None = None
    setting: str | None = None
    deleted: bool = False
    actor: str | None = None

    def __str__(self) -> str:
        place = f"{self.environment}/{self.set}" if self.set else self.environment
        part = f"{self.variable} in " if self.variable else f"{self.setting} of " if self.setting else ""
        fate = "deleted" if self.deleted else f"changed by {self.actor}" if self.actor else "changed"
        return f"{part}{place} was {fate}"


def collisions(changes: ChangeSet, seen: State, now: State) -> list[Collision]:
    """Each part that the change writes or copies, and that is no longer as it was in `seen`."""
    for state in (seen, now):
        state.sets(state.environments(changes.owners))
    collisions: list[Collision] = []
    for name, environment in changes.environments.items():
        collisions += _in_environment(name, environment, seen, now)
    for (owner, name), change in changes.sets.items():
        collisions += _in_set(owner, name, change, seen, now)
    for purge in changes.purges:
        for variable in purge.variables:
            collisions += _in_entry(StoredName(purge.environment, purge.set, variable), seen, now)
    return list(dict.fromkeys(collisions))


def _in_environment(
    name: str, change: EnvironmentWrite | None, seen: State, now: State
) -> Iterator[Collision]:
    old, new = seen.environment(name), now.environment(name)
    if change is None:
        for owned in sorted(
            {variable_set.name for state in (seen, now) for variable_set in state.sets([name])[name]}
        ):
            yield from _in_set(name, owned, None, seen, now)
    if (old and old.stamp) == (new and new.stamp):
        return
    actor = new.stamp.actor if new else None
    if change is None or change.whole or new is None:
        yield Collision(name, deleted=new is None, actor=actor)
        return
    sides = msgspec.to_builtins([old.settings if old else EnvironmentSettings(), new.settings])
    for setting in _differing(change.settings, *sides):
        yield Collision(name, setting=setting, actor=actor)


def _differing(
    patch: Mapping[str, object], old: Mapping[str, object], new: Mapping[str, object]
) -> Iterator[str]:
    for name, wanted in patch.items():
        was, is_now = old.get(name), new.get(name)
        if isinstance(wanted, Mapping) and isinstance(was, Mapping) and isinstance(is_now, Mapping):
            yield from (f"{name}.{inner}" for inner in _differing(wanted, was, is_now))
        elif was != is_now:
            yield name


def _in_set(owner: str, name: str, change: SetWrite | None, seen: State, now: State) -> Iterator[Collision]:
    old, new = seen.variable_set(owner, name), now.variable_set(owner, name)
    for entry in change.variables.values() if change else ():
        if entry and entry.copy_of and entry.copy_at is None:
            yield from _in_entry(entry.copy_of, seen, now)
    if (old and old.stamp) == (new and new.stamp):
        return
    actor = new.stamp.actor if new else None
    if change is None or change.whole or new is None:
        yield Collision(owner, name, deleted=new is None, actor=actor)
        return
    for setting in change.settings:
        if getattr(old.settings if old else SetSettings(), setting) != getattr(new.settings, setting):
            yield Collision(owner, name, setting=setting, actor=actor)
    for variable in change.variables:
        yield from _in_entry(StoredName(owner, name, variable), seen, now)


def _in_entry(name: StoredName, seen: State, now: State) -> Iterator[Collision]:
    old, new = (
        _stamp(state.variable_set(name.environment, name.set), name.variable) for state in (seen, now)
    )
    if old != new:
        yield Collision(*name, deleted=new is None, actor=new.actor if new else None)


def _stamp(holder: VariableSet | None, variable: str) -> Stamp | None:
    return holder.entries[variable].stamp if holder and variable in holder.entries else None
