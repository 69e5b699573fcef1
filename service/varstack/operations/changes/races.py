"""Finding where a write must be checked again, because others were saved between its check and its lock."""

from collections.abc import Mapping
from typing import TypeVar

from varstack.model.dependencies import EnvironmentKey, depends_on, reader_keys
from varstack.model.sets.entries import Purged, encode_content
from varstack.model.sets.variable_set import VariableSet
from varstack.operations.changes.check import reach
from varstack.operations.changes.pending import PendingWrite

K = TypeVar("K")


def stale_environments(checked: PendingWrite, write: PendingWrite) -> set[str]:
    """The environments to check again. `write` is the same change as `checked`, over a newer snapshot."""
    draft = write.draft
    reached = draft.environments(reach(write))
    keys = write.context.store.journal.changed_since(checked.snapshot.revision, write.snapshot.head)
    if keys is None or checked.draft.uploads.keys() != draft.uploads.keys():
        return set(reached)
    keys |= reader_keys(draft, keys)
    keys.update(map(EnvironmentKey, _drafted_differently(checked, write)))
    return {name for name, environment in reached.items() if depends_on(draft, environment, keys)}


def _drafted_differently(checked: PendingWrite, write: PendingWrite) -> set[str]:
    """The environments whose part of the write differs, as when a copy's source has changed."""
    environments = [
        {name: after and after.settings for name, after in side.draft.changed_environments.items()}
        for side in (checked, write)
    ]
    sets = [
        {place: after and _content(after) for place, after in side.draft.changed_sets.items()}
        for side in (checked, write)
    ]
    return {
        *(name for name in {*environments[0], *environments[1]} if _differs(name, *environments)),
        *(place[0] for place in {*sets[0], *sets[1]} if _differs(place, *sets)),
    }


def _differs(key: K, one: Mapping[K, object], other: Mapping[K, object]) -> bool:
    return key not in one or key not in other or one[key] != other[key]


def _content(after: VariableSet) -> object:
    """An entry that the write keeps is told by its revision."""
    return after.settings, {
        name: (encode_content(entry.content), entry.merge)
        if entry.stamp == after.stamp and not isinstance(entry.content, Purged)
        else entry.stamp.revision
        for name, entry in after.entries.items()
    }
