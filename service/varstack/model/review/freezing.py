"""A write as a proposal keeps it: only what it changes, with nothing left to work out later."""

from dataclasses import asdict, replace

import msgspec

from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.draft import Draft
from varstack.model.changes.environment_write import EnvironmentWrite, merge_patch
from varstack.model.changes.set_write import EntryWrite, SetWrite
from varstack.model.environments.environment import Environment
from varstack.model.sets.entries import Entry, Purged
from varstack.model.sets.variable_set import VariableSet, changed_entries


def frozen(changes: ChangeSet, draft: Draft, revision: int) -> ChangeSet:
    """The change as a proposal keeps it. `draft` is the change laid over `revision`.

    A PUT becomes the few changes that it makes, so that it neither undoes nor collides with other writes.
    """
    sets: dict[tuple[str, str], SetWrite | None] = {}
    for place, change in changes.sets.items():
        if place in draft.changed_sets:
            before, after = draft.base.variable_set(*place), draft.changed_sets[place]
            sets[place] = _set_write(change, before, after, revision) if change and after else None
    return replace(
        changes,
        modules={name: change for name, change in changes.modules.items() if name in draft.uploads},
        environments={
            name: _environment_write(draft.base.environment(name), after) if after else None
            for name, after in draft.changed_environments.items()
        },
        sets=sets,
    )


def _environment_write(before: Environment | None, after: Environment) -> EnvironmentWrite:
    new = msgspec.to_builtins(after.settings)
    if before is None:
        return EnvironmentWrite(new, whole=True)
    return EnvironmentWrite(merge_patch(msgspec.to_builtins(before.settings), new))


def _set_write(change: SetWrite, before: VariableSet | None, after: VariableSet, revision: int) -> SetWrite:
    settings = {
        name: value
        for name, value in asdict(after.settings).items()
        if before is None or getattr(before.settings, name) != value
    }
    variables = {}
    for entry_change in changed_entries(before, after):
        given = change.variables.get(entry_change.variable)
        variables[entry_change.variable] = (
            _entry_write(given, entry_change.after, revision) if given and entry_change.after else None
        )
    return SetWrite(settings, variables, action=change.action)


def _entry_write(given: EntryWrite, after: Entry, revision: int) -> EntryWrite:
    assert not isinstance(after.content, Purged), "a purged entry is refused before it is drafted"
    return replace(
        given,
        content=after.content if given.patch else given.content,
        patch=(),
        copy_at=revision if given.copy_of and given.copy_at is None else given.copy_at,
        comment=None,
        description=after.description,
        merge=after.merge,
        expires_at=after.expires_at,
        lasts=after.expires_at is None,
        promote=after.promote,
    )
